/* Moving a batch of systems between the caller's components and the plan's vectors.
 *
 * Each system is divided by a power of two near its largest b. That changes no digit, and keeps the
 * squares of a very large or very small b within range. */
#ifndef AOM_RECON_CG_BATCH_H
#define AOM_RECON_CG_BATCH_H

#include "recon/cg/device.h"

typedef struct aom_cg_batch {
    const aom_cg_problem *problem;
    const aom_cg_plan *plan;
    size_t first, count;      /* the plan's other systems get b = 0 */
    double *scales, *largest; /* each with room for the plan's width */
} aom_cg_batch;

/* Fills the plan's b and x, and makes its systems new. */
void aom_cg_batch_gather(const aom_cg_batch *batch, bool warm);
/* Writes x of each solved system, or of all; among ranks, from the operand, which must have all
 * their points. EDOM, with none written, if float64 cannot hold one. */
int aom_cg_batch_scatter(const aom_cg_batch *batch, bool all, aom_error *error);

#endif
