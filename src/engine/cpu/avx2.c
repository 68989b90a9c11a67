#include "engine/cpu/kernel.h"

#if defined(__x86_64__)
#include "engine/cpu/avx_lanes.h"

typedef __m256 vector;

#define multiply_add _mm256_fmadd_ps
#define add_lanes aom_avx_add_lanes
#define KERNEL aom_kernel_avx2
#include "engine/cpu/kernel_body.h"
#endif
