/* On x86 a subnormal operand or result can cost a hundred cycles, and real matrices have tails of
 * them. While multiplying, values under 1.2e-38 therefore count as zero, and on Arm too, so
 * that both give the same answers. */
#ifndef AOM_ENGINE_CPU_SUBNORMALS_H
#define AOM_ENGINE_CPU_SUBNORMALS_H

#if defined(__x86_64__)
#include <pmmintrin.h>

static inline unsigned aom_subnormals_flush(void)
{
    unsigned before = _mm_getcsr();
    _mm_setcsr(before | _MM_FLUSH_ZERO_ON | _MM_DENORMALS_ZERO_ON);
    return before;
}

static inline void aom_subnormals_restore(unsigned before)
{
    _mm_setcsr(before);
}
#elif defined(__aarch64__)
#include <stdint.h>

/* FPCR.FZ, which covers operands and results. */
#define AOM_FLUSH_TO_ZERO (1U << 24)

/* The clobber keeps the arithmetic, which loads and stores, on its side of the change. */
static inline void aom_subnormals_restore(unsigned before)
{
    __asm__ volatile("msr fpcr, %0" ::"r"((uint64_t)before) : "memory");
}

static inline unsigned aom_subnormals_flush(void)
{
    uint64_t before;
    __asm__ volatile("mrs %0, fpcr" : "=r"(before));
    aom_subnormals_restore((unsigned)before | AOM_FLUSH_TO_ZERO);
    return (unsigned)before;
}
#else
static inline unsigned aom_subnormals_flush(void)
{
    return 0;
}

static inline void aom_subnormals_restore(unsigned before)
{
    (void)before;
}
#endif

#endif
