/* What both devices share: the kept failure, the list of matrices, and cutting long calls up. */
#include <limits.h>
#include <stdlib.h>

#include "base/memory.h"
#include "recon/dense_device.h"

/* Thinner pieces would run well below the device's speed. */
#define THINNEST_PIECE 512
/* The libraries' own buffers. */
#define GPU_OVERHEAD 512e6

typedef struct allocation {
    double *at;
    struct allocation *next;
} allocation;

struct aom_algebra {
    aom_compute *compute;
    const aom_dense_ops *ops;
    aom_dense_device *device;
    allocation *allocations;
    const char *stage;
    int code;
    aom_error error;
};

/* Calls the device, unless something has failed. */
#define CALL(self, call, ...)                                                                      \
    ((self)->code = (self)->code ? (self)->code                                                    \
                                 : (self)->ops->call((self)->device, __VA_ARGS__, &(self)->error))

int aom_algebra_open(aom_compute *compute, aom_algebra **algebra, aom_error *error)
{
    *algebra = NULL;
    bool gpu = aom_compute_gpus(compute) > 0;
    const void *ops = &aom_cpu_dense;
    int code = gpu ? aom_compute_symbol(compute, AOM_DENSE_SYMBOL, &ops, error) : 0;
    if (code != 0)
        return code;
    aom_algebra *self = malloc(sizeof *self);
    if (!self)
        return aom_fail_memory(error);
    *self = (aom_algebra){.compute = compute, .ops = ops, .stage = "computing"};
    code = self->ops->open(gpu ? aom_compute_gpu(compute, 0) : aom_compute_threads(compute),
                           &self->device, error);
    if (code == 0)
        *algebra = self;
    else
        aom_algebra_close(self);
    return code;
}

static void release(aom_algebra *self, allocation **link)
{
    allocation *gone = *link;
    *link = gone->next;
    self->ops->release(self->device, gone->at);
    free(gone);
}

void aom_algebra_close(aom_algebra *algebra)
{
    if (!algebra)
        return;
    while (algebra->allocations)
        release(algebra, &algebra->allocations);
    if (algebra->device)
        algebra->ops->close(algebra->device);
    free(algebra);
}

int aom_algebra_status(aom_algebra *algebra, aom_error *error)
{
    if (algebra->code == 0)
        algebra->code = algebra->ops->wait(algebra->device, &algebra->error);
    if (algebra->code != 0 && error)
        *error = algebra->error;
    return algebra->code;
}

static void report(aom_algebra *self, size_t done, size_t total)
{
    if (aom_algebra_status(self, NULL) == 0)
        self->code = aom_compute_report(self->compute, self->stage, done, total, &self->error);
}

void aom_algebra_stage(aom_algebra *algebra, const char *stage)
{
    algebra->stage = stage;
    report(algebra, 0, 1);
}

int aom_algebra_require(const aom_compute *compute, double doubles, double host_bytes,
                        aom_error *error)
{
    double bytes = doubles * sizeof(double);
    return aom_compute_gpus(compute) > 0
               ? aom_compute_require(compute, host_bytes, bytes + GPU_OVERHEAD, error)
               : aom_compute_require(compute, host_bytes + bytes, 0, error);
}

static bool is_empty(aom_dense matrix)
{
    return matrix.rows == 0 || matrix.columns == 0;
}

aom_dense aom_dense_create(aom_algebra *algebra, size_t rows, size_t columns)
{
    aom_dense made = {.rows = rows, .columns = columns, .stride = rows};
    if (algebra->code != 0 || is_empty(made))
        return made;
    if (rows >= INT_MAX / 2 || columns >= INT_MAX / 2) {
        algebra->code =
            aom_fail(&algebra->error, EFBIG, "a matrix of %zu x %zu is too large", rows, columns);
        return made;
    }
    allocation *entry = malloc(sizeof *entry);
    if (!entry) {
        algebra->code = aom_fail_memory(&algebra->error);
    } else if (CALL(algebra, allocate_zeros, rows * columns, &made.at) != 0) {
        free(entry);
    } else {
        *entry = (allocation){made.at, algebra->allocations};
        algebra->allocations = entry;
    }
    return made;
}

void aom_dense_free(aom_algebra *algebra, aom_dense *matrix)
{
    allocation **link = &algebra->allocations;
    while (*link && (*link)->at != matrix->at)
        link = &(*link)->next;
    if (*link)
        release(algebra, link);
    *matrix = (aom_dense){0};
}

static void copy(aom_algebra *self, aom_dense to, aom_dense from)
{
    if (!is_empty(to))
        CALL(self, copy, to, from);
}

static aom_dense on_host(const double *at, aom_dense like)
{
    return (aom_dense){(double *)at, like.rows, like.columns, like.rows, false};
}

void aom_dense_put(aom_algebra *algebra, aom_dense to, const double *from)
{
    copy(algebra, to, on_host(from, to));
}

void aom_dense_get(aom_algebra *algebra, double *to, aom_dense from)
{
    copy(algebra, on_host(to, from), from);
}

aom_dense aom_dense_clone(aom_algebra *algebra, aom_dense from)
{
    aom_dense made = aom_dense_create(algebra, from.rows, from.columns);
    copy(algebra, made, from);
    return made;
}

void aom_dense_add(aom_algebra *algebra, aom_dense to, double alpha, aom_dense from)
{
    if (!is_empty(to))
        CALL(algebra, add, to, alpha, from);
}

void aom_dense_add_diagonal(aom_algebra *algebra, aom_dense matrix, const double *values)
{
    aom_dense row = aom_dense_create(algebra, 1, matrix.columns);
    aom_dense_put(algebra, row, values);
    aom_dense_add(algebra, aom_dense_diagonal(matrix), 1, row);
    aom_dense_free(algebra, &row);
}

void aom_dense_scale_columns(aom_algebra *algebra, aom_dense matrix, const double *factors)
{
    if (is_empty(matrix))
        return;
    aom_dense row = aom_dense_create(algebra, 1, matrix.columns);
    aom_dense_put(algebra, row, factors);
    CALL(algebra, scale_columns, matrix, row.at);
    aom_dense_free(algebra, &row);
}

/* Columns of a factor as it is used. */
static aom_dense slice(aom_dense factor, size_t first, size_t count)
{
    if (!factor.transposed)
        return aom_dense_columns(factor, first, count);
    return aom_dense_t(aom_dense_part(factor, first, 0, count, factor.columns));
}

/* Reports that `done` of `total` columns are done, if they take several pieces, and gives how many
 * to take next; 0 at the end, and after a failure. */
static size_t next_piece(aom_algebra *self, size_t done, size_t total, double cost_of_one)
{
    size_t width = aom_round_up((size_t)(self->ops->piece / cost_of_one) + 1, THINNEST_PIECE);
    if (width < total)
        report(self, done, total);
    return self->code != 0 ? 0 : aom_min_size(width, total - done);
}

void aom_dense_multiply(aom_algebra *algebra, aom_dense c, double alpha, aom_dense a, aom_dense b)
{
    if (is_empty(c) || is_empty(a))
        return;
    double cost = 2.0 * (double)a.rows * (double)a.columns;
    for (size_t done = 0, now; (now = next_piece(algebra, done, c.columns, cost)); done += now)
        CALL(algebra, multiply, aom_dense_columns(c, done, now), alpha, a, slice(b, done, now));
}

aom_dense aom_dense_product(aom_algebra *algebra, aom_dense a, aom_dense b)
{
    aom_dense c = aom_dense_create(algebra, aom_dense_height(a), aom_dense_width(b));
    aom_dense_multiply(algebra, c, 1, a, b);
    return c;
}

void aom_dense_gram(aom_algebra *algebra, aom_dense c, double alpha, aom_dense a)
{
    if (is_empty(a))
        return;
    double cost = (double)c.rows * (double)c.rows;
    size_t total = aom_dense_width(a);
    for (size_t done = 0, now; (now = next_piece(algebra, done, total, cost)); done += now)
        CALL(algebra, gram, c, alpha, slice(a, done, now));
    CALL(algebra, mirror, c);
}

bool aom_dense_cholesky(aom_algebra *algebra, aom_dense matrix)
{
    bool positive = true;
    if (!is_empty(matrix))
        CALL(algebra, cholesky, matrix, &positive);
    return positive && algebra->code == 0;
}

void aom_dense_divide(aom_algebra *algebra, aom_dense factor, aom_dense b)
{
    if (is_empty(b))
        return;
    double cost = (double)b.rows * (double)b.rows;
    for (size_t done = 0, now; (now = next_piece(algebra, done, b.columns, cost)); done += now)
        CALL(algebra, divide, factor, aom_dense_columns(b, done, now));
}

void aom_dense_solve(aom_algebra *algebra, aom_dense factor, aom_dense b)
{
    aom_dense_divide(algebra, factor, b);
    aom_dense_divide(algebra, aom_dense_t(factor), b);
}

/* Negated, the largest come first. */
void aom_dense_eigen(aom_algebra *algebra, aom_dense matrix, double *values, bool vectors)
{
    if (is_empty(matrix))
        return;
    for (size_t i = 0; i < matrix.rows; i++)
        values[i] = -1;
    aom_dense_scale_columns(algebra, matrix, values);
    aom_dense found = aom_dense_create(algebra, matrix.rows, 1);
    CALL(algebra, eigen, matrix, found.at, vectors);
    aom_dense_get(algebra, values, found);
    aom_dense_free(algebra, &found);
    for (size_t i = 0; i < matrix.rows; i++)
        values[i] = -values[i];
}

void aom_dense_svd(aom_algebra *algebra, aom_dense matrix, double *values, aom_dense vectors)
{
    if (is_empty(matrix))
        return;
    aom_dense found = aom_dense_create(algebra, matrix.columns, 1);
    CALL(algebra, svd, matrix, found.at, vectors);
    aom_dense_get(algebra, values, found);
    aom_dense_free(algebra, &found);
}
