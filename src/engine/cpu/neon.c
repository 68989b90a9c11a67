#include "engine/cpu/kernel.h"

#if defined(__aarch64__)
#include <arm_neon.h>

typedef float32x4_t vector;

static inline vector multiply_add(vector a, vector b, vector sum)
{
    return vfmaq_f32(sum, a, b);
}

/* In every Armv8 processor, and exact for subnormal halves even while floats are flushed. */
static inline vector load_halves(const uint16_t *from)
{
    return vcvt_f32_f16(vreinterpret_f16_u16(vld1_u16(from)));
}

static inline void add_lanes(const vector total[AOM_KERNEL_ROWS], float *y)
{
#pragma GCC unroll 2
    for (int r = 0; r < AOM_KERNEL_ROWS; r += 4)
        vst1q_f32(y + r, vpaddq_f32(vpaddq_f32(total[r], total[r + 1]),
                                    vpaddq_f32(total[r + 2], total[r + 3])));
}

#define KERNELS aom_kernels_neon
#include "engine/cpu/kernel_body.h"
#endif
