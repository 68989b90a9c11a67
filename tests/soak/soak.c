#include "soak/soak.h"

#include <string.h>
#include <sys/socket.h>

#include "support/caller.h"
#include "support/inquiry.h"

/* A status costs as much as many frames. */
enum {
    FRAMES_PER_INQUIRY = 16
};

void soak_launch(soak *self)
{
    aom_path_text gauge = rig_scratch_file(&self->scene->scratch, "gauge");
    write_file(gauge.text, "", 0);
    setenv("GAUGE", gauge.text, 1);
    /* What a thread's cache holds would count as allocated. */
    setenv("GLIBC_TUNABLES", "glibc.malloc.tcache_count=0", 1);
    setenv("PLANT", self->plant ? self->plant : "", 1);
    scene_launch_with(self->scene, RIG_ARGV("gauge", self->plant ? "plant" : NULL));
    self->line = dial(self->scene);
    for (track *it = self->track; it < self->track + TRACKS; it++) {
        it->has_previous = false;
        it->now.generation = it->next.generation = 1;
        it->commands_at_launch = it->commands;
        track_join(it, "closed");
    }
}

long soak_allocated(soak *self)
{
    inquire(self->scene, NULL, "pid");
    char *text = read_file(rig_scratch_file(&self->scene->scratch, "gauge").text, NULL);
    long bytes = strtol(text, NULL, 10);
    free(text);
    return bytes;
}

uint32_t soak_draw(soak *self, uint32_t below)
{
    return random_next(&self->seed) % below;
}

uint64_t soak_frames(const soak *self)
{
    uint64_t frames = 0;
    for (size_t i = 0; i < TRACKS; i++)
        frames += self->track[i].frames;
    return frames;
}

void soak_flow(soak *self, unsigned times)
{
    for (unsigned time = 0; time < times; time++) {
        for (size_t i = 0; i < TRACKS; i++)
            if (!self->track[i].paused)
                client_send_random(self->track[i].loop);
        for (size_t i = 0; i < TRACKS; i++)
            if (!self->track[i].paused)
                track_follow(&self->track[i]);
    }
}

void soak_flow_until(soak *self, const track *on, const char *path, const char *part)
{
    for (int64_t deadline = aom_now() + PATIENCE;; soak_flow(self, FRAMES_PER_INQUIRY)) {
        finding found = inquire(self->scene, on->loop, path);
        if (part ? strstr(found.text, part) != NULL : !found.text[0])
            return;
        if (aom_now() > deadline)
            fail_because("NO RECOVERY: %s of %s is still \"%s\", not %s", path, on->kind.name,
                         found.text, part ? part : "absent");
    }
}

void soak_flow_until_alone(soak *self)
{
    for (int64_t deadline = aom_now() + PATIENCE;; soak_flow(self, FRAMES_PER_INQUIRY)) {
        say(self->line, STATUS);
        json_t *reply = hear_reply(self->line);
        json_int_t clients =
            json_integer_value(json_object_get(json_object_get(reply, "result"), "clients"));
        json_decref(reply);
        if (clients == 1)
            return;
        if (aom_now() > deadline)
            fail_because("LEAK: the daemon still counts %lld clients", clients);
    }
}

void soak_flow_until_changed(soak *self, track *on)
{
    for (int64_t deadline = aom_now() + PATIENCE; on->changing; soak_flow(self, 1))
        if (aom_now() > deadline)
            fail_because("NO RECOVERY: loop \"%s\" never took up its new set", on->kind.name);
}

/* Lines of progress may come first, and the reply then only if frames go on. */
static bool reply_has_come(int line)
{
    char text[8192];
    ssize_t length = recv(line, text, sizeof text, MSG_PEEK | MSG_DONTWAIT);
    return length == 0 || (length > 0 && memmem(text, (size_t)length, "\"ok\"", 4));
}

void soak_flow_until_reply(soak *self, const char *refusal)
{
    for (int64_t deadline = aom_now() + PATIENCE; !reply_has_come(self->line); soak_flow(self, 1))
        if (aom_now() > deadline)
            fail_because("NO RECOVERY: a request got no reply");
    hear(self->line, refusal);
}

aom_path_text soak_request(const track *on, const char *command, const char *more)
{
    return aom_path_format("{\"command\": \"%s\", \"loop\": \"%s\"%s}\n", command, on->kind.name,
                           more);
}

static void await_end_of_ramp(soak *self, track *on)
{
    int64_t deadline = aom_now() + PATIENCE;
    while (strstr(inquire(self->scene, on->loop, "reason").text, "on a ramp")) {
        if (aom_now() > deadline)
            fail_because("NO RECOVERY: the ramp of loop \"%s\" does not end", on->kind.name);
        soak_flow(self, FRAMES_PER_INQUIRY);
    }
    track_end_ramp(on);
}

void soak_reclose(soak *self, track *on, const char *reason)
{
    on->twin->model.closed = false;
    soak_flow_until(self, on, "reason", reason);
    if (on->ramp_left >= 0)
        await_end_of_ramp(self, on);
    soak_flow(self, 1 + soak_draw(self, 8));
    on->paused = true;
    say(self->line, soak_request(on, "close-loop", "").text);
    soak_flow_until_reply(self, NULL);
    model_close(&on->twin->model);
    on->paused = false;
}
