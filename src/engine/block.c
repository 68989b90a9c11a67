#include "engine/block.h"

#include <string.h>

#include "base/memory.h"

/* Transposing in tiles uses each cache line of both sides whole. */
enum {
    TILE = 32
};

static void copy_tile(float *to, size_t stride, const aom_matrix_view *from)
{
    for (size_t r = 0; r < from->rows; r++)
        for (size_t c = 0; c < from->columns; c++)
            to[r * stride + c] = from->data[r * from->row_stride + c * from->column_stride];
}

void aom_block_copy(float *to, size_t stride, const aom_matrix_view *from)
{
    if (from->column_stride == 1) {
        for (size_t r = 0; r < from->rows; r++)
            memcpy(to + r * stride, from->data + r * from->row_stride, from->columns * sizeof *to);
        return;
    }
    for (size_t r = 0; r < from->rows; r += TILE) {
        for (size_t c = 0; c < from->columns; c += TILE) {
            aom_matrix_view tile = aom_block_of(from, r, aom_min_size(TILE, from->rows - r), c,
                                                aom_min_size(TILE, from->columns - c));
            copy_tile(to + r * stride + c, stride, &tile);
        }
    }
}
