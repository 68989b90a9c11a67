/* Exact percentiles of durations. */
#ifndef RIG_LATENCY_H
#define RIG_LATENCY_H

#include <stddef.h>
#include <stdint.h>

/* Microseconds. Each is one of the samples: the smallest that so large a share does not exceed. */
typedef struct rig_latency {
    double min, p50, p99, p999, max;
} rig_latency;

void rig_sort_durations(int64_t *samples, size_t count);
/* Microseconds. `unanswered` more count as slower than all these, and infinite. */
double rig_percentile(const int64_t *sorted, size_t count, size_t unanswered, size_t per_mille);
/* Sorts the samples, which are nanoseconds. All zeros if there are none. */
rig_latency rig_latency_of(int64_t *samples, size_t count);

#endif
