/* Sending frames to one contender: the only code that runs while the clock does. */
#ifndef BENCH_TURN_H
#define BENCH_TURN_H

#include "bench/contender.h"

/* The caller sets the first five fields and zeroes the rest. */
typedef struct bench_turn {
    bench_contender *contender;
    const bench_workload *workload;
    int64_t period; /* 0 for no pacing */
    float *pixels, *command;
    int64_t due;      /* when the next frame goes */
    int64_t quickest; /* answer during the warm-up */
    int unanswered;   /* frames in a row */
} bench_turn;

/* Wakes the daemon, fills its caches and lets clocks rise, with frames that are not counted. */
int bench_turn_warm_up(bench_turn *turn, aom_error *error);
/* Sends `pixels` when they are due. *latency is negative if they get no `command`. */
int bench_turn_exchange(bench_turn *turn, int64_t *latency, aom_error *error);
/* Straight after the warm-up: times the contender's next frames, until it has had `total`. */
int bench_turn_time(bench_turn *turn, size_t total, aom_error *error);

#endif
