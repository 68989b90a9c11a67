#include "base/histogram.h"

#include <math.h>

#include "base/clock.h"

enum {
    BITS = AOM_HISTOGRAM_BITS,
    STEPS = 1 << BITS,
    LAST = AOM_HISTOGRAM_BUCKETS - 1,
};

static int bucket_of(int64_t ns)
{
    if (ns < STEPS)
        return ns < 0 ? 0 : (int)ns;
    int shift = 63 - __builtin_clzll((uint64_t)ns) - BITS;
    int bucket = shift * STEPS + (int)(ns >> shift);
    return bucket < LAST ? bucket : LAST;
}

static int64_t top_of(int bucket)
{
    if (bucket < STEPS)
        return bucket;
    if (bucket == LAST)
        return AOM_NEVER;
    return ((int64_t)(STEPS + bucket % STEPS + 1) << (bucket / STEPS - 1)) - 1;
}

void aom_histogram_add(aom_histogram *histogram, int64_t ns)
{
    if (ns > atomic_load_explicit(&histogram->max, memory_order_relaxed))
        atomic_store_explicit(&histogram->max, ns, memory_order_relaxed);
    aom_count(&histogram->sum, ns > 0 ? (uint64_t)ns : 0);
    aom_count(&histogram->bucket[bucket_of(ns)], 1);
}

int64_t aom_histogram_quantile(const aom_histogram *histogram, double fraction)
{
    uint64_t total = 0;
    for (int i = 0; i <= LAST; i++)
        total += histogram->bucket[i];
    uint64_t rank = (uint64_t)fmax(1, ceil(fraction * (double)total));
    uint64_t seen = 0;
    for (int i = 0; i <= LAST; i++) {
        seen += histogram->bucket[i];
        if (seen >= rank)
            return aom_earlier(top_of(i), histogram->max);
    }
    return 0;
}

bool aom_histogram_coarse(const aom_histogram *histogram, int index, int64_t *bound,
                          uint64_t *count)
{
    int first = index * (STEPS / 4), end = first + STEPS / 4;
    if (end > LAST + 1)
        return false;
    *bound = end > LAST ? histogram->max : top_of(end - 1) + 1;
    *count = 0;
    for (int i = first; i < end; i++)
        *count += histogram->bucket[i];
    return true;
}
