#include "engine/cpu/kernel.h"

#if defined(__x86_64__)
#include "engine/cpu/avx_lanes.h"

typedef __m256 vector;

static inline vector load_halves(const uint16_t *from)
{
    return _mm256_cvtph_ps(_mm_load_si128((const __m128i *)from));
}

#define multiply_add _mm256_fmadd_ps
#define add_lanes aom_avx_add_lanes
#define KERNELS aom_kernels_avx2
#include "engine/cpu/kernel_body.h"
#endif
