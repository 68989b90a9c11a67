/* What tells whether ranks have been given the same problem. */
#ifndef AOM_RECON_CG_DIGEST_H
#define AOM_RECON_CG_DIGEST_H

#include "recon/cg/device.h"

/* Of a checked problem and its whole plan. Neither strides nor the batch's width count. */
uint64_t aom_cg_digest(const aom_cg_problem *problem, const aom_cg_options *options,
                       const aom_cg_plan *plan);

#endif
