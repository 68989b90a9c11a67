#include "engine/half_rows.h"

#include <string.h>

#include "array/half.h"
#include "base/memory.h"
#include "engine/block.h"

enum {
    TILE_ROWS = 16,
    TILE_COLUMNS = 256,
    SUMS = 8,
};

static uint32_t bits_of(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static float float_of(uint32_t bits)
{
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* Magnitudes order as their bits do, and a maximum of integers vectorises. */
static float larger(float magnitude, float value)
{
    uint32_t one = bits_of(magnitude), other = bits_of(value) & 0x7fffffffU;
    return float_of(one > other ? one : other);
}

void aom_half_scales(const aom_matrix_view *view, float *scales)
{
    memset(scales, 0, view->rows * sizeof *scales);
    if (view->row_stride == 1) {
        for (size_t c = 0; c < view->columns; c++)
            for (size_t r = 0; r < view->rows; r++)
                scales[r] = larger(scales[r], view->data[r + c * view->column_stride]);
    } else {
        for (size_t r = 0; r < view->rows; r++) {
            float largest = 0;
            for (size_t c = 0; c < view->columns; c++)
                largest =
                    larger(largest, view->data[r * view->row_stride + c * view->column_stride]);
            scales[r] = largest;
        }
    }
    for (size_t r = 0; r < view->rows; r++) {
        /* As the scale, it spoils the row's result just as it would in float32. */
        if (!isfinite(scales[r]))
            continue;
        int exponent = (int)(bits_of(scales[r]) >> 23) - 14;
        scales[r] = float_of((uint32_t)(exponent < 1 ? 1 : exponent) << 23);
    }
}

/* To nearest, ties to even, for magnitudes up to 2^15. Adding a power of two that is 2^13 times
 * the value's own makes the processor round at float16's last place. */
static uint16_t half_of(float value)
{
    uint32_t magnitude = bits_of(value) & 0x7fffffffU, exponent = magnitude & 0x7f800000U;
    exponent = exponent < 113U << 23 ? 113U << 23 : exponent;
    uint32_t rounded = bits_of(float_of(magnitude) + float_of(exponent + (13U << 23)));
    return (uint16_t)((bits_of(value) >> 16 & 0x8000U) |
                      (((exponent >> 13) - (113U << 10)) + (rounded & 0xfffU)));
}

static void store_run(uint16_t *restrict to, float *restrict run, size_t count, float scale,
                      aom_rounding *rounding)
{
    float inverse = 1 / scale, lost[TILE_COLUMNS], errors[SUMS] = {0}, sizes[SUMS] = {0};
    for (size_t c = 0; c < count; c++) {
        run[c] *= inverse;
        to[c] = half_of(run[c]);
        lost[c] = run[c] - aom_half_to_float(to[c]);
    }
    for (size_t c = count; c % SUMS != 0; c++)
        run[c] = lost[c] = 0;
    for (size_t c = 0; c < count; c += SUMS)
        for (size_t k = 0; k < SUMS; k++) {
            errors[k] += lost[c + k] * lost[c + k];
            sizes[k] += run[c + k] * run[c + k];
        }
    for (size_t k = 0; k < SUMS; k++) {
        rounding->error += (double)errors[k] * scale * scale;
        rounding->size += (double)sizes[k] * scale * scale;
    }
}

void aom_half_copy(uint16_t *to, size_t stride, const aom_matrix_view *from, const float *scales,
                   aom_rounding *rounding)
{
    float tile[TILE_ROWS][TILE_COLUMNS];
    for (size_t r = 0; r < from->rows; r += TILE_ROWS)
        for (size_t c = 0; c < from->columns; c += TILE_COLUMNS) {
            aom_matrix_view part = aom_block_of(from, r, aom_min_size(TILE_ROWS, from->rows - r), c,
                                                aom_min_size(TILE_COLUMNS, from->columns - c));
            aom_block_copy(tile[0], TILE_COLUMNS, &part);
            for (size_t i = 0; i < part.rows; i++)
                store_run(to + (r + i) * stride + c, tile[i], part.columns, scales[r + i],
                          rounding);
        }
}
