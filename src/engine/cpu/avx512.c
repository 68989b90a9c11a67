#include "engine/cpu/kernel.h"

#if defined(__x86_64__)
#include "engine/cpu/avx_lanes.h"

typedef __m512 vector;

static inline void add_lanes(const vector total[AOM_KERNEL_ROWS], float *y)
{
    __m256 folded[AOM_KERNEL_ROWS];
#pragma GCC unroll 8
    for (int r = 0; r < AOM_KERNEL_ROWS; r++) {
        __m512d both = _mm512_castps_pd(total[r]);
        folded[r] = _mm256_castpd_ps(_mm512_extractf64x4_pd(both, 0)) +
                    _mm256_castpd_ps(_mm512_extractf64x4_pd(both, 1));
    }
    aom_avx_add_lanes(folded, y);
}

static inline vector load_halves(const uint16_t *from)
{
    return _mm512_cvtph_ps(_mm256_load_si256((const __m256i *)from));
}

#define multiply_add _mm512_fmadd_ps
#define KERNELS aom_kernels_avx512
#include "engine/cpu/kernel_body.h"
#endif
