/* What a daemon takes once frames have stopped. */
#ifndef BENCH_REST_H
#define BENCH_REST_H

#include <sys/types.h>

#include "base/error.h"

typedef struct bench_rest {
    double memory_mb;   /* resident, libraries and streams included */
    double cpu_percent; /* of one core, all threads together */
    double gpu_percent; /* of the time that any kernel ran on the card; NaN if not known */
} bench_rest;

int bench_host_memory(pid_t daemon, double *megabytes, aom_error *error);
int bench_peak_memory(pid_t daemon, double *megabytes, aom_error *error);
/* Takes a few seconds. `device` is AOM_HOST or the GPU to watch. */
int bench_rest_measure(pid_t daemon, int device, bench_rest *rest, aom_error *error);

#endif
