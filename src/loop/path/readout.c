/* Multiplying while the camera reads out.
 *
 * Nothing here is final. A readout that stalls, restarts or holds anything unusual is dropped, and
 * its frame, if it is ever published, takes the ordinary path.
 *
 * The flux T is known only at the end, so the last frame's, T0, stands in. With q for all that is
 * subtracted, A (I/T - q) = (T0/T) A (I/T0 - q) + (T0/T - 1) A q. */
#include <string.h>

#include "loop/law/vectors.h"
#include "loop/path/frame.h"
#include "multiplier/stages.h"
#include "stream/progress.h"

/* Errands wait for a readout, so one that is slower is left to the ordinary path. */
#define LONGEST_READOUT (2 * AOM_ATTENTION)
/* Beyond this ratio of fluxes, the two terms above would cancel too many digits. */
#define MOST_FLUX_CHANGE 1.25

typedef struct reading {
    aom_progress progress; /* as far as it has been fed */
    const char *pixels;
    size_t columns;
    bool keep;
    double flux;
} reading;

bool aom_readout_prepare(aom_path *path, const aom_parameters *set)
{
    const aom_ports *ports = path->wiring.ports;
    bool guesses = ports->progress || (set->on_gpu.devices && aom_ports_input_is_on_gpu(ports));
    if (!set->shift || !guesses || path->readout.ready == set)
        return true;
    const aom_product *matrix = set->matrix;
    for (size_t i = 0; i < matrix->columns; i++)
        matrix->input[i] = (set->calibration.reference ? set->calibration.reference[i] : 0) +
                           (set->response ? set->response->result[i] : 0);
    if (!aom_path_multiply(path, matrix))
        return false;
    memcpy(set->shift, matrix->result, set->modes * sizeof(float));
    path->readout.ready = set;
    return true;
}

bool aom_readout_can_guess(const aom_path *path, const aom_parameters *set)
{
    return !set->shift || path->flux > set->calibration.min_flux;
}

bool aom_readout_settle(aom_path *path, const aom_parameters *set, double flux)
{
    double guess = path->readout.guess;
    path->readout.guessed = set->shift && flux > set->calibration.min_flux &&
                            flux < guess * MOST_FLUX_CHANGE && guess < flux * MOST_FLUX_CHANGE;
    if (set->shift && !path->readout.guessed)
        return false;
    path->flux = flux;
    return true;
}

void aom_readout_correct(const aom_path *path, const aom_parameters *set)
{
    float *y = set->matrix->result;
    double ratio = path->readout.guess / path->flux;
    for (size_t k = 0; k < set->modes; k++)
        y[k] = (float)(ratio * y[k] + (ratio - 1) * set->shift[k]);
}

static bool feed(aom_path *path, reading *it, uint32_t pixels)
{
    const aom_parameters *set = path->set;
    size_t size = aom_type_size(path->geometry.type), done = it->progress.pixels;
    if (it->keep)
        memcpy((char *)path->raw + done * size, it->pixels + done * size, (pixels - done) * size);
    size_t columns = aom_calibration_used_among(&set->calibration, pixels);
    aom_run part = {(uint32_t)it->columns, (uint32_t)(columns - it->columns)};
    it->progress.pixels = pixels;
    it->columns = columns;
    if (part.count == 0)
        return true;
    float *x = set->matrix->input;
    if (!aom_calibrate_part(&set->calibration, it->keep ? path->raw : it->pixels,
                            path->geometry.type, x, &part, set->shift ? 1 / path->readout.guess : 1,
                            &it->flux))
        return false;
    if (set->response)
        aom_subtract_floats(x + part.first, set->response->result + part.first, part.count);
    aom_multiplier_feed(set->matrix->multiplier, columns);
    return true;
}

static bool is_same_readout(const aom_path *path, const reading *it, aom_progress now)
{
    return now.readout == it->progress.readout && now.count == it->progress.count &&
           now.pixels >= it->progress.pixels && now.pixels <= path->set->calibration.pixels;
}

/* True if the frame is published, and all that was fed is of it. */
static bool follow(aom_path *path, reading *it, uint64_t count, aom_frame *frame)
{
    const aom_ports *ports = path->wiring.ports;
    for (int64_t deadline = aom_now() + LONGEST_READOUT; aom_now() < deadline; aom_relax()) {
        /* In this order, so that the word is no older than the frame. */
        bool published =
            aom_stream_count(ports->input) != count - 1 && aom_stream_peek(ports->input, frame);
        aom_progress now = aom_progress_read(ports->progress);
        int64_t start = aom_now();
        bool more = now.pixels > it->progress.pixels;
        if (!is_same_readout(path, it, now) || (more && !feed(path, it, now.pixels)))
            return false;
        /* The loop's own work is not the camera's fault. */
        deadline += more ? aom_now() - start : 0;
        if (published)
            return now.pixels == path->set->calibration.pixels && frame->count == count &&
                   frame->pixels == it->pixels && aom_stream_intact(ports->input, frame) &&
                   aom_readout_settle(path, path->set, it->flux);
    }
    return false;
}

static bool take_up(aom_path *path, aom_progress progress, uint64_t count, aom_frame *frame)
{
    const aom_product *matrix = path->set->matrix;
    reading it = {.progress = {progress.readout, progress.count, 0},
                  .pixels = aom_stream_coming(path->wiring.ports->input),
                  .keep = aom_audience_wants_pixels(path->wiring.audience)};
    path->readout.last = progress.readout;
    path->readout.guess = path->flux;
    aom_multiplier_begin(matrix->multiplier, matrix->prepared);
    path->readout.fed = follow(path, &it, count, frame);
    aom_count(path->readout.fed ? &path->wiring.tally->early : &path->wiring.tally->abandoned, 1);
    if (!path->readout.fed) {
        aom_multiplier_abort(matrix->multiplier);
        return false;
    }
    path->raw_kept = it.keep;
    return true;
}

/* It is, unless a rank has been late since the last frame. */
static bool is_prepared(const aom_path *path, const aom_parameters *set)
{
    return (!set->response || path->history.ready == set) &&
           (!set->shift || path->readout.ready == set);
}

bool aom_readout_await(aom_path *path, uint64_t last, int64_t timeout, aom_frame *frame)
{
    const aom_ports *ports = path->wiring.ports;
    bool can_guess = aom_readout_can_guess(path, path->set) && is_prepared(path, path->set);
    for (int64_t deadline = aom_now() + timeout; aom_now() < deadline; aom_relax()) {
        if (aom_stream_wait(ports->input, -1, last, 0, 0, frame) == 0)
            return true;
        aom_progress progress = aom_progress_read(ports->progress);
        if (can_guess && progress.count == (uint16_t)(last + 1) && progress.pixels > 0 &&
            progress.readout != path->readout.last)
            return take_up(path, progress, last + 1, frame);
    }
    return false;
}
