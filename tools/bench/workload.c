#include "bench/workload.h"

#include <stdlib.h>

#include "base/memory.h"
#include "rig/file.h"
#include "rig/interrupt.h"
#include "rig/random.h"
#include "rig/truth.h"

#define ROW_SEEDS (UINT64_C(1) << 40)
#define FRAME_SEEDS (UINT64_C(2) << 40)
#define WARM_UP_SEEDS (UINT64_C(3) << 40)

static void fill_row(const bench_workload *workload, size_t row, float *values)
{
    rig_random_fill(ROW_SEEDS + workload->matrix * workload->rows + row, values, workload->columns);
}

int bench_workload_matrix(const bench_workload *workload, aom_array *matrix, aom_error *error)
{
    size_t rows = workload->rows, columns = workload->columns;
    int code = aom_array_create(AOM_FLOAT32, &(aom_shape){2, {rows, columns}}, matrix, error);
    for (size_t r = 0; code == 0 && r < rows; r++)
        fill_row(workload, r, (float *)matrix->data + r * columns);
    return code != 0 ? code : rig_interrupt_check(error);
}

int bench_workload_write_matrix(const bench_workload *workload, const char *path, aom_error *error)
{
    aom_array matrix = {0};
    int code = bench_workload_matrix(workload, &matrix, error);
    if (code == 0)
        code = rig_write_npy(path, &matrix, error);
    aom_array_free(&matrix);
    return code;
}

void bench_workload_frame(const bench_workload *workload, size_t index, float *pixels)
{
    rig_random_fill(FRAME_SEEDS + index, pixels, workload->columns);
}

void bench_workload_warm_up_frame(const bench_workload *workload, uint64_t index, float *pixels)
{
    rig_random_fill(WARM_UP_SEEDS + index, pixels, workload->columns);
}

size_t bench_workload_checks(const bench_workload *workload)
{
    return aom_min_size(workload->frames, BENCH_MOST_CHECKED);
}

size_t bench_workload_checked_frame(const bench_workload *workload, size_t check)
{
    size_t checks = bench_workload_checks(workload);
    return checks > 1 ? check * (workload->frames - 1) / (checks - 1) : 0;
}

int bench_workload_truths(const bench_workload *workload, double **truths, aom_error *error)
{
    size_t rows = workload->rows, columns = workload->columns;
    size_t checks = bench_workload_checks(workload);
    float *row = calloc((checks + 1) * columns, sizeof *row);
    *truths = row ? calloc(BENCH_MOST_CHECKED * rows, sizeof **truths) : NULL;
    if (!*truths) {
        free(row);
        return aom_fail_memory(error);
    }
    float *frames = row + columns;
    for (size_t k = 0; k < checks; k++)
        bench_workload_frame(workload, bench_workload_checked_frame(workload, k),
                             frames + k * columns);
    for (size_t r = 0; r < rows; r++) {
        fill_row(workload, r, row);
        for (size_t k = 0; k < checks; k++)
            (*truths)[k * rows + r] = rig_dot(row, frames + k * columns, columns);
    }
    free(row);
    return 0;
}
