/* What a conjugate gradient will take, for jobs that check their memory before they start. */
#ifndef AOM_RECON_CG_MEMORY_H
#define AOM_RECON_CG_MEMORY_H

#include <aomatmul/cg.h>

typedef struct aom_cg_bytes {
    double host, gpu;
} aom_cg_bytes;

/* Beside the caller's own A, b and x. `entries` counts those of a sparse A; `options` may be NULL.
 * aom_cg_solve makes this check itself. */
aom_cg_bytes aom_cg_memory(const aom_compute *compute, aom_cg_form form, size_t order,
                           size_t entries, size_t systems, const aom_cg_options *options);

#endif
