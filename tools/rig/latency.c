#include "rig/latency.h"

#include <math.h>
#include <stdlib.h>

#include "base/clock.h"

static int ascending(const void *left, const void *right)
{
    int64_t a = *(const int64_t *)left, b = *(const int64_t *)right;
    return (a > b) - (a < b);
}

void rig_sort_durations(int64_t *samples, size_t count)
{
    if (count > 0)
        qsort(samples, count, sizeof *samples, ascending);
}

double rig_percentile(const int64_t *sorted, size_t count, size_t unanswered, size_t per_mille)
{
    size_t rank = ((count + unanswered) * per_mille + 999) / 1000;
    size_t index = rank > 0 ? rank - 1 : 0;
    return index < count ? (double)sorted[index] / AOM_US : INFINITY;
}

rig_latency rig_latency_of(int64_t *samples, size_t count)
{
    if (count == 0)
        return (rig_latency){0};
    rig_sort_durations(samples, count);
    return (rig_latency){.min = rig_percentile(samples, count, 0, 0),
                         .p50 = rig_percentile(samples, count, 0, 500),
                         .p99 = rig_percentile(samples, count, 0, 990),
                         .p999 = rig_percentile(samples, count, 0, 999),
                         .max = rig_percentile(samples, count, 0, 1000)};
}
