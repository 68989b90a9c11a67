/* Adding up the lanes of eight vectors at once. */
#ifndef AOM_ENGINE_CPU_AVX_LANES_H
#define AOM_ENGINE_CPU_AVX_LANES_H

#include <immintrin.h>

/* Every row's lanes are added in the same order, so its place among the eight does not matter. */
static inline void aom_avx_add_lanes(const __m256 v[8], float y[8])
{
    __m256 low = _mm256_hadd_ps(_mm256_hadd_ps(v[0], v[1]), _mm256_hadd_ps(v[2], v[3]));
    __m256 high = _mm256_hadd_ps(_mm256_hadd_ps(v[4], v[5]), _mm256_hadd_ps(v[6], v[7]));
    _mm256_storeu_ps(y, _mm256_permute2f128_ps(low, high, 0x20) +
                            _mm256_permute2f128_ps(low, high, 0x31));
}

#endif
