/* Included by each instruction set's file after it has defined `vector`, KERNEL, multiply_add()
 * and add_lanes(). */
#include <string.h>

#include "base/memory.h"
#include "engine/cpu/kernel.h"

static inline vector load(const float *from)
{
    vector loaded;
    memcpy(&loaded, __builtin_assume_aligned(from, sizeof loaded), sizeof loaded);
    return loaded;
}

void KERNEL(const float *const row[AOM_KERNEL_ROWS], const float *x, size_t columns,
            float y[AOM_KERNEL_ROWS])
{
    vector total[AOM_KERNEL_ROWS] = {0};
    for (size_t start = 0; start < columns; start += AOM_KERNEL_RUN) {
        size_t end = aom_min_size(start + AOM_KERNEL_RUN, columns);
        vector sum[AOM_KERNEL_ROWS] = {0};
        for (size_t c = start; c < end; c += sizeof(vector) / sizeof(float)) {
            vector input = load(x + c);
#pragma GCC unroll 8
            for (int r = 0; r < AOM_KERNEL_ROWS; r++)
                sum[r] = multiply_add(load(row[r] + c), input, sum[r]);
        }
#pragma GCC unroll 8
        for (int r = 0; r < AOM_KERNEL_ROWS; r++)
            total[r] += sum[r];
    }
    add_lanes(total, y);
}
