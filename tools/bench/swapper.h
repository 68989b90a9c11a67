/* A thread that loads two matrices in turn, and notes the daemon's memory between loads. */
#ifndef BENCH_SWAPPER_H
#define BENCH_SWAPPER_H

#include <pthread.h>
#include <stdatomic.h>

#include <aomatmul/control.h>

#include "bench/contender.h"

/* The caller sets the first four fields and zeroes the rest. */
typedef struct bench_swapper {
    bench_contender *contender; /* the thread writes the count and the memory of its `swaps` */
    const bench_options *options;
    const bench_placement *placement;
    const bench_workload *workloads; /* for generations 1, 3, ... and 2, 4, ... */
    aom_control *control;
    aom_array matrix[2];
    pthread_t thread;
    bool started;
    atomic_bool cancelled, ended;
    aom_error error;
} bench_swapper;

/* All that is slow. Finish it even after a failure. */
int bench_swapper_prepare(bench_swapper *swapper, aom_error *error);
int bench_swapper_start(bench_swapper *swapper, aom_error *error);
/* Waits for the load in hand, and fails if any did. */
int bench_swapper_finish(bench_swapper *swapper, aom_error *error);

#endif
