#include "recon/optics/sweep.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

#define COLUMNS_TO_A_THREAD 16
#define LINE 8 /* doubles */

typedef struct batch {
    const aom_sweep *sweep;
    size_t first;
    double *columns, *scratch;
} batch;

static size_t width_of(const aom_compute *compute)
{
    return COLUMNS_TO_A_THREAD * (size_t)aom_compute_threads(compute);
}

static size_t scratch_stride(size_t doubles)
{
    return aom_round_up(doubles + 1, LINE);
}

double aom_sweep_bytes(const aom_compute *compute, size_t rows, size_t scratch)
{
    return (double)(COLUMNS_TO_A_THREAD * rows + scratch_stride(scratch)) * sizeof(double) *
           aom_compute_threads(compute);
}

static void make_column(void *context, size_t index, int thread)
{
    const batch *self = context;
    const aom_sweep *sweep = self->sweep;
    double *column = self->columns + index * sweep->rows;
    memset(column, 0, sweep->rows * sizeof *column);
    sweep->make(sweep->context, self->first + index, column,
                self->scratch + (size_t)thread * scratch_stride(sweep->scratch));
}

/* Without `algebra`, the matrix is on the host. */
static int run(const aom_sweep *sweep, aom_algebra *algebra, aom_dense matrix, aom_error *error)
{
    size_t width = width_of(sweep->compute);
    size_t scratch = scratch_stride(sweep->scratch) * (size_t)aom_compute_threads(sweep->compute);
    batch self = {sweep, .scratch = aom_lines_alloc(scratch + width * sweep->rows, sizeof(double))};
    if (!self.scratch)
        return aom_fail_memory(error);
    self.columns = self.scratch + scratch;
    int code = 0;
    for (; code == 0 && self.first < sweep->columns; self.first += width) {
        code = aom_compute_report(sweep->compute, sweep->stage, self.first, sweep->columns, error);
        if (code != 0)
            break;
        aom_dense part =
            aom_dense_columns(matrix, self.first, aom_min_size(width, sweep->columns - self.first));
        aom_compute_each(sweep->compute, part.columns, make_column, &self);
        if (algebra) {
            aom_dense_put(algebra, part, self.columns);
            code = aom_algebra_status(algebra, error);
        } else if (part.at) {
            memcpy(part.at, self.columns, part.rows * part.columns * sizeof *part.at);
        }
    }
    free(self.scratch);
    return code;
}

int aom_sweep_to_host(const aom_sweep *sweep, double *matrix, aom_error *error)
{
    return run(sweep, NULL, (aom_dense){matrix, sweep->rows, sweep->columns, sweep->rows, false},
               error);
}

int aom_sweep_to_device(const aom_sweep *sweep, aom_algebra *algebra, aom_dense *matrix,
                        aom_error *error)
{
    *matrix = aom_dense_create(algebra, sweep->rows, sweep->columns);
    int code = aom_algebra_status(algebra, error);
    return code != 0 ? code : run(sweep, algebra, *matrix, error);
}
