#include "base/beacon.h"

#include <limits.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"

/* `value` and `sleepers` are changed with sequential consistency, so either the setter sees the
 * sleeper or the kernel sees the new value and does not let it sleep. */

void aom_beacon_set(aom_beacon *beacon, uint32_t value)
{
    atomic_store(&beacon->value, value);
    if (atomic_load(&beacon->sleepers) != 0)
        syscall(SYS_futex, &beacon->value, FUTEX_WAKE_PRIVATE, INT_MAX, NULL, NULL, 0);
}

bool aom_beacon_wait(aom_beacon *beacon, uint32_t seen, int64_t spin, int64_t deadline)
{
    int64_t spin_until = aom_later(aom_now(), spin);
    while (aom_beacon_get(beacon) == seen) {
        int64_t now = aom_now();
        if (now >= deadline)
            return false;
        if (now < spin_until) {
            aom_relax();
            continue;
        }
        struct timespec until = aom_timespec(deadline);
        atomic_fetch_add(&beacon->sleepers, 1);
        syscall(SYS_futex, &beacon->value, FUTEX_WAIT_BITSET_PRIVATE, seen,
                deadline == AOM_NEVER ? NULL : &until, NULL, FUTEX_BITSET_MATCH_ANY);
        atomic_fetch_sub(&beacon->sleepers, 1);
    }
    return true;
}
