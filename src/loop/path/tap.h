/* A ring through which the frame's thread hands whole frames to one slower thread. When it is full,
 * frames are lost and counted; the loop never waits. */
#ifndef AOM_LOOP_PATH_TAP_H
#define AOM_LOOP_PATH_TAP_H

#include <stdatomic.h>

#include <aomatmul/sync.h>

#include "base/beacon.h"
#include "loop/ports.h"

#define AOM_MAX_TAPS 4

/* From `row` on, a slot is a record of docs/protocol.md. */
typedef struct aom_slot {
    uint64_t beat; /* counts the camera's frames, missed ones too */
    uint64_t poke; /* the probe's poke that was on the mirror in full after this frame, or 0 */
    bool probing;
    aom_sync_row row;
    int64_t lost;
    char pixels[]; /* then y, c and the command */
} aom_slot;

typedef struct aom_tap { /* NOLINT(clang-analyzer-optin.performance.Padding) */
    aom_geometry geometry;
    size_t pixel_bytes, record_bytes, slot_bytes, slots;
    char *ring;
    _Alignas(AOM_CACHE_LINE) _Atomic uint64_t written;
    int64_t lost;
    atomic_bool broken; /* the loop no longer has this geometry */
    _Alignas(AOM_CACHE_LINE) _Atomic uint64_t taken;
} aom_tap;

/* With as many slots as `bytes` hold, but no more than `frames`. NULL if there is no memory. */
aom_tap *aom_tap_create(const aom_geometry *geometry, size_t bytes, uint64_t frames);
void aom_tap_destroy(aom_tap *tap);

/* The writer's: NULL if the frame cannot go in. */
aom_slot *aom_tap_claim(aom_tap *tap, const aom_geometry *geometry);
void aom_tap_commit(aom_tap *tap);
/* The reader's: NULL if there is nothing. */
const aom_slot *aom_tap_peek(const aom_tap *tap);
void aom_tap_release(aom_tap *tap);

#endif
