/* From a caller's problem to what a device needs. */
#ifndef AOM_RECON_CG_PLAN_H
#define AOM_RECON_CG_PLAN_H

#include "recon/cg/device.h"

/* Makes every check of the problem and of memory, and plans for the whole of it. Free the plan even
 * if this fails. */
int aom_cg_plan_make(aom_cg_plan *plan, aom_compute *compute, const aom_cg_problem *problem,
                     const aom_cg_options *options, aom_error *error);
/* Adds b, x and the systems, once the width and the rows are settled. */
int aom_cg_plan_allocate(aom_cg_plan *plan, aom_error *error);
void aom_cg_plan_free(aom_cg_plan *plan);

#endif
