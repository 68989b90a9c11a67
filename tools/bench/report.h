/* A finished contest as JSON. Every other form of output is drawn from this one. */
#ifndef BENCH_REPORT_H
#define BENCH_REPORT_H

#include "bench/contest.h"

/* NULL if there is no memory. The caller gives it to json_decref. */
json_t *bench_report(const bench_contest *contest);

#endif
