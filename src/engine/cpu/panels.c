#include "engine/cpu/panels.h"

#include "engine/block.h"

static size_t value_size(aom_precision precision)
{
    return precision == AOM_PRECISION_F16 ? sizeof(uint16_t) : sizeof(float);
}

/* `part` begins at row `first`, and its rows go `pitch` bytes apart. */
static void store(aom_panels *self, void *to, size_t pitch, const aom_matrix_view *part,
                  size_t first)
{
    size_t stride = pitch / value_size(self->precision);
    if (self->precision == AOM_PRECISION_F16)
        aom_half_copy(to, stride, part, self->scales + first, &self->host.base.rounding);
    else
        aom_block_copy(to, stride, part);
}

static void interleave(aom_panels *self, const aom_matrix_view *view)
{
    size_t width = AOM_LINE_BYTES / value_size(self->precision);
    char *to = self->host.values;
    for (size_t r = 0; r < view->rows; r += AOM_KERNEL_ROWS)
        for (size_t c = 0; c < view->columns; c += width) {
            aom_matrix_view part =
                aom_block_of(view, r, aom_min_size(AOM_KERNEL_ROWS, view->rows - r), c,
                             aom_min_size(width, view->columns - c));
            store(self, to, AOM_LINE_BYTES, &part, r);
            to += part.rows * AOM_LINE_BYTES;
        }
}

int aom_panels_create(const aom_matrix_view *view, aom_precision precision, size_t cache_bytes,
                      aom_prepared **block, aom_error *error)
{
    size_t bytes = aom_round_up(view->columns * value_size(precision), AOM_LINE_BYTES);
    bool cached = view->rows * bytes <= cache_bytes;
    size_t pitch = cached ? bytes : aom_host_pitch(bytes);
    aom_panels *self = aom_host_block_create(sizeof *self, view, view->rows * pitch, error);
    if (!self)
        return ENOMEM;
    self->precision = precision;
    self->cached = cached;
    self->lines = bytes / AOM_LINE_BYTES;
    self->pitch = pitch;
    if (precision == AOM_PRECISION_F16) {
        self->scales = self->host.spare;
        aom_half_scales(view, self->scales);
    }
    if (cached)
        interleave(self, view);
    else
        store(self, self->host.values, pitch, view, 0);
    *block = &self->host.base;
    return 0;
}
