/* A seeded random product y = A x, and its float64 answer. Nothing here leaves a test by longjmp,
 * so any thread may use it. */
#ifndef TESTS_SUPPORT_PROBLEM_H
#define TESTS_SUPPORT_PROBLEM_H

#include <stdint.h>

#include <aomatmul/multiplier.h>

typedef struct problem_shape {
    size_t rows, columns;
} problem_shape;

typedef enum problem_storage {
    PROBLEM_BY_ROWS,
    PROBLEM_BY_COLUMNS,
    /* These two have NaN in the gaps. */
    PROBLEM_PADDED_ROWS,
    PROBLEM_SCATTERED,
    PROBLEM_STORAGES,
} problem_storage;

typedef struct problem {
    aom_matrix_view view;
    float *values, *x, *y;
    double *expected;
    uint64_t seed;
} problem;

problem problem_create(problem_shape shape, problem_storage storage, uint64_t seed);
void problem_free(problem *self);
float *problem_weight(const problem *self, size_t row, size_t column);
/* Afterwards the problem's own weights are rounded as that precision should have rounded them, so
 * that the same tolerance holds. */
int problem_prepare(problem *self, aom_multiplier *multiplier, aom_precision precision,
                    aom_matrix **matrix, aom_error *error);
/* Draws a new x, works out what to expect, and fills y with NaN. */
void problem_next(problem *self);
/* Fails unless y is within a relative L2 distance of 1e-5 of what is expected. */
int problem_check(const problem *self, aom_error *error);
/* Draws a new x, multiplies and checks. */
int problem_run(problem *self, aom_multiplier *multiplier, const aom_matrix *matrix,
                aom_error *error);

#endif
