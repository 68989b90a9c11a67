/* Waiting follows glibc's protocol without its functions, which abort the process if the file is
 * truncated under a sleeper. */
#include "stream/semaphore.h"

#include <linux/futex.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"
#include "stream/format.h"

/* glibc's sem_t: a 32-bit value, a 32-bit count of sleepers, and a word that goes into the futex
 * operation. The first two change as one. */
enum {
    SLEEPERS_AT = 4,
    PROCESS_SHARED = 128
};

/* A poster that never pauses must not hold a drain for ever. */
enum {
    MAX_DRAINED = 1 << 16
};

#define ONE_SLEEPER (UINT64_C(1) << 32)
#define POLL_INTERVAL (2 * AOM_MS)

static bool is_marked_shared(const void *semaphore)
{
    uint32_t sharing;
    memcpy(&sharing, (const char *)semaphore + MILK_SEMAPHORE_MARK, sizeof sharing);
    return sharing == PROCESS_SHARED;
}

aom_semaphore aom_semaphore_at(unsigned char *bytes)
{
    if ((uintptr_t)bytes % _Alignof(sem_t) == 0 && is_marked_shared(bytes))
        return (aom_semaphore){.posix = (sem_t *)bytes};
    return (aom_semaphore){.bytes = bytes};
}

static uint64_t *word_of(const aom_semaphore *semaphore)
{
    return (uint64_t *)semaphore->posix;
}

static bool take_one(uint64_t *word)
{
    uint64_t seen = __atomic_load_n(word, __ATOMIC_RELAXED);
    while ((uint32_t)seen > 0)
        if (__atomic_compare_exchange_n(word, &seen, seen - 1, true, __ATOMIC_SEQ_CST,
                                        __ATOMIC_RELAXED))
            return true;
    return false;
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
    if (semaphore->posix)
        return (int)(__atomic_load_n(word_of(semaphore), __ATOMIC_RELAXED) & INT32_MAX);
    return semaphore->bytes ? __atomic_load_n(semaphore->bytes, __ATOMIC_RELAXED) : -1;
}

bool aom_semaphore_post(const aom_semaphore *semaphore)
{
    /* The mark is read again, since glibc aborts on one that has been overwritten. */
    if (semaphore->posix)
        return aom_semaphore_value(semaphore) < MILK_SEMAPHORE_CAP &&
               is_marked_shared(semaphore->posix) && sem_post(semaphore->posix) == 0;
    if (!semaphore->bytes || !step_low_byte(semaphore->bytes, 1))
        return false;
    wake_sleeper(semaphore->bytes);
    return true;
}

bool aom_semaphore_try(const aom_semaphore *semaphore)
{
    if (semaphore->posix)
        return take_one(word_of(semaphore));
    return semaphore->bytes && step_low_byte(semaphore->bytes, -1);
}

unsigned aom_semaphore_drain(const aom_semaphore *semaphore)
{
    unsigned posts = 0;
    while (posts < MAX_DRAINED && aom_semaphore_try(semaphore))
        posts++;
    return posts;
}

void aom_semaphore_sleep(const aom_semaphore *semaphore, int64_t deadline)
{
    if (!semaphore->posix) {
        aom_sleep(aom_earlier(deadline - aom_now(), POLL_INTERVAL));
        return;
    }
    struct timespec until = aom_timespec(deadline);
    if ((uint32_t)__atomic_fetch_add(word_of(semaphore), ONE_SLEEPER, __ATOMIC_SEQ_CST) == 0)
        syscall(SYS_futex, word_of(semaphore), FUTEX_WAIT_BITSET, 0, &until, NULL,
                FUTEX_BITSET_MATCH_ANY);
}

void aom_semaphore_rise(const aom_semaphore *semaphore)
{
    if (!semaphore->posix)
        return;
    uint64_t *word = word_of(semaphore), seen = __atomic_load_n(word, __ATOMIC_RELAXED);
    /* Not below zero, which a semaphore that was initialised meanwhile would be taken to. */
    while (seen >= ONE_SLEEPER &&
           !__atomic_compare_exchange_n(word, &seen, seen - ONE_SLEEPER, true, __ATOMIC_RELAXED,
                                        __ATOMIC_RELAXED))
        continue;
}
