#include <string.h>

#include "engine/cpu/kernel.h"

/* The compiler maps this to whatever the target has, down to scalars. */
typedef float vector __attribute__((vector_size(16)));

static inline vector multiply_add(vector a, vector b, vector sum)
{
    return a * b + sum;
}

/* Exact for finite values. A subnormal is given a leading one, which is then subtracted. */
static inline vector load_halves(const uint16_t *from)
{
    typedef uint16_t halves __attribute__((vector_size(8)));
    typedef uint32_t words __attribute__((vector_size(16)));
    halves stored;
    memcpy(&stored, from, sizeof stored);
    words bits = __builtin_convertvector(stored, words);
    words small = (words)((bits & 0x7c00) == 0);
    words normal = ((bits & 0x7fff) << 13) + (112U << 23) + (small & 1U << 23);
    vector magnitude = (vector)normal - (vector)(small & 113U << 23);
    return (vector)((words)magnitude | (bits & 0x8000) << 16);
}

static inline void add_lanes(const vector total[AOM_KERNEL_ROWS], float *y)
{
    for (int r = 0; r < AOM_KERNEL_ROWS; r++)
        y[r] = (total[r][0] + total[r][1]) + (total[r][2] + total[r][3]);
}

#define KERNELS aom_kernels_portable
#include "engine/cpu/kernel_body.h"
