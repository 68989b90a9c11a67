/* What a report says of a set of latencies. */
#ifndef BENCH_FIGURES_H
#define BENCH_FIGURES_H

#include <jansson.h>
#include <stdint.h>

/* A frame with no answer ranks as slower than any with one. A percentile that falls on such a frame
 * is given as the slowest answer, and named in "lower_bounds". */
typedef struct bench_latencies {
    const int64_t *sorted; /* nanoseconds, one for each answer */
    size_t answered, missed;
} bench_latencies;

/* Adds the counts, the percentiles and the "tail" to a result. */
void bench_figures_add(json_t *result, const bench_latencies *latencies);

#endif
