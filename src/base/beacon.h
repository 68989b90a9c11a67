/* A number that one thread changes and others wait on: spinning first, then asleep. */
#ifndef AOM_BASE_BEACON_H
#define AOM_BASE_BEACON_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/* Two lines, because processors fetch them in pairs. */
#define AOM_CACHE_LINE 128

typedef struct aom_beacon {
    _Atomic uint32_t value;
    _Atomic uint32_t sleepers;
} aom_beacon;

/* Whoever sees the value also sees what the setter wrote before it. */
static inline uint32_t aom_beacon_get(const aom_beacon *beacon)
{
    return atomic_load_explicit(&beacon->value, memory_order_acquire);
}

/* Makes a system call only if someone is asleep. */
void aom_beacon_set(aom_beacon *beacon, uint32_t value);
/* Waits until the value is not `seen`. False if the deadline came first. */
bool aom_beacon_wait(aom_beacon *beacon, uint32_t seen, int64_t spin, int64_t deadline);

#endif
