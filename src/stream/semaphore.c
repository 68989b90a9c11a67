#include "stream/semaphore.h"

#include <linux/futex.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"
#include "stream/format.h"

/* glibc's sem_t: a 32-bit value, a 32-bit count of sleepers, and a word that goes into the futex
 * operation unchecked. */
enum {
    SLEEPERS_AT = 4,
    SHARING_AT = 8,
    PROCESS_SHARED = 128
};

/* A poster that never pauses must not hold a drain for ever. */
enum {
    MAX_DRAINED = 1 << 16
};

#define POLL_INTERVAL (2 * AOM_MS)

aom_semaphore aom_semaphore_at(unsigned char *bytes)
{
    uint32_t sharing;
    memcpy(&sharing, bytes + SHARING_AT, sizeof sharing);
    if ((uintptr_t)bytes % _Alignof(sem_t) == 0 && sharing == PROCESS_SHARED)
        return (aom_semaphore){.posix = (sem_t *)bytes};
    return (aom_semaphore){.bytes = bytes};
}

/* A capped value fits in its lowest byte, and one byte is atomic at any address. */
static bool step_low_byte(unsigned char *bytes, int step)
{
    unsigned char value = __atomic_load_n(bytes, __ATOMIC_RELAXED);
    while (step > 0 ? value < MILK_SEMAPHORE_CAP : value > 0)
        if (__atomic_compare_exchange_n(bytes, &value, (unsigned char)(value + step), true,
                                        __ATOMIC_SEQ_CST, __ATOMIC_RELAXED))
            return true;
    return false;
}

/* milk's readers do sleep on a misaligned semaphore where the kernel lets them. */
static void wake_sleeper(unsigned char *bytes)
{
    if ((uintptr_t)bytes % sizeof(uint32_t) == 0 &&
        __atomic_load_n((uint32_t *)(bytes + SLEEPERS_AT), __ATOMIC_SEQ_CST) != 0)
        syscall(SYS_futex, bytes, FUTEX_WAKE, 1, NULL, NULL, 0);
}

int aom_semaphore_value(const aom_semaphore *semaphore)
{
    int value = -1;
    if (semaphore->posix)
        sem_getvalue(semaphore->posix, &value);
    else if (semaphore->bytes)
        value = __atomic_load_n(semaphore->bytes, __ATOMIC_RELAXED);
    return value;
}

bool aom_semaphore_post(const aom_semaphore *semaphore)
{
    if (semaphore->posix)
        return aom_semaphore_value(semaphore) < MILK_SEMAPHORE_CAP &&
               sem_post(semaphore->posix) == 0;
    if (!semaphore->bytes || !step_low_byte(semaphore->bytes, 1))
        return false;
    wake_sleeper(semaphore->bytes);
    return true;
}

bool aom_semaphore_try(const aom_semaphore *semaphore)
{
    if (semaphore->posix)
        return sem_trywait(semaphore->posix) == 0;
    return semaphore->bytes && step_low_byte(semaphore->bytes, -1);
}

unsigned aom_semaphore_drain(const aom_semaphore *semaphore)
{
    unsigned posts = 0;
    while (posts < MAX_DRAINED && aom_semaphore_try(semaphore))
        posts++;
    return posts;
}

bool aom_semaphore_sleep(const aom_semaphore *semaphore, int64_t deadline)
{
    if (semaphore->posix) {
        struct timespec until = aom_timespec(deadline);
        return sem_clockwait(semaphore->posix, CLOCK_MONOTONIC, &until) == 0;
    }
    struct timespec until = aom_timespec(aom_earlier(deadline, aom_now() + POLL_INTERVAL));
    clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL);
    return aom_semaphore_try(semaphore);
}
