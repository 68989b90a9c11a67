/* How a set of parameters reaches the frame's thread, which never waits for it.
 *
 * That thread announces the set it is about to use and then looks again; whoever replaces a set
 * then looks at the announcement. Both use sequential consistency, so one of them sees the other.
 */
#ifndef AOM_LOOP_HANDOVER_H
#define AOM_LOOP_HANDOVER_H

#include "base/beacon.h"
#include "base/clock.h"
#include "loop/parameters.h"

typedef struct aom_handover {
    _Alignas(AOM_CACHE_LINE) aom_parameters *_Atomic current;
    _Alignas(AOM_CACHE_LINE) const aom_parameters *_Atomic in_use;
} aom_handover;

static inline const aom_parameters *aom_handover_take(aom_handover *handover)
{
    for (;;) {
        const aom_parameters *set = atomic_load(&handover->current);
        atomic_store(&handover->in_use, set);
        if (atomic_load(&handover->current) == set)
            return set;
    }
}

static inline void aom_handover_release(aom_handover *handover)
{
    atomic_store_explicit(&handover->in_use, NULL, memory_order_release);
}

/* Returns once no frame uses a set that is no longer current. */
static inline void aom_handover_outwait(aom_handover *handover, const aom_parameters *old)
{
    while (old && atomic_load(&handover->in_use) == old)
        aom_sleep(100 * AOM_US);
}

#endif
