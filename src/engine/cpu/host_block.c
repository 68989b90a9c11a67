#include "engine/cpu/host_block.h"

#include <stdlib.h>

#include "base/memory.h"
#include "engine/block.h"

static size_t padded(size_t floats)
{
    return aom_round_up(floats, AOM_LINE_FLOATS);
}

int aom_host_block_create(const aom_matrix_view *view, aom_axis layout, aom_precision precision,
                          aom_prepared **block, aom_error *error)
{
    aom_host_block *self = calloc(1, sizeof *self);
    if (!self)
        return aom_fail_memory(error);
    aom_matrix_view lines = layout == AOM_AXIS_COLUMNS ? aom_block_transposed(view) : *view;
    self->base.rows = view->rows;
    self->base.columns = view->columns;
    self->layout = layout;
    bool half = precision == AOM_PRECISION_F16;
    size_t size = half ? sizeof(uint16_t) : sizeof(float),
           line = AOM_LINE_FLOATS * sizeof(float) / size;
    self->stride = aom_round_up(lines.columns, line);
    /* Lines a multiple of 4 KiB apart would all compete for one set of the cache. */
    if (self->stride * size % 4096 == 0)
        self->stride += line;

    self->values = aom_pages_alloc(lines.rows * self->stride * size);
    self->base.inbox = aom_pages_alloc(padded(view->columns) * sizeof(float));
    self->base.result = aom_pages_alloc(3 * padded(view->rows) * sizeof(float));
    if (!self->values || !self->base.inbox || !self->base.result) {
        aom_host_block_retire(NULL, &self->base);
        return aom_fail(error, ENOMEM, "out of memory for a %zu x %zu matrix", view->rows,
                        view->columns);
    }
    self->scratch = self->base.result + padded(view->rows);
    if (half) {
        self->scales = self->scratch + padded(view->rows);
        aom_half_scales(view, self->scales);
        aom_half_copy(self->values, self->stride, view, self->scales, &self->base.rounding);
    } else {
        aom_block_copy(self->values, self->stride, &lines);
    }
    *block = &self->base;
    return 0;
}

void aom_host_block_retire(aom_engine *engine, aom_prepared *block)
{
    (void)engine;
    aom_host_block *self = (aom_host_block *)block;
    aom_pages_free(self->values);
    aom_pages_free(block->inbox);
    aom_pages_free(block->result);
    free(self);
}
