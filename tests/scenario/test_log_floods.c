/* The daemon's log under floods, and with a reader that has stalled. */
#include <math.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/bystander.h"
#include "support/caller.h"
#include "support/inquiry.h"

typedef struct tally {
    long written, dropped;
} tally;

/* Of the lines that contain `part`. */
static tally count_lines(const char *log, const char *part)
{
    tally total = {0};
    for (const char *line = log, *end; (end = strchr(line, '\n')); line = end + 1) {
        size_t length = (size_t)(end - line);
        const char *count = memmem(line, length, ": dropped ", strlen(": dropped "));
        if (!memmem(line, length, part, strlen(part)))
            continue;
        total.written += !count;
        total.dropped += count ? strtol(count + strlen(": dropped "), NULL, 10) : 0;
    }
    return total;
}

static tally count_logged(const scene *self, const char *part)
{
    char *log = rig_daemon_log(&self->daemon);
    tally total = count_lines(log, part);
    free(log);
    return total;
}

/* A burst, and one more for each period that the test has taken. */
static long allowance(long burst, int64_t period, int64_t began)
{
    return burst + (aom_now() - began) / period;
}

static void repeat(int line, const char *request, const char *refusal, int times)
{
    for (int i = 0; i < times; i++) {
        say(line, request);
        hear(line, refusal);
    }
}

static void bad_clients_are_counted_and_hide_nothing(void **state)
{
    scene *self = *state;
    client *ho = bystander_start(self);
    int64_t began = aom_now();
    int line = dial(self);
    for (int i = 0; i < 3000; i++)
        repeat(line,
               aom_path_format("%c%c%c\n", 'g' + i % 20, 'g' + i / 20 % 20, 'g' + i / 400).text,
               "not a JSON object", 1);
    operator_opens_and_closes(self, ho);
    scene_await_log(self, "loop \"ho\": open: opened by `open-loop`");
    /* With no later line to bring it out. */
    scene_await_log(self, " such lines, the last ");
    repeat(line, "?\n", "not a JSON object", 1000);
    close(line);
    bystander_end(self);
    scene_stop(self);

    tally refusals = count_logged(self, "refused a line from process");
    assert_in_range(refusals.written, 200, allowance(200, AOM_SECOND, began));
    assert_int_equal(refusals.written + refusals.dropped, 4000);
    assert_int_equal(count_logged(self, "aomatmuld: stopped").written, 1);
}

static void a_flood_of_one_reason_hides_no_other(void **state)
{
    scene *self = *state;
    client *ho = bystander_start(self);
    int64_t began = aom_now();
    int line = dial(self);
    for (int i = 0; i < 250; i++) {
        repeat(line, "{\"command\": \"open-loop\", \"loop\": \"ho\"}\n", NULL, 1);
        repeat(line, "{\"command\": \"close-loop\", \"loop\": \"ho\"}\n", NULL, 1);
        client_exchange(ho);
    }
    close(line);
    scene_ctl(self, 0, "close-loop", "ho", "--frames", "1");
    client_exchange(ho);
    scene_await_log(self, "aomatmuld: loop \"ho\": open: it has run the frames");
    bystander_end(self);
    scene_ctl(self, 0, "open-loop", "bystander");
    scene_await_log(self, "aomatmuld: loop \"bystander\": open: opened by `open-loop`");
    scene_stop(self);

    tally openings = count_logged(self, "loop \"ho\": open: opened by");
    assert_in_range(openings.written, 20, allowance(20, 10 * AOM_SECOND, began));
    assert_int_equal(openings.written + openings.dropped, 250);
}

static void a_flapping_stream_is_bounded(void **state)
{
    scene *self = *state;
    client *ho = bystander_start(self);
    int64_t began = aom_now();
    for (int flap = 1; flap <= 30; flap++) {
        client_create_input(ho, AOM_FLOAT32, flap % 2 ? SHAPE(3, 4) : SHAPE(4, 3));
        inquire_until(self, ho, "input/shape", flap % 2 ? "[3,4]" : "[4,3]");
        scene_join(self, ho);
        client_exchange(ho);
    }
    bystander_end(self);
    scene_stop(self);
    tally attachments = count_logged(self, "loop \"ho\": running from");
    assert_in_range(attachments.written, 20, allowance(21, 10 * AOM_SECOND, began));
    assert_int_equal(attachments.written + attachments.dropped, 31);
}

static void a_followed_stream_that_keeps_going_bad_is_bounded(void **state)
{
    scene *self = *state;
    client *ho = bystander_start(self);
    int64_t began = aom_now();
    aom_stream *offset = must_create(self->scratch.streams, "offset",
                                     (aom_stream_spec){.type = AOM_FLOAT32, .shape = SHAPE(5)});
    assert_int_equal(aom_stream_write(offset, (float[5]){0}, NULL, NULL), 0);
    scene_ctl(self, 0, "set", "ho", "offset", "stream:offset");
    for (int i = 1; i <= 40; i++) {
        assert_int_equal(aom_stream_write(offset, (float[5]){NAN}, NULL, NULL), 0);
        inquire_until(self, ho, "following/offset/error", "NaN");
        client_exchange(ho);
        assert_int_equal(aom_stream_write(offset, (float[5]){(float)i}, NULL, NULL), 0);
        inquire_until(self, ho, "following/offset/error", NULL);
        ho->offset[0] = i;
        client_exchange(ho);
    }
    aom_stream_close(offset);
    bystander_end(self);
    scene_stop(self);
    tally refusals = count_logged(self, "keeping the last good offset");
    assert_in_range(refusals.written, 20, allowance(20, 10 * AOM_SECOND, began));
    assert_true(refusals.written + refusals.dropped >= 40);
}

/* Returns the reading end of the daemon's log, which is then full. */
static int start_with_a_stalled_reader(scene *self)
{
    aom_error error;
    bystander_add(self);
    scene_configure(self);
    aom_path_text log = self->daemon.log;
    assert_int_equal(mkfifo(log.text, 0600), 0);
    int pipe = open(log.text, O_RDWR | O_NONBLOCK | O_CLOEXEC);
    while (write(pipe, "\n", 1) == 1)
        continue;
    assert_ok(rig_daemon_launch(&self->daemon, &error));
    /* So that the report of a failure does not wait for the pipe's end. */
    assert_int_equal(unlink(log.text), 0);
    for (size_t i = 0; i < self->count; i++)
        scene_join(self, &self->clients[i]);
    bystander_begin(self);
    return pipe;
}

static void a_stalled_reader_holds_up_nothing_and_is_told_later(void **state)
{
    scene *self = *state;
    int pipe = start_with_a_stalled_reader(self), line = dial(self);
    client *ho = &self->clients[0];
    operator_opens_and_closes(self, ho);
    for (int i = 1; i <= 200; i++) {
        const char *start = "{\"command\": \"set\", \"loop\": \"ho\", \"values\": {\"alpha\":";
        repeat(line, aom_path_format("%s %d}}\n", start, i).text, NULL, 1);
        ho->alpha = i;
        client_exchange(ho);
    }
    close(line);
    write_file(self->daemon.config.text, "nonsense", 8);
    scene_ctl(self, 1, "reload");
    operator_opens_and_closes(self, ho);

    enum {
        ROOM = 4 << 20
    };
    char *log = calloc(ROOM, 1);
    for (size_t used = 0; !strstr(log, " while the log could not be written\n");) {
        assert_int_equal(poll(&(struct pollfd){pipe, POLLIN, 0}, 1, PATIENCE / AOM_MS), 1);
        ssize_t count = read(pipe, log + used, ROOM - 1 - used);
        assert_true(count > 0);
        used += (size_t)count;
    }
    assert_contains(log, "loop \"ho\": open: opened by `open-loop`");
    assert_contains(log, "error: the reload is refused");
    long changes = count_lines(log, "changed: ").written;
    assert_true(changes < 200 && changes + count_lines(log, "not be written").dropped >= 200);
    free(log);
    bystander_end(self);
    close(pipe);
}

static void a_stalled_reader_does_not_hold_up_a_stop(void **state)
{
    scene *self = *state;
    int pipe = start_with_a_stalled_reader(self);
    bystander_end(self);
    scene_stop(self);
    close(pipe);
}

static void a_reader_that_has_gone_stops_nothing(void **state)
{
    scene *self = *state;
    close(start_with_a_stalled_reader(self));
    operator_opens_and_closes(self, &self->clients[0]);
    bystander_end(self);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scene_test(bad_clients_are_counted_and_hide_nothing),
        scene_test(a_flood_of_one_reason_hides_no_other),
        scene_test(a_flapping_stream_is_bounded),
        scene_test(a_followed_stream_that_keeps_going_bad_is_bounded),
        scene_test(a_stalled_reader_holds_up_nothing_and_is_told_later),
        scene_test(a_stalled_reader_does_not_hold_up_a_stop),
        scene_test(a_reader_that_has_gone_stops_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
