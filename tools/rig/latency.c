#include "rig/latency.h"

#include <stdlib.h>

#include "base/clock.h"

static int ascending(const void *left, const void *right)
{
    int64_t a = *(const int64_t *)left, b = *(const int64_t *)right;
    return (a > b) - (a < b);
}

static double percentile(const int64_t *sorted, size_t count, size_t per_mille)
{
    size_t rank = (count * per_mille + 999) / 1000;
    return (double)sorted[rank > 0 ? rank - 1 : 0] / AOM_US;
}

rig_latency rig_latency_of(int64_t *samples, size_t count)
{
    if (count == 0)
        return (rig_latency){0};
    qsort(samples, count, sizeof *samples, ascending);
    return (rig_latency){.min = percentile(samples, count, 0),
                         .p50 = percentile(samples, count, 500),
                         .p99 = percentile(samples, count, 990),
                         .p999 = percentile(samples, count, 999),
                         .max = percentile(samples, count, 1000)};
}
