/* Included by each instruction set's file after it has defined `vector`, KERNELS, load_halves(),
 * multiply_add() and add_lanes(). */
#include <stdbool.h>
#include <string.h>

#include "base/memory.h"
#include "engine/cpu/kernel.h"

static inline vector load(const float *from)
{
    vector loaded;
    memcpy(&loaded, __builtin_assume_aligned(from, sizeof loaded), sizeof loaded);
    return loaded;
}

static inline vector load_weights(const void *row, size_t column, bool half)
{
    return half ? load_halves((const uint16_t *)row + column) : load((const float *)row + column);
}

static inline __attribute__((always_inline)) void multiply(const void *const row[AOM_KERNEL_ROWS],
                                                           const float *x, size_t columns,
                                                           float y[AOM_KERNEL_ROWS], bool half)
{
    vector total[AOM_KERNEL_ROWS] = {0};
    for (size_t start = 0; start < columns; start += AOM_KERNEL_RUN) {
        size_t end = aom_min_size(start + AOM_KERNEL_RUN, columns);
        vector sum[AOM_KERNEL_ROWS] = {0};
        for (size_t c = start; c < end; c += sizeof(vector) / sizeof(float)) {
            vector input = load(x + c);
#pragma GCC unroll 8
            for (int r = 0; r < AOM_KERNEL_ROWS; r++)
                sum[r] = multiply_add(load_weights(row[r], c, half), input, sum[r]);
        }
#pragma GCC unroll 8
        for (int r = 0; r < AOM_KERNEL_ROWS; r++)
            total[r] += sum[r];
    }
    add_lanes(total, y);
}

static void multiply_f32(const void *const row[AOM_KERNEL_ROWS], const float *x, size_t columns,
                         float y[AOM_KERNEL_ROWS])
{
    multiply(row, x, columns, y, false);
}

static void multiply_f16(const void *const row[AOM_KERNEL_ROWS], const float *x, size_t columns,
                         float y[AOM_KERNEL_ROWS])
{
    multiply(row, x, columns, y, true);
}

const aom_kernels KERNELS = {multiply_f32, multiply_f16};
