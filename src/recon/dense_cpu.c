/* Dense algebra on OpenBLAS. */
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "engine/cpu/lapack.h"
#include "recon/dense_device.h"

#define TILE 32

struct aom_dense_device {
    aom_lapack call;
    int threads;
};

/* Others in the process may have changed the number of threads since the last call. */
static const aom_lapack *lapack(const aom_dense_device *self)
{
    self->call.set_threads(self->threads);
    return &self->call;
}

static int open_cpu(int threads, aom_dense_device **device, aom_error *error)
{
    *device = calloc(1, sizeof **device);
    if (!*device)
        return aom_fail_memory(error);
    (*device)->threads = threads;
    return aom_lapack_load(&(*device)->call, error);
}

static void close_cpu(aom_dense_device *self)
{
    free(self);
}

static int wait_for_nothing(aom_dense_device *self, aom_error *error)
{
    (void)self, (void)error;
    return 0;
}

static int allocate_zeros(aom_dense_device *self, size_t count, double **at, aom_error *error)
{
    (void)self;
    *at = calloc(count, sizeof **at);
    return *at ? 0 : aom_fail_memory(error);
}

static void release(aom_dense_device *self, double *at)
{
    (void)self;
    free(at);
}

static int copy(aom_dense_device *self, aom_dense to, aom_dense from, aom_error *error)
{
    (void)self, (void)error;
    for (size_t c = 0; c < to.columns; c++)
        memcpy(to.at + c * to.stride, from.at + c * from.stride, to.rows * sizeof *to.at);
    return 0;
}

static int add(aom_dense_device *self, aom_dense to, double alpha, aom_dense from, aom_error *error)
{
    (void)self, (void)error;
    for (size_t c = 0; c < to.columns; c++)
        for (size_t r = 0; r < to.rows; r++)
            to.at[r + c * to.stride] += alpha * from.at[r + c * from.stride];
    return 0;
}

static int scale_columns(aom_dense_device *self, aom_dense m, const double *factors,
                         aom_error *error)
{
    (void)self, (void)error;
    for (size_t c = 0; c < m.columns; c++)
        for (size_t r = 0; r < m.rows; r++)
            m.at[r + c * m.stride] *= factors[c];
    return 0;
}

static CBLAS_TRANSPOSE way(aom_dense factor)
{
    return factor.transposed ? CblasTrans : CblasNoTrans;
}

static int multiply(aom_dense_device *self, aom_dense c, double alpha, aom_dense a, aom_dense b,
                    aom_error *error)
{
    (void)error;
    lapack(self)->gemm(CblasColMajor, way(a), way(b), (int)c.rows, (int)c.columns,
                       (int)aom_dense_width(a), alpha, a.at, (int)a.stride, b.at, (int)b.stride, 1,
                       c.at, (int)c.stride);
    return 0;
}

static int gram(aom_dense_device *self, aom_dense c, double alpha, aom_dense a, aom_error *error)
{
    (void)error;
    lapack(self)->syrk(CblasColMajor, CblasLower, way(a), (int)c.rows, (int)aom_dense_width(a),
                       alpha, a.at, (int)a.stride, 1, c.at, (int)c.stride);
    return 0;
}

static void flip(aom_dense m, bool exchange)
{
    for (size_t first = 0; first < m.rows; first += TILE) {
        for (size_t r = first; r < m.rows; r++) {
            for (size_t c = first; c < aom_min_size(first + TILE, r); c++) {
                double *lower = &m.at[r + c * m.stride], *upper = &m.at[c + r * m.stride];
                double before = *upper;
                *upper = *lower;
                *lower = exchange ? before : *lower;
            }
        }
    }
}

static int mirror(aom_dense_device *self, aom_dense m, aom_error *error)
{
    (void)self, (void)error;
    flip(m, false);
    return 0;
}

static int cholesky(aom_dense_device *self, aom_dense m, bool *positive, aom_error *error)
{
    (void)error;
    int info = 0;
    lapack(self)->potrf("L", &(int){(int)m.rows}, m.at, &(int){(int)m.stride}, &info, 1);
    *positive = info == 0;
    return 0;
}

static int divide(aom_dense_device *self, aom_dense factor, aom_dense b, aom_error *error)
{
    (void)error;
    lapack(self)->trsm(CblasColMajor, CblasLeft, CblasLower, way(factor), CblasNonUnit, (int)b.rows,
                       (int)b.columns, 1, factor.at, (int)factor.stride, b.at, (int)b.stride);
    return 0;
}

typedef struct workspace {
    double *reals;
    int *integers;
    int real_count, integer_count, info;
} workspace;

/* LAPACK's own answer about the size overflows unseen, so these come from its manual, with room
 * for blocks of this many columns. */
#define BLOCK 128

static int work_open(workspace *work, size_t reals, size_t integers, aom_error *error)
{
    if (reals > INT_MAX)
        return aom_fail(error, EFBIG, "the matrix is too large for LAPACK's 32-bit sizes");
    *work = (workspace){.reals = malloc((reals + integers) * sizeof(double)),
                        .real_count = (int)reals,
                        .integer_count = (int)integers};
    if (!work->reals)
        return aom_fail_memory(error);
    work->integers = (int *)(work->reals + reals);
    return 0;
}

static int work_close(workspace *work, const char *call, aom_error *error)
{
    free(work->reals);
    if (work->info != 0)
        return aom_fail(error, EDOM, "LAPACK's %s failed with code %d", call, work->info);
    return 0;
}

static int eigen(aom_dense_device *self, aom_dense m, double *values, bool vectors,
                 aom_error *error)
{
    size_t n = m.rows;
    workspace w;
    int code = work_open(&w, (vectors ? 2 * n * n : 0) + BLOCK * (n + BLOCK), 5 * n + 3, error);
    if (code != 0)
        return code;
    lapack(self)->syevd(vectors ? "V" : "N", "L", &(int){(int)n}, m.at, &(int){(int)m.stride},
                        values, w.reals, &w.real_count, w.integers, &w.integer_count, &w.info, 1,
                        1);
    return work_close(&w, "dsyevd", error);
}

/* Of the triangle of a QR factorisation, which has the same values and right vectors. */
static int svd(aom_dense_device *self, aom_dense m, double *values, aom_dense vectors,
               aom_error *error)
{
    size_t n = m.columns;
    int order = (int)n, stride = (int)m.stride;
    workspace w;
    int code = work_open(&w, 4 * n * n + BLOCK * (n + BLOCK), 8 * n, error);
    if (code != 0)
        return code;
    lapack(self)->geqrf(&(int){(int)m.rows}, &order, m.at, &stride, values, w.reals, &w.real_count,
                        &w.info);
    for (size_t c = 0; c < n; c++)
        memset(m.at + c * m.stride + c + 1, 0, (n - c - 1) * sizeof *m.at);
    if (w.info == 0)
        lapack(self)->gesdd("O", &order, &order, m.at, &stride, values, NULL, &order, vectors.at,
                            &(int){(int)vectors.stride}, w.reals, &w.real_count, w.integers,
                            &w.info, 1);
    flip(vectors, true);
    return work_close(&w, "dgesdd", error);
}

const aom_dense_ops aom_cpu_dense = {
    .piece = 2e10,
    .open = open_cpu,
    .close = close_cpu,
    .wait = wait_for_nothing,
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
