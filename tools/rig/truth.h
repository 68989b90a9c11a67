/* What a command should be, in float64 and without any of the engines. */
#ifndef RIG_TRUTH_H
#define RIG_TRUTH_H

#include <aomatmul/array.h>

double rig_dot(const float *a, const float *b, size_t count);
/* truth = matrix x (frame - reference). `reference` may be NULL. */
void rig_product(const aom_matrix_view *matrix, const float *frame, const float *reference,
                 double *truth);
/* |command - truth| / |truth|. Never NaN: infinite for a command that is not finite, or that is
 * not zero where the whole truth is. */
double rig_relative_error(const float *command, const double *truth, size_t count);

/* A matrix stored row after row. */
static inline aom_matrix_view rig_matrix(const float *values, size_t rows, size_t columns)
{
    return (aom_matrix_view){values, rows, columns, columns, 1};
}

#endif
