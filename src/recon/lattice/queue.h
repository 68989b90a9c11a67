/* One queue of work, shared by CPU threads and every GPU. */
#ifndef AOM_RECON_LATTICE_QUEUE_H
#define AOM_RECON_LATTICE_QUEUE_H

#include <aomatmul/ranks.h>

#include "recon/lattice/pass.h"

typedef struct aom_queue aom_queue;

/* Evaluations, as the caller is told of them. */
typedef struct aom_effort {
    const char *stage;
    size_t done, total;
} aom_effort;

int aom_queue_create(aom_compute *compute, aom_queue **queue, aom_error *error);
/* Accepts NULL. */
void aom_queue_destroy(aom_queue *queue);

/* Makes every device ready for passes over the integrand. The caller is about to allocate
 * `host_bytes`, which are checked along with what the threads will take. */
int aom_queue_load(aom_queue *queue, const aom_integrand *integrand, double host_bytes,
                   aom_error *error);
/* Fills in the sums of those pairs, and adds the whole pass's evaluations to those done. The
 * calling thread only waits and reports, so that however slow an integrand is, it can be cancelled.
 */
int aom_queue_run(aom_queue *queue, const aom_pass *pass, aom_portion pairs, aom_effort *effort,
                  aom_error *error);

#endif
