/* Refusing a problem before the work starts. */
#ifndef AOM_RECON_CG_CHECK_H
#define AOM_RECON_CG_CHECK_H

#include "recon/cg/device.h"
#include "recon/compute.h"

/* Sizes, pointers, strides and options: all that can be told without reading a value. */
int aom_cg_check_shape(const aom_compute *compute, const aom_cg_problem *problem,
                       const aom_cg_options *options, aom_error *error);
/* The weights, b and, for a warm start, x. */
int aom_cg_check_vectors(const aom_cg_problem *problem, bool warm, aom_error *error);
/* That A is finite and symmetric under the weights (which may be NULL), and that its diagonal is
 * positive. The diagonal is left in `diagonal`, unless the operator gives none. */
int aom_cg_check_operator(aom_compute *compute, const aom_cg_operator *a, const double *weights,
                          double *diagonal, aom_error *error);

static inline aom_cg_strides aom_cg_strides_or_default(aom_cg_strides strides, size_t length)
{
    return strides.point == 0 && strides.system == 0 ? (aom_cg_strides){1, length} : strides;
}

#endif
