/* Dense algebra on cuBLAS and cuSOLVER, all in one stream. */
#include <stdlib.h>

#include <cublas_v2.h>
#include <cusolverDn.h>

#include "engine/cuda/check.h"
#include "recon/cuda/blas_check.h"
#include "recon/cuda/dense_kernel.h"
#include "recon/dense_device.h"

struct aom_dense_device {
    int gpu;
    cudaStream_t stream;
    cublasHandle_t blas;
    cusolverDnHandle_t solver;
    int *info;
};

static const double one = 1;

/* Other work on this thread may have chosen another card since the last call. */
static aom_dense_device *enter(aom_dense_device *self)
{
    cudaSetDevice(self->gpu);
    return self;
}

static int check_solver(cusolverStatus_t status, const char *call, aom_error *error)
{
    if (status == CUSOLVER_STATUS_SUCCESS)
        return 0;
    return aom_fail(error, status == CUSOLVER_STATUS_ALLOC_FAILED ? ENOMEM : EIO,
                    "cuSOLVER's %s failed with status %d", call, (int)status);
}

static int open_gpu(int gpu, aom_dense_device **device, aom_error *error)
{
    aom_dense_device *self = *device = calloc(1, sizeof *self);
    if (!self)
        return aom_fail_memory(error);
    self->gpu = gpu;
    cudaError_t status = cudaSetDevice(gpu);
    if (status == cudaSuccess)
        status = cudaStreamCreate(&self->stream);
    if (status == cudaSuccess)
        status = cudaMalloc((void **)&self->info, sizeof *self->info);
    int code = aom_cuda_check(status, "cannot open the GPU", error);
    if (code == 0)
        code = aom_cublas_check(cublasCreate(&self->blas), "start", error);
    if (code == 0)
        code = aom_cublas_check(cublasSetStream(self->blas, self->stream), "start", error);
    if (code == 0)
        code = check_solver(cusolverDnCreate(&self->solver), "start", error);
    if (code == 0)
        code = check_solver(cusolverDnSetStream(self->solver, self->stream), "start", error);
    return code;
}

static void close_gpu(aom_dense_device *self)
{
    cudaFree(enter(self)->info);
    if (self->solver)
        cusolverDnDestroy(self->solver);
    if (self->blas)
        cublasDestroy(self->blas);
    if (self->stream)
        cudaStreamDestroy(self->stream);
    free(self);
}

static int wait_for_gpu(aom_dense_device *self, aom_error *error)
{
    return aom_cuda_check(cudaStreamSynchronize(enter(self)->stream), "the GPU failed", error);
}

/* cudaFree waits for the work that uses the memory. */
static void release(aom_dense_device *self, double *at)
{
    enter(self);
    cudaFree(at);
}

static int allocate_zeros(aom_dense_device *self, size_t count, double **at, aom_error *error)
{
    enter(self);
    *at = NULL;
    cudaError_t status = cudaMalloc((void **)at, count * sizeof **at);
    if (status == cudaSuccess)
        status = cudaMemsetAsync(*at, 0, count * sizeof **at, self->stream);
    if (status != cudaSuccess) {
        release(self, *at);
        *at = NULL;
    }
    return aom_cuda_check(status, "cannot allocate GPU memory", error);
}

static int copy(aom_dense_device *self, aom_dense to, aom_dense from, aom_error *error)
{
    cudaStream_t stream = enter(self)->stream;
    size_t size = sizeof *to.at, line = to.rows * size;
    cudaError_t status =
        to.stride == to.rows && from.stride == to.rows
            ? cudaMemcpyAsync(to.at, from.at, line * to.columns, cudaMemcpyDefault, stream)
            : cudaMemcpy2DAsync(to.at, to.stride * size, from.at, from.stride * size, line,
                                to.columns, cudaMemcpyDefault, stream);
    int code = aom_cuda_check(status, "cannot copy a matrix", error);
    return code != 0 ? code : wait_for_gpu(self, error);
}

static int add(aom_dense_device *self, aom_dense to, double alpha, aom_dense from, aom_error *error)
{
    return aom_cublas_check(cublasDgeam(enter(self)->blas, CUBLAS_OP_N, CUBLAS_OP_N, (int)to.rows,
                                        (int)to.columns, &one, to.at, (int)to.stride, &alpha,
                                        from.at, (int)from.stride, to.at, (int)to.stride),
                            "geam", error);
}

static int scale_columns(aom_dense_device *self, aom_dense m, const double *factors,
                         aom_error *error)
{
    return aom_cublas_check(cublasDdgmm(enter(self)->blas, CUBLAS_SIDE_RIGHT, (int)m.rows,
                                        (int)m.columns, m.at, (int)m.stride, factors, 1, m.at,
                                        (int)m.stride),
                            "dgmm", error);
}

static cublasOperation_t way(aom_dense factor)
{
    return factor.transposed ? CUBLAS_OP_T : CUBLAS_OP_N;
}

static int multiply(aom_dense_device *self, aom_dense c, double alpha, aom_dense a, aom_dense b,
                    aom_error *error)
{
    return aom_cublas_check(cublasDgemm(enter(self)->blas, way(a), way(b), (int)c.rows,
                                        (int)c.columns, (int)aom_dense_width(a), &alpha, a.at,
                                        (int)a.stride, b.at, (int)b.stride, &one, c.at,
                                        (int)c.stride),
                            "gemm", error);
}

static int gram(aom_dense_device *self, aom_dense c, double alpha, aom_dense a, aom_error *error)
{
    return aom_cublas_check(cublasDsyrk(enter(self)->blas, CUBLAS_FILL_MODE_LOWER, way(a),
                                        (int)c.rows, (int)aom_dense_width(a), &alpha, a.at,
                                        (int)a.stride, &one, c.at, (int)c.stride),
                            "syrk", error);
}

static int divide(aom_dense_device *self, aom_dense factor, aom_dense b, aom_error *error)
{
    return aom_cublas_check(cublasDtrsm(enter(self)->blas, CUBLAS_SIDE_LEFT, CUBLAS_FILL_MODE_LOWER,
                                        way(factor), CUBLAS_DIAG_NON_UNIT, (int)b.rows,
                                        (int)b.columns, &one, factor.at, (int)factor.stride, b.at,
                                        (int)b.stride),
                            "trsm", error);
}

static int triangle(aom_dense_device *self, aom_triangle_job job, aom_dense m, aom_error *error)
{
    return aom_cuda_check(aom_launch_triangle(job, m.at, m.columns, m.stride, enter(self)->stream),
                          "cannot start a kernel", error);
}

static int mirror(aom_dense_device *self, aom_dense m, aom_error *error)
{
    return triangle(self, AOM_MIRROR_LOWER, m, error);
}

/* One call of cuSOLVER. */
typedef struct factoring {
    const char *name;
    double *work;
    int size, info;
} factoring;

/* `asked` is the status of asking for the size. */
static int begin(aom_dense_device *self, factoring *call, cusolverStatus_t asked, aom_error *error)
{
    int code = check_solver(asked, call->name, error);
    return code != 0 ? code : allocate_zeros(self, (size_t)call->size + 1, &call->work, error);
}

static int finish(aom_dense_device *self, factoring *call, cusolverStatus_t status,
                  aom_error *error)
{
    int code = check_solver(status, call->name, error);
    if (code == 0)
        code = wait_for_gpu(self, error);
    if (code == 0)
        code = aom_cuda_check(
            cudaMemcpy(&call->info, self->info, sizeof call->info, cudaMemcpyDeviceToHost),
            "the GPU failed", error);
    release(self, call->work);
    return code;
}

static int require_success(int code, const factoring *call, aom_error *error)
{
    if (code != 0 || call->info == 0)
        return code;
    return aom_fail(error, EDOM, "cuSOLVER's %s failed with code %d", call->name, call->info);
}

static int cholesky(aom_dense_device *self, aom_dense m, bool *positive, aom_error *error)
{
    factoring call = {.name = "potrf"};
    int n = (int)m.rows, stride = (int)m.stride;
    cusolverStatus_t status = cusolverDnDpotrf_bufferSize(
        enter(self)->solver, CUBLAS_FILL_MODE_LOWER, n, m.at, stride, &call.size);
    int code = begin(self, &call, status, error);
    if (code != 0)
        return code;
    status = cusolverDnDpotrf(self->solver, CUBLAS_FILL_MODE_LOWER, n, m.at, stride, call.work,
                              call.size, self->info);
    code = finish(self, &call, status, error);
    *positive = call.info == 0;
    return code;
}

static int eigen(aom_dense_device *self, aom_dense m, double *values, bool vectors,
                 aom_error *error)
{
    factoring call = {.name = "syevd"};
    int n = (int)m.rows, stride = (int)m.stride;
    cusolverEigMode_t mode = vectors ? CUSOLVER_EIG_MODE_VECTOR : CUSOLVER_EIG_MODE_NOVECTOR;
    cusolverStatus_t status = cusolverDnDsyevd_bufferSize(
        enter(self)->solver, mode, CUBLAS_FILL_MODE_LOWER, n, m.at, stride, values, &call.size);
    int code = begin(self, &call, status, error);
    if (code != 0)
        return code;
    status = cusolverDnDsyevd(self->solver, mode, CUBLAS_FILL_MODE_LOWER, n, m.at, stride, values,
                              call.work, call.size, self->info);
    return require_success(finish(self, &call, status, error), &call, error);
}

/* Leaves the triangle of a QR factorisation in the first rows. `spare` holds a row. */
static int triangulate(aom_dense_device *self, aom_dense m, double *spare, aom_error *error)
{
    factoring call = {.name = "geqrf"};
    int rows = (int)m.rows, n = (int)m.columns, stride = (int)m.stride;
    cusolverStatus_t status =
        cusolverDnDgeqrf_bufferSize(enter(self)->solver, rows, n, m.at, stride, &call.size);
    int code = begin(self, &call, status, error);
    if (code != 0)
        return code;
    status = cusolverDnDgeqrf(self->solver, rows, n, m.at, stride, spare, call.work, call.size,
                              self->info);
    code = require_success(finish(self, &call, status, error), &call, error);
    return code != 0 ? code : triangle(self, AOM_CLEAR_LOWER, m, error);
}

static int svd(aom_dense_device *self, aom_dense m, double *values, aom_dense vectors,
               aom_error *error)
{
    factoring call = {.name = "gesvd"};
    int n = (int)m.columns, stride = (int)m.stride;
    int code = triangulate(self, m, values, error);
    if (code == 0)
        code =
            begin(self, &call, cusolverDnDgesvd_bufferSize(self->solver, n, n, &call.size), error);
    if (code != 0)
        return code;
    cusolverStatus_t status =
        cusolverDnDgesvd(self->solver, 'N', 'A', n, n, m.at, stride, values, NULL, n, vectors.at,
                         (int)vectors.stride, call.work, call.size, NULL, self->info);
    code = require_success(finish(self, &call, status, error), &call, error);
    return code != 0 ? code : triangle(self, AOM_TRANSPOSE, vectors, error);
}

AOM_API const aom_dense_ops aom_cuda_dense = {
    .piece = 1e12,
    .open = open_gpu,
    .close = close_gpu,
    .wait = wait_for_gpu,
    .allocate_zeros = allocate_zeros,
    .release = release,
    .copy = copy,
    .add = add,
    .scale_columns = scale_columns,
    .multiply = multiply,
    .gram = gram,
    .mirror = mirror,
    .cholesky = cholesky,
    .divide = divide,
    .eigen = eigen,
    .svd = svd,
};
