/* Changes of the set while frames flow. */
#include <math.h>
#include <string.h>
#include <unistd.h>

#include "soak/events.h"
#include "support/caller.h"
#include "support/stored.h"

static set *begin(track *on)
{
    on->next = on->now;
    on->changing = true;
    return &on->next;
}

/* A change that `rollback` undoes. */
static set *begin_remembered(track *on)
{
    on->previous = on->now;
    on->has_previous = true;
    return begin(on);
}

static void finish(soak *self, track *on)
{
    soak_flow_until_reply(self, NULL);
    track_adopt(on);
}

/* Within [least, least + range), and far enough from `old` to show in every command. */
static double draw_another(soak *self, double old, double least, double range)
{
    return least + fmod(old - least + range * (200 + soak_draw(self, 600)) / 1000, range);
}

static void send_matrix(soak *self, track *on, int line)
{
    set *next = begin_remembered(on);
    random_fill(&self->seed, next->matrix, COUNT(next->matrix));
    for (size_t i = 0; i < COUNT(next->matrix); i++)
        next->matrix[i] *= 0.3F;
    next->generation++;
    aom_path_text arrays =
        aom_path_format(", \"arrays\": [" ARRAY("matrix", "float32", "%d, %d") "]", MODES, PIXELS);
    say_with(line, soak_request(on, "load", arrays.text).text,
             memory_file(next->matrix, sizeof next->matrix, SEALED));
}

void swap_matrix(soak *self, track *on)
{
    send_matrix(self, on, self->line);
    finish(self, on);
}

void swap_and_vanish(soak *self, track *on)
{
    int line = dial(self->scene);
    send_matrix(self, on, line);
    close(line);
    soak_flow_until_changed(self, on);
}

void swap_reference(soak *self, track *on)
{
    set *next = begin_remembered(on);
    random_fill(&self->seed, next->reference, PIXELS);
    aom_path_text arrays =
        aom_path_format(", \"arrays\": [" ARRAY("reference", "float32", "%d") "]", PIXELS);
    say_with(self->line, soak_request(on, "load", arrays.text).text,
             memory_file(next->reference, sizeof next->reference, SEALED));
    finish(self, on);
}

void swap_gain(soak *self, track *on)
{
    set *next = begin_remembered(on);
    next->gain = draw_another(self, next->gain, 0.1, 0.4);
    aom_path_text values = aom_path_format(", \"values\": {\"%s\": %.17e}",
                                           on->kind.filtered ? "filter.gain" : "alpha",
                                           on->kind.filtered ? next->gain : 1 + next->gain);
    say(self->line, soak_request(on, "set", values.text).text);
    finish(self, on);
}

void roll_back(soak *self, track *on)
{
    say(self->line, soak_request(on, "rollback", "").text);
    if (!on->has_previous) {
        soak_flow_until_reply(self, "no earlier set");
        return;
    }
    set earlier = on->previous;
    /* NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): one is a copy of the other, or not */
    bool same = memcmp(earlier.matrix, on->now.matrix, sizeof earlier.matrix) == 0;
    earlier.generation = on->now.generation + !same;
    if (on->kind.split)
        memcpy(earlier.reference, on->now.reference, sizeof earlier.reference);
    *begin_remembered(on) = earlier;
    finish(self, on);
}

void reload(soak *self, track *on)
{
    static const char request[] = "{\"command\": \"reload\"}\n";
    client_keys(on->loop, " gian = 1;");
    scene_configure(self->scene);
    say(self->line, request);
    soak_flow_until_reply(self, "gian");

    /* After a rollback, the file's value is not the one in use, and must change too. */
    set *next = begin_remembered(on);
    double configured = strtod(strchr(on->loop->keys + on->fixed_keys, '=') + 1, NULL);
    do
        next->flat = draw_another(self, on->now.flat, 0.6, 0.5);
    while (fabs(next->flat - configured) < 1e-3);
    track_configure_flat(on, next->flat);
    scene_configure(self->scene);
    say(self->line, request);
    finish(self, on);
}

void follow_stream(soak *self, track *on)
{
    set *next = begin(on);
    random_fill(&self->seed, next->reference, PIXELS);
    track_write_reference(on, next->reference);
    soak_flow_until_changed(self, on);
}

void spoil_followed_stream(soak *self, track *on)
{
    aom_error error;
    if (soak_draw(self, 2)) {
        float values[PIXELS] = {0};
        values[soak_draw(self, PIXELS)] = NAN;
        track_write_reference(on, values);
    } else {
        assert_ok(
            aom_stream_remove(self->scene->scratch.streams, track_reference_name(on).text, &error));
    }
    soak_flow_until(self, on, "following/reference/error", track_reference_name(on).text);
    follow_stream(self, on);
    soak_flow_until(self, on, "following/reference/error", NULL);
}

/* In the middle of a load. The first command after it tells which set has survived; a set that has
 * given a command must. */
void kill_daemon(soak *self, track *on)
{
    send_matrix(self, on, self->line);
    soak_flow(self, soak_draw(self, 40));
    stored_kill(self->scene);
    close(self->line);
    soak_launch(self);
    soak_flow(self, 1);
    on->changing = false;
}
