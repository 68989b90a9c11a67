/* The most memory that some work adds, sampled every millisecond. For benchmarks. */
#ifndef TESTS_SUPPORT_PEAK_H
#define TESTS_SUPPORT_PEAK_H

#include <pthread.h>
#include <stdatomic.h>

#include "recon/gpus.h"

#include <aomatmul/compute.h>

typedef struct peak {
    double host, gpu; /* bytes, once it has stopped */
    double host_before, gpu_before;
    const aom_gpus_table *cuda;
    int card;
    atomic_bool stopping;
    pthread_t thread;
} peak;

/* Watches the first GPU of `compute` too. That slows the work, so time another run. */
int peak_start(peak *self, const aom_compute *compute, aom_error *error);
void peak_stop(peak *self);

#endif
