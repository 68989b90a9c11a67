/* Where offline work runs, and how it reports progress. */
#ifndef AOMATMUL_COMPUTE_H
#define AOMATMUL_COMPUTE_H

#include <stdbool.h>
#include <stddef.h>

#include "control.h"
#include "error.h"

/* All may be left zero. */
typedef struct aom_compute_options {
    /* A list with commas, of "cpu" (the default), "cuda:N", "cuda" (every GPU) and "all" (the CPU
     * and every GPU that there is). Integrals are shared among all of them. Algebra runs on the
     * first GPU, or on the CPU if none is named. */
    const char *devices;
    int threads;   /* default: one for each core that the process may use */
    size_t memory; /* bytes of host memory that one job may take; default: what is available */
    /* Called on the thread that asked for the work. Returning false ends it with ECANCELED. */
    bool (*progress)(void *context, const char *stage, aom_progress progress);
    void *context;
} aom_compute_options;

/* Serves one job at a time. Jobs set OpenBLAS's number of threads, which is process-wide. It
 * keeps sleeping threads and GPU memory from one job for the next, until it is destroyed. */
typedef struct aom_compute aom_compute;

/* `options` may be NULL. A device that is absent is an error, and is never replaced by another. */
AOM_API int aom_compute_create(const aom_compute_options *options, aom_compute **compute,
                               aom_error *error);
/* Accepts NULL. */
AOM_API void aom_compute_destroy(aom_compute *compute);

#endif
