/* Durations in fixed memory. One thread adds; any thread may read meanwhile. */
#ifndef AOM_BASE_HISTOGRAM_H
#define AOM_BASE_HISTOGRAM_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/* 128 buckets to an octave, up to 2^40 ns (18 minutes). */
enum {
    AOM_HISTOGRAM_BITS = 7,
    AOM_HISTOGRAM_BUCKETS = (40 - AOM_HISTOGRAM_BITS + 1) << AOM_HISTOGRAM_BITS,
};

/* All zeros is empty. */
typedef struct aom_histogram {
    _Atomic int64_t max;
    _Atomic uint64_t sum;
    _Atomic uint64_t bucket[AOM_HISTOGRAM_BUCKETS];
} aom_histogram;

void aom_histogram_add(aom_histogram *histogram, int64_t ns);
/* Never below the true quantile and less than 1 % above it. Exact for 1; 0 when empty. */
int64_t aom_histogram_quantile(const aom_histogram *histogram, double fraction);

/* The durations in coarse bucket `index`, of which there are four to an octave, and its bound.
 * False past the last. */
bool aom_histogram_coarse(const aom_histogram *histogram, int index, int64_t *bound,
                          uint64_t *count);

/* For a counter with a single writer, which needs no locked instruction. Whoever sees the count
 * also sees the gauges that were set before it. */
static inline void aom_count(_Atomic uint64_t *counter, uint64_t more)
{
    uint64_t old = atomic_load_explicit(counter, memory_order_relaxed);
    atomic_store_explicit(counter, old + more, memory_order_release);
}

#endif
