/* Handing a frame's vectors to streams and taps, once its command is out. */
#include <math.h>
#include <string.h>

#include "loop/path/frame.h"
#include "stream/owner.h"

bool aom_audience_wants_pixels(const aom_audience *audience)
{
    for (int i = 0; i < AOM_MAX_TAPS; i++)
        if (atomic_load_explicit(&audience->tap[i], memory_order_relaxed))
            return true;
    return audience->outlet[AOM_OUTLET_CALIBRATED] || audience->outlet[AOM_OUTLET_SENSOR];
}

/* Into memory that need not be aligned, like the two below. */
static void put_modes(char *to, const aom_path *path, const aom_parameters *set)
{
    if (path->measured)
        memcpy(to, set->matrix->result, set->modes * sizeof(float));
    for (size_t k = 0; !path->measured && k < set->modes; k++)
        memcpy(to + k * sizeof(float), &(float){NAN}, sizeof(float));
}

static void put_state(char *to, const aom_path *path, const aom_parameters *set)
{
    if (!set->state)
        put_modes(to, path, set);
    for (size_t k = 0; set->state && k < set->modes; k++)
        memcpy(to + k * sizeof(float), &(float){(float)set->state->c[k]}, sizeof(float));
}

/* Calibrated again, so that the frame's own pass pays nothing for it. */
static void put_pixels(char *to, aom_path *path, const aom_calibration *calibration)
{
    double flux;
    aom_calibrate(calibration, path->raw, path->geometry.type, path->scratch, &flux);
    if (!calibration->index) {
        memcpy(to, path->scratch, calibration->pixels * sizeof(float));
        return;
    }
    memset(to, 0, calibration->pixels * sizeof(float));
    for (size_t i = 0; i < calibration->used; i++)
        memcpy(to + calibration->index[i] * sizeof(float), &path->scratch[i], sizeof(float));
}

void aom_audience_publish(aom_path *path, const aom_parameters *set, const aom_trigger *trigger)
{
    for (int outlet = 0; outlet < AOM_OUTLETS; outlet++) {
        aom_stream *stream = path->wiring.audience->outlet[outlet];
        bool of_pixels = outlet == AOM_OUTLET_CALIBRATED || outlet == AOM_OUTLET_SENSOR;
        if (!stream || (of_pixels && !path->raw_kept) || aom_stream_is_lost(stream) ||
            aom_stream_describe(stream)->frame_pixels !=
                (of_pixels ? set->calibration.pixels : set->modes))
            continue;
        char *to = aom_stream_begin_write(stream);
        if (of_pixels)
            put_pixels(to, path,
                       outlet == AOM_OUTLET_SENSOR ? &set->calibration : &set->unreferenced);
        else if (outlet == AOM_OUTLET_MODES)
            put_modes(to, path, set);
        else
            put_state(to, path, set);
        aom_stream_end_write(stream, trigger);
    }
}

void aom_audience_record(aom_path *path, const aom_parameters *set)
{
    path->geometry.modes = set->modes;
    for (int i = 0; path->raw_kept && i < AOM_MAX_TAPS; i++) {
        aom_tap *tap = path->wiring.audience->tap[i];
        aom_slot *slot = tap ? aom_tap_claim(tap, &path->geometry) : NULL;
        if (!slot)
            continue;
        slot->beat = path->beat;
        slot->poke = path->motion.reached ? path->motion.poke : 0;
        slot->probing = path->wiring.course->activity != AOM_IDLE;
        slot->row = path->record.loop;
        char *to = mempcpy(slot->pixels, path->raw, tap->pixel_bytes);
        put_modes(to, path, set);
        put_state(to + set->modes * sizeof(float), path, set);
        memcpy(to + 2 * set->modes * sizeof(float), path->mirror.held,
               set->outputs * sizeof(float));
        aom_tap_commit(tap);
    }
}
