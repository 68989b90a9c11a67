/* The random matrix and frames. Both are made again from seeds when the commands are checked, so
 * the bench holds no copy of the matrix while it times. */
#ifndef BENCH_WORKLOAD_H
#define BENCH_WORKLOAD_H

#include <stddef.h>
#include <stdint.h>

#include <aomatmul/array.h>

#include "base/error.h"

#define BENCH_MATRIX_FILE "matrix.npy"

enum {
    BENCH_MOST_CHECKED = 16
};

typedef struct bench_workload {
    size_t rows, columns;
    size_t frames; /* timed, and the same ones for every contender */
    size_t matrix; /* which one; the daemons start with 0 */
    size_t modes;  /* for a contender that runs the whole modal loop */
} bench_workload;

/* For aom_array_free. */
int bench_workload_matrix(const bench_workload *workload, aom_array *matrix, aom_error *error);
int bench_workload_write_matrix(const bench_workload *workload, const char *path, aom_error *error);
void bench_workload_frame(const bench_workload *workload, size_t index, float *pixels);
/* Unlike any timed frame. */
void bench_workload_warm_up_frame(const bench_workload *workload, uint64_t index, float *pixels);

/* How many frames are checked. They are evenly spread from the first to the last. */
size_t bench_workload_checks(const bench_workload *workload);
size_t bench_workload_checked_frame(const bench_workload *workload, size_t check);
/* The float64 product for each check in turn, `rows` values each. The caller frees them. */
int bench_workload_truths(const bench_workload *workload, double **truths, aom_error *error);

#endif
