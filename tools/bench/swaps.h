/* Timing and checking frames while the matrix is replaced over and over. */
#ifndef BENCH_SWAPS_H
#define BENCH_SWAPS_H

#include "bench/placement.h"

typedef struct bench_memory {
    double host_mb; /* the daemon's, resident */
    double gpu_mb;  /* used on the card, by anyone; NaN if not known */
} bench_memory;

typedef struct bench_swaps {
    size_t count;
    size_t sent, answered, late;
    int64_t elapsed;
    int64_t *samples; /* sorted, one for each answer; for free() */
    double error;     /* the worst of all whose generation was seen */
    bench_memory early, last;
} bench_swaps;

struct bench_turn;

/* Fills the `swaps` of the turn's contender, whose streams are in `directory`. */
int bench_swaps_play(struct bench_turn *turn, const bench_options *options,
                     const bench_placement *placement, const char *directory, aom_error *error);

#endif
