/* Time, as int64 nanoseconds of CLOCK_MONOTONIC. */
#ifndef AOM_BASE_CLOCK_H
#define AOM_BASE_CLOCK_H

#include <stdint.h>
#include <time.h>

#define AOM_US INT64_C(1000)
#define AOM_MS INT64_C(1000000)
#define AOM_SECOND INT64_C(1000000000)
#define AOM_NEVER INT64_MAX

static inline int64_t aom_clock_read(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * AOM_SECOND + now.tv_nsec;
}

static inline int64_t aom_now(void)
{
    return aom_clock_read(CLOCK_MONOTONIC);
}

/* `duration` after `start`, saturating at AOM_NEVER. */
static inline int64_t aom_later(int64_t start, int64_t duration)
{
    return duration > AOM_NEVER - start ? AOM_NEVER : start + duration;
}

static inline int64_t aom_earlier(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline struct timespec aom_timespec(int64_t ns)
{
    return (struct timespec){.tv_sec = ns / AOM_SECOND, .tv_nsec = ns % AOM_SECOND};
}

/* A signal may cut it short. */
static inline void aom_sleep(int64_t duration)
{
    struct timespec span = aom_timespec(duration);
    nanosleep(&span, NULL);
}

/* The body of a spin. */
static inline void aom_relax(void)
{
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("yield");
#endif
}

#endif
