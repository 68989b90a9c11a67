/* What jobs ask of an aom_compute. */
#ifndef AOM_RECON_COMPUTE_H
#define AOM_RECON_COMPUTE_H

#include <aomatmul/compute.h>

#include "base/error.h"
#include "recon/gpus.h"
#include "recon/party/party.h"
#include "recon/team.h"

/* NULL unless it is attached to two ranks or more. */
aom_party *aom_compute_party(const aom_compute *compute);
/* At least 1, also where only GPUs were named: the host always has some work. */
int aom_compute_threads(const aom_compute *compute);
/* Whether "cpu" is among the devices. */
bool aom_compute_has_cpu(const aom_compute *compute);
int aom_compute_gpus(const aom_compute *compute);
/* CUDA's number for the index-th of them. One may be named twice. */
int aom_compute_gpu(const aom_compute *compute, int index);
/* That GPU's workspace, which is made at the first call and lasts as long as the compute. */
int aom_compute_workspace(aom_compute *compute, int index, aom_workspace **workspace,
                          aom_error *error);
/* An export of the CUDA module, which is loaded if any GPU is named. */
int aom_compute_symbol(const aom_compute *compute, const char *name, const void **symbol,
                       aom_error *error);

/* For the job's own thread, a few times a second or more. ECANCELED if the caller wants it ended,
 * or another rank has failed. `stage` is a constant in lower case, such as "integrating". */
int aom_compute_report(aom_compute *compute, const char *stage, size_t done, size_t total,
                       aom_error *error);

/* ENOMEM, with both figures, unless so many more bytes are to be had: on the host, and on the first
 * GPU. Call it before the work starts. Doubles, so that no product of sizes overflows. */
int aom_compute_require(const aom_compute *compute, double host_bytes, double gpu_bytes,
                        aom_error *error);
/* The same for a job that works in the workspaces, and so has what they hold already. */
int aom_compute_require_reusing(const aom_compute *compute, double host_bytes, double gpu_bytes,
                                aom_error *error);

/* Runs task(context, index, thread) for every index under `count`, on up to aom_compute_threads
 * threads, and returns when all are done. Thread 0 is the caller's. */
void aom_compute_each(const aom_compute *compute, size_t count,
                      void (*task)(void *context, size_t index, int thread), void *context);
/* A team of so many, which sleeps between jobs and lasts until another size is asked for. NULL if
 * there is no memory. */
aom_team *aom_compute_team(aom_compute *compute, size_t threads);

#endif
