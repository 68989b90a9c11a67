/* A turn whose frames go into the contender's tally. */
#ifndef BENCH_TIMING_H
#define BENCH_TIMING_H

#include "bench/turn.h"

/* Straight after the warm-up: times the contender's next frames, until it has had `total`. */
int bench_time_turn(bench_turn *turn, size_t total, aom_error *error);

#endif
