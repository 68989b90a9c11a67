/* The arithmetic of each step on the CPU, over some of the points. */
#ifndef AOM_RECON_CG_CPU_STEPS_H
#define AOM_RECON_CG_CPU_STEPS_H

#include "recon/cg/device.h"

typedef enum aom_cg_step {
    AOM_CG_MULTIPLY, /* q = A x, for a sparse A */
    AOM_CG_RESIDUAL, /* once q is A x */
    AOM_CG_UPDATE_P,
    AOM_CG_PART1, /* forms q only if A is sparse */
    AOM_CG_PART2,
    AOM_CG_UPDATE_X,
} aom_cg_step;

typedef struct aom_cg_work {
    const aom_cg_plan *plan;
    double *r, *q, *p[AOM_CG_MOST_HISTORY];
    double *alphas, *betas; /* [slot * width + system] and [system] */
} aom_cg_work;

/* For the points from `first` up to `end`. Sum k of system s goes to sums[k * width + s]. For
 * update_x, `slot` is how many there are. */
void aom_cg_cpu_step(const aom_cg_work *work, aom_cg_step step, size_t slot, size_t first,
                     size_t end, double *sums);

/* What A multiplies, for its rows of the product with `own`. */
static inline const double *aom_cg_operand(const aom_cg_plan *plan, const double *own)
{
    return plan->operand ? plan->operand : own;
}

#endif
