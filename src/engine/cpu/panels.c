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

static void interleave(aom_panels *self, char *to, const aom_matrix_view *view, size_t first)
{
    size_t width = AOM_LINE_BYTES / value_size(self->precision);
    for (size_t r = 0; r < view->rows; r += AOM_KERNEL_ROWS)
        for (size_t c = 0; c < view->columns; c += width) {
            aom_matrix_view part =
                aom_block_of(view, r, aom_min_size(AOM_KERNEL_ROWS, view->rows - r), c,
                             aom_min_size(width, view->columns - c));
            store(self, to, AOM_LINE_BYTES, &part, first + r);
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
    self->scales = precision == AOM_PRECISION_F16 ? self->host.spare : NULL;
    *block = &self->host.base;
    return 0;
}

_Static_assert(AOM_STRIPE_STEP % AOM_KERNEL_ROWS == 0, "a stripe is whole panels");

void aom_panels_fill(aom_prepared *block, size_t first, const aom_matrix_view *stripe)
{
    aom_panels *self = (aom_panels *)block;
    char *to = (char *)self->host.values + first * self->pitch;
    if (self->scales)
        aom_half_scales(stripe, self->scales + first);
    if (self->cached)
        interleave(self, to, stripe, first);
    else
        store(self, to, self->pitch, stripe, first);
}
