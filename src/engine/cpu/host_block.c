#include "engine/cpu/host_block.h"

#include <stdlib.h>

#include "base/memory.h"
#include "engine/cpu/kernel.h"

static size_t padded(size_t floats)
{
    return aom_round_up(floats, 2 * AOM_LINE_BYTES / sizeof(float));
}

size_t aom_host_pitch(size_t bytes)
{
    size_t pitch = aom_round_up(bytes, AOM_LINE_BYTES);
    /* Rows a multiple of 4 KiB apart would all compete for one set of the cache. */
    return pitch % 4096 == 0 ? pitch + AOM_LINE_BYTES : pitch;
}

void *aom_host_block_create(size_t size, const aom_matrix_view *view, size_t value_bytes,
                            aom_error *error)
{
    aom_host_block *self = calloc(1, size);
    if (self) {
        self->base.rows = view->rows;
        self->base.columns = view->columns;
        self->values = aom_pages_alloc(value_bytes);
        self->base.inbox = aom_pages_alloc(padded(view->columns) * sizeof(float));
        self->base.result = aom_pages_alloc(2 * padded(view->rows) * sizeof(float));
        if (self->values && self->base.inbox && self->base.result) {
            self->spare = self->base.result + padded(view->rows);
            return self;
        }
        aom_host_block_retire(NULL, &self->base);
    }
    aom_error_set(error, ENOMEM, "out of memory for a %zu x %zu matrix", view->rows, view->columns);
    return NULL;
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
