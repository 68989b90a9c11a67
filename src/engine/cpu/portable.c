#include "engine/cpu/kernel.h"

/* The compiler maps this to whatever the target has, down to scalars. */
typedef float vector __attribute__((vector_size(16)));

static inline vector multiply_add(vector a, vector b, vector sum)
{
    return a * b + sum;
}

static inline void add_lanes(const vector total[AOM_KERNEL_ROWS], float *y)
{
    for (int r = 0; r < AOM_KERNEL_ROWS; r++)
        y[r] = (total[r][0] + total[r][1]) + (total[r][2] + total[r][3]);
}

#define KERNEL aom_kernel_portable
#include "engine/cpu/kernel_body.h"
