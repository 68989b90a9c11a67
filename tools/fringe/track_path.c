#include "fringe/track_path.h"

#include "stream/owner.h"

#define ATTENTION (20 * AOM_MS) /* the longest that a halt goes unnoticed */
#define SPIN_TIME (50 * AOM_MS)
#define LONGEST_GAP AOM_SECOND /* after which the last solution says nothing of the next */

size_t track_status_length(size_t apertures)
{
    return TRACK_STATUS_HEAD + 2 * apertures + apertures * (apertures - 1) / 2;
}

void track_path_adopt(track_path *path)
{
    if (!atomic_load_explicit(&path->offered, memory_order_acquire))
        return;
    aom_tracker_set_model(path->tracker, path->model);
    atomic_store_explicit(&path->offered, false, memory_order_release);
}

static bool publish_pistons(const track_path *self, const aom_track_result *result,
                            const aom_trigger *trigger)
{
    float pistons[AOM_TRACK_MAX_APERTURES];
    for (size_t a = 0; a < self->apertures; a++)
        pistons[a] = (float)(result->pistons[a] / FRINGE_MICROMETRE);
    return aom_stream_write(self->ports[TRACK_OUTPUT].stream, pistons, trigger, NULL) == 0;
}

static void publish_status(const track_path *self, const aom_track_result *result,
                           const aom_trigger *trigger)
{
    size_t count = self->apertures;
    float *head = self->status, *rest = head + TRACK_STATUS_HEAD;
    head[TRACK_STATUS_CERTAIN] = result->certain;
    head[TRACK_STATUS_JUMPS] = (float)self->tally.jumps;
    head[TRACK_STATUS_MISFIT] = (float)result->misfit;
    for (size_t a = 0; a < count; a++) {
        rest[a] = (float)(result->estimates[a] / FRINGE_MICROMETRE);
        rest[count + a] = (float)result->groups[a];
    }
    for (size_t pair = 0; pair < count * (count - 1) / 2; pair++)
        rest[2 * count + pair] = (float)result->snr[pair];
    aom_stream_write(self->ports[TRACK_STATUS].stream, head, trigger, NULL);
}

static void count(track_path *self, const aom_track_result *result, int64_t took)
{
    track_tally *tally = &self->tally;
    uint64_t lost = 0;
    for (size_t a = 0; a < self->apertures; a++)
        lost |= (uint64_t)(result->groups[a] == 0) << a;
    atomic_store_explicit(&tally->lost, lost, memory_order_relaxed);
    atomic_store_explicit(&tally->groups, result->group_count, memory_order_relaxed);
    aom_histogram_add(&tally->time, took);
    aom_count(&tally->dark, result->group_count == 0);
    aom_count(&tally->jumps, result->jumped);
    tally->frames++;
}

/* A torn frame never reaches the tracker, which would remember it. */
static void answer(track_path *self, const aom_frame *frame, int64_t began)
{
    const fringe_port *input = &self->ports[TRACK_INPUT];
    aom_trigger trigger = {input->stream, frame->count, input->semaphore, began};
    if (!fringe_port_take(input, frame, &self->visibilities->re)) {
        aom_count(&self->tally.torn, 1);
        return;
    }
    if (began - self->tracked > LONGEST_GAP)
        aom_tracker_reset(self->tracker);
    const aom_track_result *result = aom_track(self->tracker, self->visibilities);
    if (!publish_pistons(self, result, &trigger))
        return;
    self->tracked = aom_now();
    count(self, result, self->tracked - began);
    if (self->ports[TRACK_STATUS].stream)
        publish_status(self, result, &trigger);
    aom_stream_claim_lines(self->ports[TRACK_OUTPUT].stream);
}

void *track_path_serve(void *path)
{
    track_path *self = path;
    const fringe_port *input = &self->ports[TRACK_INPUT];
    int64_t last = aom_now() - SPIN_TIME;
    while (!self->halt && self->tally.frames < self->most_frames) {
        track_path_adopt(self);
        int64_t began = aom_now(), spin = self->spin && began - last < SPIN_TIME ? ATTENTION : 0;
        aom_frame frame;
        if (aom_stream_wait(input->stream, input->semaphore, self->cursor.after, spin, ATTENTION,
                            &frame) != 0) {
            aom_cursor_idle(&self->cursor, began);
            continue;
        }
        if (!aom_cursor_accept(&self->cursor, &frame, began))
            continue;
        aom_count(&self->tally.missed, self->cursor.missed);
        answer(self, &frame, aom_now());
        last = aom_now();
    }
    return NULL;
}
