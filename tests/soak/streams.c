/* What cameras and other programs do to a loop's streams. */
#include <inttypes.h>
#include <string.h>

#include "soak/events.h"
#include "support/mishap.h"

/* Those that take one step, so that a running daemon reattaches exactly once. */
static const mishap *draw_mishap(soak *self)
{
    static const char *const names[] = {"removed",  "replaced",     "resized",
                                        "retyped",  "emptied",      "cut in half",
                                        "extended", "lying header", "linked to nothing"};
    const char *name = names[soak_draw(self, COUNT(names))];
    for (size_t i = 0; i < MISHAPS; i++)
        if (strcmp(mishaps[i].name, name) == 0)
            return &mishaps[i];
    fail_because("no mishap is called \"%s\"", name);
}

/* The count only grows, so the digits of the next are not among the last one's. */
static aom_path_text next_count(soak *self, const track *on, const char *key)
{
    return aom_path_format("%" PRId64, scene_number(self->scene, on->loop, key) + 1);
}

static void harm(soak *self, track *on, const victim *stream, bool under_a_frame)
{
    const mishap *what = draw_mishap(self);
    aom_path_text reattached = next_count(self, on, "streams.reattachments");
    on->paused = true;
    if (under_a_frame)
        client_send_random(on->loop);
    what->inflict(stream);
    if (what->refusal) {
        soak_flow_until(self, on, "state", "waiting");
        soak_flow_until(self, on, "reason", what->refusal);
        victim_restore(stream);
    }
    soak_flow_until(self, on, "streams/reattachments", reattached.text);
}

static void resume(soak *self, track *on)
{
    track_join(on, on->kind.filtered ? "open" : "closed");
    if (on->kind.filtered)
        soak_reclose(self, on, "reattached");
}

void harm_input(soak *self, track *on)
{
    victim input = {self->scene->scratch.streams, on->loop->input, AOM_FLOAT32, SHAPE(1, PIXELS)};
    harm(self, on, &input, true);
    track_follow_if_answered(on);
    resume(self, on);
}

void harm_output(soak *self, track *on)
{
    model *truth = &on->twin->model;
    victim output = {self->scene->scratch.streams, on->loop->output, AOM_FLOAT32,
                     SHAPE(1, truth->actuators)};
    aom_stream_close(on->loop->camera.output);
    on->loop->camera.output = NULL;
    harm(self, on, &output, false);
    memset(truth->mirror, 0, truth->actuators * sizeof *truth->mirror);
    on->writes = 0;
    resume(self, on);
}

void restart_counter(soak *self, track *on)
{
    aom_path_text restarted = next_count(self, on, "streams.counter_restarts");
    raw_stream raw = raw_map(self->scene->scratch.streams, on->loop->input);
    __atomic_store_n((uint64_t *)(raw.bytes + AT_CNT0), 0, __ATOMIC_RELEASE);
    raw_close(&raw);
    on->paused = true;
    soak_flow(self, soak_draw(self, 2) * soak_draw(self, 500));
    on->paused = false;
    soak_flow(self, 1);
    soak_flow_until(self, on, "streams/counter_restarts", restarted.text);
}

/* The status tells of it only after half a second, so that is seldom waited for. */
void leave_flag_up(soak *self, track *on)
{
    on->paused = true;
    float *pixels = aom_stream_begin_write(on->loop->camera.input);
    for (size_t i = 0; i < PIXELS / 2; i++)
        pixels[i] = 7;
    aom_stream_sem_post(on->loop->camera.input,
                        (int)scene_number(self->scene, on->loop, "input.semaphore"));
    soak_flow(self, soak_draw(self, 200));
    if (soak_draw(self, 8) == 0)
        soak_flow_until(self, on, "reason", "write flag");
    track_check_held(on);
    on->paused = false;
    soak_flow(self, 1);
    soak_flow_until(self, on, "reason", NULL);
}

/* Only the newest of the frames that came meanwhile may be answered. */
void fall_behind(soak *self, track *on)
{
    scene_freeze(self->scene);
    for (uint32_t left = 2 + soak_draw(self, 20); left > 0; left--)
        client_send_random(on->loop);
    scene_thaw(self->scene);
    track_follow(on);
}
