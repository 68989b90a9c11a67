/* Which thread runs where, and how it waits. The same for every contender. */
#ifndef BENCH_PLACEMENT_H
#define BENCH_PLACEMENT_H

#include <sched.h>

#include "bench/options.h"

typedef struct bench_placement {
    int cores[2 * AOM_MAX_PARTITIONS + 1]; /* the partitions', the bench's, and other ranks' */
    size_t pinned;                         /* how many of those hold */
    bool bench_pinned;                     /* and therefore spinning */
    cpu_set_t spare;    /* for work that is not timed: the other cores or, if there are none, all */
    bool crowded;       /* such work shares cores with timed threads */
    bench_wait wait;    /* the daemon's; never auto */
    const char *caveat; /* for the reader of the figures, or NULL */
} bench_placement;

int bench_place(const bench_options *options, bench_placement *placement, aom_error *error);

#endif
