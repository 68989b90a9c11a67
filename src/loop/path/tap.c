#include "loop/path/tap.h"

#include "array/shape.h"
#include "base/memory.h"

enum {
    FEWEST_SLOTS = 4
};

aom_tap *aom_tap_create(const aom_geometry *geometry, size_t bytes, uint64_t frames)
{
    aom_tap *tap = aom_pages_alloc(sizeof *tap);
    if (!tap)
        return NULL;
    tap->geometry = *geometry;
    tap->pixel_bytes = aom_shape_count(&geometry->input) * aom_type_size(geometry->type);
    size_t end = offsetof(aom_slot, pixels) + tap->pixel_bytes +
                 (2 * geometry->modes + aom_shape_count(&geometry->output)) * sizeof(float);
    tap->record_bytes = end - offsetof(aom_slot, row);
    tap->slot_bytes = aom_round_up(end, AOM_CACHE_LINE);
    tap->slots = FEWEST_SLOTS + aom_min_size(bytes / tap->slot_bytes, frames);
    tap->ring = aom_pages_alloc(tap->slots * tap->slot_bytes);
    if (tap->ring)
        return tap;
    aom_pages_free(tap);
    return NULL;
}

void aom_tap_destroy(aom_tap *tap)
{
    if (tap)
        aom_pages_free(tap->ring);
    aom_pages_free(tap);
}

static aom_slot *slot_at(const aom_tap *tap, uint64_t position)
{
    return (aom_slot *)(tap->ring + position % tap->slots * tap->slot_bytes);
}

aom_slot *aom_tap_claim(aom_tap *tap, const aom_geometry *geometry)
{
    const aom_geometry *own = &tap->geometry;
    if (own->type != geometry->type || own->modes != geometry->modes ||
        !aom_shape_equal(&own->input, &geometry->input) ||
        !aom_shape_equal(&own->output, &geometry->output))
        tap->broken = true;
    if (tap->broken || tap->written - tap->taken == tap->slots) {
        tap->lost++;
        return NULL;
    }
    aom_slot *slot = slot_at(tap, tap->written);
    slot->lost = tap->lost;
    tap->lost = 0;
    return slot;
}

void aom_tap_commit(aom_tap *tap)
{
    atomic_store_explicit(&tap->written, tap->written + 1, memory_order_release);
}

const aom_slot *aom_tap_peek(const aom_tap *tap)
{
    return tap->written != tap->taken ? slot_at(tap, tap->taken) : NULL;
}

void aom_tap_release(aom_tap *tap)
{
    atomic_store_explicit(&tap->taken, tap->taken + 1, memory_order_release);
}
