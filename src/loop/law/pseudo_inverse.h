/* pinv(A), by LAPACK, which is loaded when it is first needed. */
#ifndef AOM_LOOP_LAW_PSEUDO_INVERSE_H
#define AOM_LOOP_LAW_PSEUDO_INVERSE_H

#include <aomatmul/array.h>

/* Leaves out singular values under 1e-6 of the largest, which in float32 are rounding. `inverse`
 * is float32, and `view` is of it. */
int aom_pseudo_inverse(const aom_matrix_view *matrix, aom_array *inverse, aom_matrix_view *view,
                       aom_error *error);

#endif
