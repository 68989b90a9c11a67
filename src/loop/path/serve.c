/* Waiting for frames. */
#include "loop/path/serve.h"

#include <string.h>

#include "base/memory.h"
#include "loop/path/frame.h"
#include "multiplier/stages.h"
#include "stream/cursor.h"
#include "stream/owner.h"

typedef enum start {
    START_NONE,
    START_FRAME,
    START_ASTRAY, /* the stream that was written is no longer the one that is mapped */
} start;

typedef struct vigil {
    aom_cursor cursor; /* for frames that the camera starts */
    uint64_t last;     /* cnt0, for those that a client does */
    int64_t began, spin, timeout;
    aom_frame frame;
    uint64_t missed;
} vigil;

/* The first multiplication pays for page faults, lazy binding and a kernel's launch. */
static void warm_up(aom_path *path)
{
    const aom_product *products[] = {path->set->projection, path->set->matrix};
    for (size_t i = 0; i < 2 && path->failure.code == 0; i++)
        if (products[i]) {
            memset(products[i]->input, 0, products[i]->columns * sizeof(float));
            aom_path_multiply(path, products[i]);
        }
}

/* The first frame after a swap would find none of its matrix on the GPU's chip. This takes up to
 * twice as long as a frame, so it is done only if the camera leaves that much time. */
static void warm_up_if_swapped(aom_path *path, const aom_product *before)
{
    int64_t work = path->last_frame - path->last_start;
    if (path->set->matrix != before && path->set->matrix->eager && work > 0 &&
        aom_now() + 3 * work < path->last_start + path->period)
        warm_up(path);
}

static start await_camera(aom_path *path, vigil *it)
{
    const aom_ports *ports = path->wiring.ports;
    bool found = ports->progress && it->spin > 0
                     ? aom_readout_await(path, it->cursor.after, it->timeout, &it->frame)
                     : aom_stream_wait(ports->input, ports->semaphore, it->cursor.after, it->spin,
                                       it->timeout, &it->frame) == 0;
    /* The keeper may have found meanwhile that the output is no longer the mirror's. */
    if (path->halt) {
        if (path->readout.fed)
            aom_multiplier_abort(path->set->matrix->multiplier);
        return START_ASTRAY;
    }
    if (!found)
        aom_cursor_idle(&it->cursor, it->began);
    found = found && aom_cursor_accept(&it->cursor, &it->frame, it->began);
    it->missed = it->cursor.missed;
    return found ? START_FRAME : START_NONE;
}

static start await_client(aom_path *path, vigil *it)
{
    const aom_path_wiring *wiring = &path->wiring;
    if (aom_stream_sem_wait(wiring->sync, AOM_SEMPTR_START, it->spin, it->timeout) != 0)
        return START_NONE;
    it->missed = aom_stream_sem_drain(wiring->sync, AOM_SEMPTR_START);
    const aom_stream *input = wiring->ports->input;
    if (!aom_stream_peek(input, &it->frame))
        it->frame = (aom_frame){NULL, aom_stream_count(input)};
    /* With no new frame here, the client may have written to a new stream of the same name. Its
     * post is left for the thread that will attach to that. */
    if (path->halt ||
        ((it->frame.count == it->last || !it->frame.pixels) && aom_stream_is_stale(input))) {
        aom_stream_sem_post(wiring->sync, AOM_SEMPTR_START);
        return START_ASTRAY;
    }
    return START_FRAME;
}

/* What the next frame will write was last read by someone else. */
static void claim_lines(const aom_path *path)
{
    const aom_product *products[] = {path->set->projection, path->set->matrix};
    for (size_t i = 0; i < 2; i++)
        if (products[i])
            aom_lines_claim(products[i]->input, products[i]->columns * sizeof(float));
    aom_stream_claim_lines(path->mirror.stream);
}

static void serve(aom_path *path, vigil *it)
{
    const aom_path_wiring *wiring = &path->wiring;
    int64_t last_frame = aom_now() - AOM_SPIN_TIME;
    while (!aom_path_must_end(path) && path->failure.code == 0) {
        it->began = aom_now();
        int64_t quiet = it->began - last_frame;
        if (quiet >= AOM_REST_TIME)
            aom_multiplier_rest(path->set->matrix->multiplier);
        it->spin = wiring->placement->spin && quiet < AOM_SPIN_TIME ? it->timeout : 0;
        start what = wiring->settings->start == AOM_START_SYNC ? await_client(path, it)
                                                               : await_camera(path, it);
        if (what == START_ASTRAY)
            return;
        if (what == START_FRAME) {
            aom_outcome outcome = aom_frame_run(path, &it->frame, it->missed);
            if (outcome == AOM_NO_STREAM || path->failure.code != 0)
                return;
            claim_lines(path);
            it->last = it->frame.count;
            last_frame = path->last_frame;
        }
        const aom_product *matrix = path->set->matrix;
        it->timeout = aom_steering_attend(path, false);
        warm_up_if_swapped(path, matrix);
    }
}

void *aom_path_serve(void *argument)
{
    aom_path *path = argument;
    const aom_path_wiring *wiring = &path->wiring;
    aom_placement_apply(wiring->placement, 0, pthread_self(),
                        wiring->warn ? wiring->settings->name : NULL);
    warm_up(path);
    vigil it = {0};
    if (path->failure.code == 0)
        it.timeout = aom_steering_attend(path, false);
    it.cursor = aom_cursor_start(wiring->ports->input);
    it.last = it.cursor.after;
    aom_beacon_set(&path->ready, 1);
    serve(path, &it);
    aom_multiplier_rest(path->set->matrix->multiplier);
    aom_steering_conclude(path);
    path->ended = true;
    aom_beacon_set(&path->errands_done, aom_beacon_get(&path->errands_done) + 1);
    return NULL;
}
