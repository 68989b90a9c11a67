/* What was measured, as JSON. Every other form of output is drawn from this one. */
#ifndef BENCH_REPORT_H
#define BENCH_REPORT_H

#include "bench/contest.h"
#include "bench/figures.h"

/* NULL if there is no memory. The caller gives it to json_decref. */
json_t *bench_report(const bench_contest *contest);
/* Adds another size's report to the first, whose settings then hold only what they share. */
void bench_report_extend(json_t *report, const json_t *another);

typedef struct bench_observation {
    json_t *status; /* the loop's */
    bench_latencies latencies;
    size_t unseen;
    double rate;
} bench_observation;

/* The same form for a loop that was only watched. */
json_t *bench_report_observation(const bench_observation *seen);

#endif
