/* One run of the bench: every contender, on one size. */
#ifndef BENCH_CONTEST_H
#define BENCH_CONTEST_H

#include "bench/contender.h"

enum {
    BENCH_MOST_CONTENDERS = 7
};

typedef struct bench_contest {
    bench_options options;
    bench_placement placement;
    bench_workload workload;
    const char *preset; /* NULL for a size given in numbers */
    double rate;        /* the options', or a lower one that every contender can keep */
    size_t rounds;
    bench_contender contenders[BENCH_MOST_CONTENDERS];
    size_t count;
    const bench_contender *baseline; /* in its faster layout; NULL if there is none */
    const bench_contender *milk;     /* likewise */
} bench_contest;

/* Leaves no process or file behind, and the calling thread's cores as they were. Destroy the
 * contest even after a failure. */
int bench_contest_run(bench_contest *contest, const bench_options *options, const bench_size *size,
                      aom_error *error);
/* Fails if a contender's commands were wrong. */
int bench_contest_judge(const bench_contest *contest, aom_error *error);
void bench_contest_destroy(bench_contest *contest);

/* A baseline in the layout that lost is measured and judged, but is not a result. */
static inline bool bench_is_result(const bench_contest *contest, const bench_contender *contender)
{
    return !contender->baseline || contender == contest->baseline || contender == contest->milk;
}

#endif
