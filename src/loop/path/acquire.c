/* From a frame's pixels to the multiplier: calibrated on the host or, in place, by the GPU. */
#include <string.h>

#include "base/memory.h"
#include "loop/law/vectors.h"
#include "loop/path/frame.h"
#include "multiplier/stages.h"
#include "stream/gpu.h"

enum {
    PIECES = 8,
    SMALLEST_PIECE = 1024,
    MOST_DISAGREEMENTS = 8,
};

/* A GPU fetches each piece while the next is being calibrated. */
static aom_outcome calibrate_and_feed(aom_path *path, const aom_parameters *set, const void *pixels)
{
    const aom_calibration *calibration = &set->calibration;
    const aom_product *matrix = set->matrix;
    size_t columns = matrix->columns, piece = aom_round_up((columns + PIECES - 1) / PIECES, 64);
    if (!matrix->eager || calibration->summed || calibration->index || piece < SMALLEST_PIECE)
        piece = columns;
    aom_outcome outcome = AOM_SOUND;
    for (size_t at = 0; at < columns; at += piece) {
        aom_run part = {(uint32_t)at, (uint32_t)aom_min_size(piece, columns - at)};
        if (piece == columns)
            outcome =
                aom_calibrate(calibration, pixels, path->geometry.type, matrix->input, &path->flux);
        else if (!aom_calibrate_part(calibration, pixels, path->geometry.type, matrix->input, &part,
                                     1, NULL))
            outcome = AOM_INPUT_NOT_FINITE;
        if (set->response)
            aom_subtract_floats(matrix->input + at, set->response->result + at, part.count);
        if (at + piece < columns)
            aom_multiplier_feed(matrix->multiplier, at + piece);
    }
    return outcome;
}

/* Where the host can read the frame: with `keep`, in the copy for the audience. NULL if a GPU has
 * failed. */
static const void *bring_to_host(aom_path *path, const aom_frame *frame, bool keep)
{
    aom_window *window = path->wiring.ports->window;
    const void *pixels = frame->pixels;
    if (aom_ports_input_is_on_gpu(path->wiring.ports))
        pixels = window->fetch(window, pixels, &path->failure);
    size_t bytes = path->set->calibration.pixels * aom_type_size(path->geometry.type);
    return keep && pixels ? memcpy(path->raw, pixels, bytes) : pixels;
}

static aom_outcome read_on_host(aom_path *path, const aom_parameters *set, const aom_frame *frame,
                                bool keep)
{
    const aom_product *matrix = set->matrix;
    const void *pixels = bring_to_host(path, frame, keep);
    if (!pixels)
        return AOM_DEVICE_FAILED;
    aom_multiplier_begin(matrix->multiplier, matrix->prepared);
    aom_outcome outcome = calibrate_and_feed(path, set, pixels);
    if (!aom_stream_intact(path->wiring.ports->input, frame)) {
        aom_multiplier_abort(matrix->multiplier);
        return AOM_TORN;
    }
    aom_multiplier_feed(matrix->multiplier, matrix->columns);
    path->raw_kept = keep;
    return outcome;
}

/* Across the bus, only what needs no gathering and no float64 is faster so. */
static bool is_for_the_gpu(const aom_path *path, const aom_parameters *set)
{
    const aom_ports *ports = path->wiring.ports;
    const aom_calibration *calibration = &set->calibration;
    aom_type type = path->geometry.type;
    if (!ports->window || !set->on_gpu.devices || ports->window->gpu != set->on_gpu.gpu)
        return false;
    if (aom_ports_input_is_on_gpu(ports))
        return aom_readout_can_guess(path, set);
    return path->disagreements < MOST_DISAGREEMENTS &&
           (type == AOM_FLOAT32 || type == AOM_UINT16) && !calibration->index &&
           !calibration->summed && !set->response && calibration->used % 4 == 0 &&
           aom_calibration_is_narrow(calibration, type);
}

static aom_raw describe_raw(aom_path *path, const aom_parameters *set, const aom_frame *frame)
{
    const aom_ports *ports = path->wiring.ports;
    aom_raw raw = aom_gpu_calibration_for(&set->on_gpu, &set->calibration, path->geometry.type);
    raw.pixels = frame->pixels;
    if (!aom_ports_input_is_on_gpu(ports)) {
        aom_stream_map_view map = aom_stream_mapping(ports->input);
        raw.pixels = ports->window->base + ((const char *)frame->pixels - (const char *)map.start);
    }
    if (set->shift)
        raw.scale = 1 / (path->readout.guess = path->flux);
    raw.less_inbox = set->response != NULL;
    if (set->response)
        memcpy(set->matrix->input, set->response->result, set->matrix->columns * sizeof(float));
    return raw;
}

/* The GPU keeps the pages that were pinned, even if the file has been cut and has new ones. So the
 * host reads the frame too, while the GPU multiplies. */
static bool has_read_the_stream(const aom_path *path, const aom_frame *frame, uint32_t digest)
{
    return aom_ports_input_is_on_gpu(path->wiring.ports) ||
           digest == aom_digest(frame->pixels, path->geometry.type, path->set->calibration.pixels);
}

/* False if the frame holds anything unusual, which is left to the host. */
static bool read_in_place(aom_path *path, const aom_parameters *set, const aom_frame *frame,
                          bool keep, aom_outcome *outcome)
{
    aom_multiplier *multiplier = set->matrix->multiplier;
    *outcome = AOM_DEVICE_FAILED;
    if (!aom_readout_prepare(path, set))
        return true;
    aom_raw raw = describe_raw(path, set, frame);
    aom_multiplier_begin(multiplier, set->matrix->prepared);
    aom_multiplier_feed_raw(multiplier, &raw);
    if (aom_multiplier_await(multiplier, AOM_STAGE_TAKEN, AOM_NEVER, &path->failure) != 0)
        return true;
    /* While the GPU multiplies, so that an audience costs the frame nothing. */
    if (keep && !bring_to_host(path, frame, true)) {
        aom_multiplier_abort(multiplier);
        return true;
    }

    aom_findings found = aom_multiplier_findings(multiplier);
    bool agreed = has_read_the_stream(path, frame, found.digest);
    *outcome = aom_stream_intact(path->wiring.ports->input, frame) ? AOM_SOUND : AOM_TORN;
    if (*outcome == AOM_SOUND && found.finite)
        path->disagreements = agreed ? 0 : path->disagreements + 1;
    if (*outcome == AOM_SOUND && found.finite && agreed &&
        aom_readout_settle(path, set, found.flux)) {
        aom_count(&path->wiring.tally->in_place, 1);
        path->raw_kept = keep;
        return true;
    }
    aom_multiplier_abort(multiplier);
    return *outcome != AOM_SOUND;
}

aom_outcome aom_frame_acquire(aom_path *path, const aom_parameters *set, const aom_frame *frame)
{
    if (path->readout.fed)
        return AOM_SOUND;
    path->raw_kept = false;
    if (!frame->pixels)
        return AOM_TORN;
    if (!aom_history_predict(path, set))
        return aom_path_setback(path);
    bool keep = aom_audience_wants_pixels(path->wiring.audience);
    aom_outcome outcome;
    if (is_for_the_gpu(path, set) && read_in_place(path, set, frame, keep, &outcome))
        return outcome;
    return read_on_host(path, set, frame, keep);
}
