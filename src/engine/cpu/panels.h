/* A block as the simd engine keeps it, in panels of AOM_KERNEL_ROWS rows.
 *
 * A block that fits the core's L2 cache has each panel's rows interleaved, a cache line at a time,
 * because one stream is the fastest way out of L2. A larger one has its rows one after another,
 * because eight streams keep more reads from memory in flight. */
#ifndef AOM_ENGINE_CPU_PANELS_H
#define AOM_ENGINE_CPU_PANELS_H

#include "base/memory.h"
#include "engine/cpu/host_block.h"
#include "engine/cpu/kernel.h"

typedef struct aom_panels {
    aom_host_block host;
    aom_precision precision;
    bool cached;
    size_t lines;  /* in a row */
    size_t pitch;  /* bytes that a row takes up */
    float *scales; /* of each row, for float16 */
} aom_panels;

/* All zeros, in the shape of `view`. Retire it as a host block. */
int aom_panels_create(const aom_matrix_view *view, aom_precision precision, size_t cache_bytes,
                      aom_prepared **block, aom_error *error);
/* Whole panels, from row `first` on. */
void aom_panels_fill(aom_prepared *block, size_t first, const aom_matrix_view *stripe);

/* The panel that begins with row `first`. Past the block's end, its last row is repeated. */
static inline aom_panel aom_panels_at(const aom_panels *self, size_t first)
{
    size_t rows = aom_min_size(AOM_KERNEL_ROWS, self->host.base.rows - first);
    const char *start = (const char *)self->host.values + first * self->pitch;
    aom_panel panel = {.lines = self->lines, .step = (self->cached ? rows : 1) * AOM_LINE_BYTES};
    for (size_t r = 0; r < AOM_KERNEL_ROWS; r++)
        panel.row[r] =
            start + aom_min_size(r, rows - 1) * (self->cached ? AOM_LINE_BYTES : self->pitch);
    return panel;
}

#endif
