/* What became of one contender's timed frames. */
#ifndef BENCH_TALLY_H
#define BENCH_TALLY_H

#include <stdbool.h>

#include "bench/workload.h"
#include "rig/latency.h"

/* All zeros may be freed. */
typedef struct bench_tally {
    size_t sent, answered;
    size_t late;      /* answered, but after more than a period */
    int64_t elapsed;  /* over which they were sent */
    int64_t *samples; /* one for each answer; sorted by bench_tally_conclude */
    float *commands;  /* one for each check */
    bool kept[BENCH_MOST_CHECKED];
    size_t next_check;
    /* Set by bench_tally_conclude. */
    double median; /* microseconds; infinite if most frames were missed */
    double error;
    size_t checked;
} bench_tally;

int bench_tally_create(bench_tally *tally, const bench_workload *workload, aom_error *error);
void bench_tally_free(bench_tally *tally);

/* Frames come in order. Neither of these two allocates or faults in a page. */
void bench_tally_add(bench_tally *tally, int64_t latency);
/* Where this frame's command must be put to be checked; NULL if it is not one of those. */
float *bench_tally_keep(bench_tally *tally, const bench_workload *workload, size_t frame);
/* Without `truths`, nothing is checked. */
void bench_tally_conclude(bench_tally *tally, const bench_workload *workload, const double *truths);

static inline double bench_tally_rate(const bench_tally *tally)
{
    return tally->elapsed > 0 ? 1e9 * (double)tally->sent / (double)tally->elapsed : 0;
}

#endif
