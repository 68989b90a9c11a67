/* Nothing is done twice and nothing waits that need not: <r, r> serves as rho where it can, the
 * sparse product is analysed beforehand, and with the scalars on the device the host looks at the
 * residual only every tenth iteration. */
#include "separate_cg.h"

#include <math.h>
#include <stdlib.h>

#include <cusparse.h>

#include "base/clock.h"
#include "engine/cuda/check.h"
#include "quotient.h"
#include "recon/cuda/blas_check.h"

#define LOOK_EVERY 10
#define CALLS_TIMED 20

/* Each holds a number for every system. */
enum {
    ONE,
    ZERO,
    RHO,
    OTHER_RHO,
    CURVATURE,
    SQUARE,
    FACTOR,
    MINUS_FACTOR,
    SCALARS
};

typedef struct baseline {
    const separate_problem *problem;
    int order, systems, size;
    cudaStream_t stream;
    cublasHandle_t blas;
    cusparseHandle_t sparse;
    cusparseSpMatDescr_t a;
    cusparseDnVecDescr_t p_vector, q_vector;
    cusparseDnMatDescr_t p_matrix, q_matrix;
    void *owned[16], *buffer;
    size_t owned_count;
    double *x, *r, *z, *p, *q, *spare, *ones, *jacobi;
    double *host_scalars, *device_scalars, *scalars;
    int code;
    aom_error *error;
} baseline;

static const double one = 1, zero = 0;

static int check_sparse(cusparseStatus_t status, const char *call, aom_error *error)
{
    if (status == CUSPARSE_STATUS_SUCCESS)
        return 0;
    return aom_fail(error, EIO, "%s: %s", call, cusparseGetErrorString(status));
}

/* Each makes its call, unless something has failed. */
#define TRY(check, call) (self->code = self->code ? self->code : check(call, #call, self->error))
#define CUDA(call) TRY(aom_cuda_check, call)
#define BLAS(call) TRY(aom_cublas_check, call)
#define SPARSE(call) TRY(check_sparse, call)

static void copy(baseline *self, void *to, const void *from, size_t bytes)
{
    CUDA(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, self->stream));
    CUDA(cudaStreamSynchronize(self->stream));
}

/* `from` may be NULL. */
static void *put(baseline *self, const void *from, size_t bytes)
{
    void **memory = &self->owned[self->owned_count++];
    CUDA(cudaMalloc(memory, bytes));
    if (from)
        copy(self, *memory, from, bytes);
    return *memory;
}

static void put_matrix(baseline *self)
{
    const aom_cg_operator *a = &self->problem->a;
    size_t entries = a->starts[a->order];
    int *starts = malloc((a->order + 1) * sizeof *starts);
    double *ones = malloc(a->order * sizeof *ones);
    if (starts && ones) {
        for (size_t i = 0; i <= a->order; i++)
            starts[i] = (int)a->starts[i];
        for (size_t i = 0; i < a->order; i++)
            ones[i] = 1;
        self->ones = put(self, ones, a->order * sizeof *ones);
        void *rows = put(self, starts, (a->order + 1) * sizeof *starts);
        void *columns = put(self, a->columns, entries * sizeof *a->columns);
        void *values = put(self, a->values, entries * sizeof *a->values);
        SPARSE(cusparseCreateCsr(&self->a, self->order, self->order, (int64_t)entries, rows,
                                 columns, values, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I,
                                 CUSPARSE_INDEX_BASE_ZERO, CUDA_R_64F));
    } else {
        self->code = aom_fail_memory(self->error);
    }
    free(starts);
    free(ones);
}

/* The arguments that cuSPARSE's three calls for q = A p share. */
#define AS_IT_IS CUSPARSE_OPERATION_NON_TRANSPOSE
#define SPMV                                                                                       \
    self->sparse, AS_IT_IS, &one, self->a, self->p_vector, &zero, self->q_vector, CUDA_R_64F,      \
        CUSPARSE_SPMV_ALG_DEFAULT
#define SPMM                                                                                       \
    self->sparse, AS_IT_IS, AS_IT_IS, &one, self->a, self->p_matrix, &zero, self->q_matrix,        \
        CUDA_R_64F, CUSPARSE_SPMM_CSR_ALG2

static void prepare_product(baseline *self)
{
    size_t bytes = 0;
    if (self->systems == 1) {
        SPARSE(cusparseCreateDnVec(&self->p_vector, self->order, self->p, CUDA_R_64F));
        SPARSE(cusparseCreateDnVec(&self->q_vector, self->order, self->q, CUDA_R_64F));
        SPARSE(cusparseSpMV_bufferSize(SPMV, &bytes));
        self->buffer = put(self, NULL, bytes + 1);
#if CUDART_VERSION >= 12040
        SPARSE(cusparseSpMV_preprocess(SPMV, self->buffer));
#endif
        return;
    }
    SPARSE(cusparseCreateDnMat(&self->p_matrix, self->order, self->systems, self->systems, self->p,
                               CUDA_R_64F, CUSPARSE_ORDER_ROW));
    SPARSE(cusparseCreateDnMat(&self->q_matrix, self->order, self->systems, self->systems, self->q,
                               CUDA_R_64F, CUSPARSE_ORDER_ROW));
    SPARSE(cusparseSpMM_bufferSize(SPMM, &bytes));
    self->buffer = put(self, NULL, bytes + 1);
    SPARSE(cusparseSpMM_preprocess(SPMM, self->buffer));
}

static void open_baseline(baseline *self)
{
    size_t vector = (size_t)self->size * sizeof(double);
    size_t scalars = SCALARS * self->problem->systems * sizeof(double);
    CUDA(cudaSetDevice(0));
    CUDA(cudaStreamCreateWithFlags(&self->stream, cudaStreamNonBlocking));
    BLAS(cublasCreate(&self->blas));
    BLAS(cublasSetStream(self->blas, self->stream));
    SPARSE(cusparseCreate(&self->sparse));
    SPARSE(cusparseSetStream(self->sparse, self->stream));
    CUDA(cudaMallocHost((void **)&self->host_scalars, scalars));
    self->device_scalars = put(self, NULL, scalars);
    double **vectors[] = {&self->x, &self->r, &self->z, &self->p, &self->q, &self->spare};
    for (size_t i = 0; i < sizeof vectors / sizeof *vectors; i++) {
        *vectors[i] = put(self, NULL, vector);
        CUDA(cudaMemsetAsync(*vectors[i], 0, vector, self->stream));
    }
    if (self->problem->jacobi)
        self->jacobi = put(self, self->problem->jacobi, self->problem->a.order * sizeof(double));
    else
        self->z = self->r;
    put_matrix(self);
    prepare_product(self);
}

static void close_baseline(baseline *self)
{
    while (self->owned_count > 0)
        cudaFree(self->owned[--self->owned_count]);
    if (self->p_vector)
        cusparseDestroyDnVec(self->p_vector);
    if (self->q_vector)
        cusparseDestroyDnVec(self->q_vector);
    if (self->p_matrix)
        cusparseDestroyDnMat(self->p_matrix);
    if (self->q_matrix)
        cusparseDestroyDnMat(self->q_matrix);
    if (self->a)
        cusparseDestroySpMat(self->a);
    if (self->sparse)
        cusparseDestroy(self->sparse);
    if (self->blas)
        cublasDestroy(self->blas);
    if (self->host_scalars)
        cudaFreeHost(self->host_scalars);
    if (self->stream)
        cudaStreamDestroy(self->stream);
}

static double *scalar(const baseline *self, int which)
{
    return self->scalars + (size_t)which * self->problem->systems;
}

static void divide(baseline *self, int top, int bottom)
{
    double *factor = scalar(self, FACTOR);
    if (self->scalars == self->host_scalars) {
        factor[0] = *scalar(self, top) / *scalar(self, bottom);
        factor[1] = -factor[0];
    } else {
        CUDA(launch_quotient(factor, scalar(self, top), scalar(self, bottom), self->systems,
                             self->stream));
    }
}

static void product(baseline *self)
{
    if (self->systems == 1)
        SPARSE(cusparseSpMV(SPMV, self->buffer));
    else
        SPARSE(cusparseSpMM(SPMM, self->buffer));
}

static void multiply_points(baseline *self, int count, const double *u, const double *v, double *to)
{
    BLAS(cublasDdgmm(self->blas, CUBLAS_SIDE_LEFT, count, 1, u, count, v, 1, to, count));
}

/* cuBLAS sees many systems as the rows of a matrix. */
static void scale(baseline *self, cublasSideMode_t side, const double *factors, const double *from,
                  double *to)
{
    BLAS(cublasDdgmm(self->blas, side, self->systems, self->order, from, self->systems, factors, 1,
                     to, self->systems));
}

static void dot(baseline *self, const double *u, const double *v, int result)
{
    if (self->systems == 1) {
        BLAS(cublasDdot(self->blas, self->order, u, 1, v, 1, scalar(self, result)));
        return;
    }
    multiply_points(self, self->size, u, v, self->spare);
    BLAS(cublasDgemv(self->blas, CUBLAS_OP_N, self->systems, self->order, scalar(self, ONE),
                     self->spare, self->systems, self->ones, 1, scalar(self, ZERO),
                     scalar(self, result), 1));
}

static void axpy(baseline *self, int factor, const double *from, double *to)
{
    if (self->systems > 1 && factor != ONE) {
        scale(self, CUBLAS_SIDE_LEFT, scalar(self, factor), from, self->spare);
        from = self->spare;
        factor = ONE;
    }
    BLAS(cublasDaxpy(self->blas, self->size, scalar(self, factor), from, 1, to, 1));
}

/* For one system, geam makes a single pass where scal and axpy would make two. */
static void new_direction(baseline *self)
{
    int side = (int)self->problem->side;
    if (self->systems == 1) {
        BLAS(cublasDgeam(self->blas, CUBLAS_OP_N, CUBLAS_OP_N, side, side, scalar(self, ONE),
                         self->z, side, scalar(self, FACTOR), self->p, side, self->p, side));
        return;
    }
    scale(self, CUBLAS_SIDE_LEFT, scalar(self, FACTOR), self->p, self->p);
    axpy(self, ONE, self->z, self->p);
}

static void precondition(baseline *self)
{
    if (self->systems == 1)
        multiply_points(self, self->order, self->r, self->jacobi, self->z);
    else
        scale(self, CUBLAS_SIDE_RIGHT, self->jacobi, self->r, self->z);
}

/* Returns where <r, r> is. */
static int measure_residual(baseline *self, int rho)
{
    if (self->jacobi) {
        precondition(self);
        dot(self, self->r, self->r, SQUARE);
    }
    dot(self, self->z, self->r, rho);
    return self->jacobi ? SQUARE : rho;
}

static double microseconds_since(baseline *self, int64_t start)
{
    CUDA(cudaStreamSynchronize(self->stream));
    return (double)(aom_now() - start) / AOM_US;
}

static void begin(baseline *self, bool on_host)
{
    size_t vector = (size_t)self->size * sizeof(double), systems = self->problem->systems;
    for (size_t i = 0; i < SCALARS * systems; i++)
        self->host_scalars[i] = i / systems != ZERO;
    copy(self, self->device_scalars, self->host_scalars, SCALARS * systems * sizeof(double));
    self->scalars = on_host ? self->host_scalars : self->device_scalars;
    BLAS(cublasSetPointerMode(self->blas,
                              on_host ? CUBLAS_POINTER_MODE_HOST : CUBLAS_POINTER_MODE_DEVICE));
    copy(self, self->r, self->problem->b, vector);
    CUDA(cudaMemsetAsync(self->x, 0, vector, self->stream));
    CUDA(cudaMemsetAsync(self->p, 0, vector, self->stream));
    measure_residual(self, RHO);
    CUDA(cudaStreamSynchronize(self->stream));
}

static double time_iterations(baseline *self, bool on_host)
{
    begin(self, on_host);
    int64_t start = aom_now();
    for (size_t i = 0; i < self->problem->iterations; i++) {
        int rho = i % 2 ? OTHER_RHO : RHO, other = i % 2 ? RHO : OTHER_RHO;
        divide(self, rho, other);
        new_direction(self);
        product(self);
        dot(self, self->q, self->p, CURVATURE);
        divide(self, rho, CURVATURE);
        axpy(self, FACTOR, self->p, self->x);
        axpy(self, MINUS_FACTOR, self->q, self->r);
        int square = measure_residual(self, other);
        if (!on_host && (i + 1) % LOOK_EVERY == 0)
            copy(self, self->host_scalars, scalar(self, square),
                 self->problem->systems * sizeof(double));
    }
    return microseconds_since(self, start) / (double)self->problem->iterations;
}

static void any_dot(baseline *self)
{
    dot(self, self->q, self->p, CURVATURE);
}

static void any_axpy(baseline *self)
{
    axpy(self, FACTOR, self->p, self->x);
}

static double time_calls(baseline *self, void (*call)(baseline *))
{
    int64_t start = aom_now();
    for (int i = 0; i < CALLS_TIMED; i++)
        call(self);
    return microseconds_since(self, start) / CALLS_TIMED;
}

int separate_cg(const separate_problem *problem, int runs, double *x, separate_times *times,
                aom_error *error)
{
    baseline self = {.problem = problem,
                     .order = (int)problem->a.order,
                     .systems = (int)problem->systems,
                     .size = (int)(problem->a.order * problem->systems),
                     .error = error};
    *times = (separate_times){.on_host = NAN, .on_device = NAN, .precondition = NAN};
    open_baseline(&self);
    for (int run = 0; self.code == 0 && run < runs; run++) {
        if (problem->systems == 1)
            times->on_host = fmin(times->on_host, time_iterations(&self, true));
        times->on_device = fmin(times->on_device, time_iterations(&self, false));
    }
    copy(&self, x, self.x, (size_t)self.size * sizeof *x);
    if (self.code == 0) {
        times->product = time_calls(&self, product);
        times->dot = time_calls(&self, any_dot);
        times->axpy = time_calls(&self, any_axpy);
        times->new_direction = time_calls(&self, new_direction);
        if (self.jacobi)
            times->precondition = time_calls(&self, precondition);
    }
    close_baseline(&self);
    return self.code;
}
