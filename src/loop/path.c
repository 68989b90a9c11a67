/* Waiting for frames. */
#include <string.h>

#include "base/memory.h"
#include "base/thread.h"
#include "loop/frame.h"
#include "multiplier/stages.h"

typedef enum start {
    START_NONE,
    START_FRAME,
    START_ASTRAY, /* the stream that was written is no longer the one that is mapped */
} start;

/* The first multiplication pays for page faults, lazy binding and a kernel's launch. */
static void warm_up(aom_path *path)
{
    const aom_path_wiring *wiring = &path->wiring;
    const aom_parameters *set = aom_handover_take(wiring->handover);
    const aom_matrix *matrix = set->matrix->prepared;
    memset(aom_matrix_input(matrix), 0, set->inputs * sizeof(float));
    aom_multiplier_begin(wiring->multiplier, matrix);
    aom_multiplier_feed(wiring->multiplier, set->inputs);
    aom_multiplier_await(wiring->multiplier, AOM_STAGE_OVER, AOM_NEVER, &path->failure);
    aom_handover_release(wiring->handover);
}

static start await_camera(aom_path *path, uint64_t last, int64_t spin, aom_frame *frame)
{
    const aom_ports *ports = path->wiring.ports;
    if (aom_stream_wait(ports->input, ports->semaphore, last, spin, AOM_REST_TIME, frame) != 0)
        return START_NONE;
    /* A counter that went back has restarted, and nothing was missed. */
    int64_t ahead = (int64_t)(frame->count - last);
    if (ahead > 1)
        aom_count(&path->wiring.tally->missed, (uint64_t)ahead - 1);
    return START_FRAME;
}

static start await_client(aom_path *path, uint64_t last, int64_t spin, aom_frame *frame)
{
    const aom_path_wiring *wiring = &path->wiring;
    if (aom_stream_sem_wait(wiring->sync, AOM_SEMPTR_START, spin, AOM_REST_TIME) != 0)
        return START_NONE;
    aom_count(&wiring->tally->missed, aom_stream_sem_drain(wiring->sync, AOM_SEMPTR_START));
    const aom_stream *input = wiring->ports->input;
    if (!aom_stream_peek(input, frame))
        *frame = (aom_frame){NULL, aom_stream_count(input)};
    /* With no new frame here, the client may have written to a new stream of the same name. Its
     * post is left for the thread that will attach to that. */
    if ((frame->count == last || !frame->pixels) && aom_stream_is_stale(input)) {
        aom_stream_sem_post(wiring->sync, AOM_SEMPTR_START);
        return START_ASTRAY;
    }
    return START_FRAME;
}

static void serve(aom_path *path, uint64_t last)
{
    const aom_path_wiring *wiring = &path->wiring;
    int64_t spin = 0;
    while (!aom_path_must_end(path)) {
        aom_frame frame;
        start what = wiring->settings->start == AOM_START_SYNC
                         ? await_client(path, last, spin, &frame)
                         : await_camera(path, last, spin, &frame);
        if (what == START_ASTRAY)
            return;
        if (what == START_NONE) {
            aom_multiplier_rest(wiring->multiplier);
            spin = 0;
            continue;
        }
        aom_outcome outcome = aom_frame_run(path, &frame);
        if (outcome == AOM_DEVICE_FAILED || outcome == AOM_NO_STREAM)
            return;
        last = frame.count;
        spin = wiring->placement->spin ? AOM_SPIN_TIME : 0;
    }
}

static void *run(void *argument)
{
    aom_path *path = argument;
    const aom_path_wiring *wiring = &path->wiring;
    aom_placement_apply(wiring->placement, 0, pthread_self(),
                        wiring->warn ? wiring->settings->name : NULL);
    warm_up(path);
    uint64_t found = aom_stream_count(wiring->ports->input);
    aom_beacon_set(&path->ready, 1);
    if (path->failure.code == 0)
        serve(path, found);
    aom_multiplier_rest(wiring->multiplier);
    path->ended = true;
    return NULL;
}

static void destroy(aom_path *path)
{
    aom_pages_free(path->command);
    aom_pages_free(path);
}

int aom_path_start(const aom_path_wiring *wiring, aom_path **path, aom_error *error)
{
    aom_path *self = aom_pages_alloc(sizeof *self);
    if (!self)
        return aom_fail_memory(error);
    self->wiring = *wiring;
    self->pixel_type = aom_stream_describe(wiring->ports->input)->type;
    self->command =
        aom_pages_alloc(aom_stream_describe(wiring->ports->output)->frame_pixels * sizeof(float));
    int code = self->command
                   ? aom_thread_start(&self->thread, wiring->settings->name, run, self, error)
                   : aom_fail_memory(error);
    if (code != 0) {
        destroy(self);
        return code;
    }
    aom_beacon_wait(&self->ready, 0, 0, AOM_NEVER);
    *path = self;
    return 0;
}

bool aom_path_has_ended(const aom_path *path)
{
    return path->ended;
}

int aom_path_stop(aom_path *path, aom_error *error)
{
    path->halt = true;
    pthread_join(path->thread, NULL);
    int code = path->failure.code;
    if (code != 0 && error)
        *error = path->failure;
    destroy(path);
    return code;
}
