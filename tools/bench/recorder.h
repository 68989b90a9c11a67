/* A recording of every frame of a loop, which a thread reads and throws away. */
#ifndef BENCH_RECORDER_H
#define BENCH_RECORDER_H

#include "bench/placement.h"

typedef struct bench_recorder bench_recorder;

typedef struct bench_recorded {
    size_t frames, lost;
} bench_recorded;

/* Returns once the daemon is recording. The thread keeps to the spare cores. */
int bench_recorder_start(const char *socket, const char *loop, const bench_placement *placement,
                         bench_recorder **recorder, aom_error *error);
/* Fails if the recording had ended before. Accepts NULL. */
int bench_recorder_stop(bench_recorder *recorder, bench_recorded *recorded, aom_error *error);

#endif
