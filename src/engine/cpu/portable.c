#include "array/half.h"
#include "engine/cpu/kernel.h"

/* The compiler maps this to whatever the target has, down to scalars. */
typedef float vector __attribute__((vector_size(16)));

static inline vector multiply_add(vector a, vector b, vector sum)
{
    return a * b + sum;
}

static inline vector load_halves(const uint16_t *from)
{
    vector loaded;
    for (int lane = 0; lane < 4; lane++)
        loaded[lane] = aom_half_to_float(from[lane]);
    return loaded;
}

static inline void add_lanes(const vector total[AOM_KERNEL_ROWS], float *y)
{
    for (int r = 0; r < AOM_KERNEL_ROWS; r++)
        y[r] = (total[r][0] + total[r][1]) + (total[r][2] + total[r][3]);
}

#define KERNELS aom_kernels_portable
#include "engine/cpu/kernel_body.h"
