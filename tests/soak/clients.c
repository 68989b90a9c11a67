/* Clients that must change nothing. */
#include <math.h>
#include <string.h>
#include <unistd.h>

#include "soak/events.h"
#include "support/caller.h"

enum {
    CROWD = 40,
    RECORDED = 40, /* so few that a pipe holds them */
    PIPE_BYTES = 65536,
};

static void load_refused(soak *self, const track *on, int columns, float first, int seals,
                         const char *refusal)
{
    float matrix[MODES * PIXELS] = {first};
    aom_path_text arrays =
        aom_path_format(", \"arrays\": [" ARRAY("matrix", "float32", "%d, %d") "]", MODES, columns);
    say_with(self->line, soak_request(on, "load", arrays.text).text,
             memory_file(matrix, sizeof(float) * MODES * (size_t)columns, seals));
    soak_flow_until_reply(self, refusal);
}

void ask_the_impossible(soak *self, track *on)
{
    load_refused(self, on, PIXELS, NAN, SEALED, "NaN");
    load_refused(self, on, PIXELS - 1, 1, SEALED, "99");
    load_refused(self, on, PIXELS, 1, 0, "seal");
    say(self->line, soak_request(on, "set", ", \"values\": {\"alpha\": 2, \"max_gap\": -1}").text);
    soak_flow_until_reply(self, "max_gap");
}

void misbehave(soak *self, track *on)
{
    say(self->line, "{\"command\": \"set\", \"values\": [[\n");
    soak_flow_until_reply(self, "JSON");
    int lines[CROWD];
    size_t count = 4 + soak_draw(self, CROWD - 3);
    dial_many(self->scene, lines, count);
    say(lines[0], "{\"command\": \"open-loop\", ");
    say_with(lines[1], "{\"command\": \"load\", ", memory_file(NULL, 4096, SEALED));
    say(lines[2], soak_request(on, "status", "").text);
    soak_flow(self, soak_draw(self, 50));
    close_all(lines, count);
}

/* Returns the pipe's reading end. */
static int ask_to_record(const track *on, int line, int frames)
{
    int ends[2];
    assert_int_equal(pipe2(ends, O_CLOEXEC), 0);
    assert_true(fcntl(ends[0], F_SETPIPE_SZ, PIPE_BYTES) >= PIPE_BYTES);
    aom_path_text more = aom_path_format(", \"frames\": %d, \"timeout\": 60", frames);
    say_with(line, soak_request(on, "record", more.text).text, ends[1]);
    return ends[0];
}

void record(soak *self, track *on)
{
    int from = ask_to_record(on, self->line, RECORDED);
    soak_flow_until_reply(self, NULL);
    char bytes[PIPE_BYTES];
    ssize_t length = read(from, bytes, sizeof bytes);
    close(from);
    const char *at = length > 0 ? memchr(bytes, '\n', (size_t)length) : NULL;
    assert_non_null(at);

    struct {
        aom_sync_row row;
        int64_t lost;
        float raw[PIXELS], modes[MODES], state[MODES], command[MOST_ACTUATORS];
    } one;
    size_t size = sizeof one.row + sizeof one.lost +
                  sizeof(float) * (PIXELS + 2 * MODES + on->twin->model.actuators);
    assert_int_equal(bytes + length - (at + 1), RECORDED * size);
    for (size_t i = 0; i < RECORDED; i++) {
        memcpy(&one, at + 1 + i * size, size);
        track_check_record(on, one.raw, one.command);
    }
}

void abandon_recording(soak *self, track *on)
{
    int line = dial(self->scene), from = ask_to_record(on, line, 1000000);
    soak_flow(self, soak_draw(self, 300));
    close(line);
    close(from);
    soak_flow_until_alone(self);
}
