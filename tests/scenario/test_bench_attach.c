/* The bench watching a loop that it did not start. */
#include "support/bench_report.h"

#include <math.h>

#include "stream/inspect.h"
#include "support/scene.h"

#define ATTACH(self, ...) BENCH("--socket", (self)->daemon.socket.text, "--attach", __VA_ARGS__)

static bool is_claimed_by(const aom_stream *stream, pid_t pid)
{
    aom_semaphore_status status;
    for (int i = 0; aom_stream_inspect_semaphore(stream, i, &status); i++)
        if (status.reader == pid)
            return true;
    return false;
}

/* Plays the camera until the bench has had enough. The caller frees what that said. */
static char *watch(scene *self, client *loop, const char *const *argv, bool spoil, size_t *sent)
{
    aom_error error;
    aom_path_text log = rig_scratch_file(&self->scratch, "bench.log");
    assert_ok(rig_process_start(&self->other, argv, log.text, &error));
    pid_t bench = self->other.pid;
    int64_t deadline = aom_now() + RIGGED_PATIENCE;
    for (*sent = 0; !rig_process_wait(&self->other, AOM_MS); ++*sent) {
        assert_true(aom_now() < deadline);
        client_draw(loop, loop->frame, loop->columns);
        if (spoil)
            loop->frame[0] = NAN;
        client_send(loop);
        client_await_end(loop);
        assert_false(is_claimed_by(loop->sync, bench) || is_claimed_by(loop->camera.input, bench) ||
                     is_claimed_by(loop->camera.output, bench));
    }
    return read_file(log.text, NULL);
}

static void a_running_loop_is_watched_and_left_alone(void **state)
{
    scene *self = *state;
    client *ho = scene_add(self, "ho", 5, 12);
    scene_start(self);
    size_t sent;
    char *words = watch(self, ho, ATTACH(self, "ho", "--frames", "30", "--json"), false, &sent);
    json_t *report = json_loads(words, 0, NULL);
    if (self->other.status != 0 || !report)
        fail_because("%s", words);
    free(words);
    const json_t *result = item(report, "results", 0);
    assert_string_equal(text(result, "engine"), "simd");
    assert_true(number(result, "rows") == 5 && number(result, "columns") == 12);
    assert_true(number(result, "frames") == 30 && number(result, "missed") == 0);
    assert_true(number(result, "frames") + number(result, "unseen") <= (double)sent);
    assert_true(number(result, "p50_us") > 0 &&
                number(result, "p50_us") <= number(result, "max_us"));
    json_decref(report);
    assert_int_equal(scene_number(self, ho, "frames"), sent);
    assert_int_equal(aom_stream_count(ho->sync), sent);

    words = watch(self, ho, ATTACH(self, "ho", "--frames", "3"), false, &sent);
    assert_contains(words, "3 of loop \"ho\"");
    assert_contains(words, "between two looks");
    free(words);
}

static void rejected_frames_are_no_answers(void **state)
{
    scene *self = *state;
    client *ho = scene_add(self, "ho", 5, 12);
    scene_start(self);
    size_t sent;
    char *words = watch(self, ho, ATTACH(self, "ho", "--frames", "3"), true, &sent);
    assert_int_equal(self->other.status, 1);
    assert_contains(words, "rejects its frames");
    free(words);
}

static void nothing_to_watch_is_explained(void **state)
{
    scene *self = *state;
    scene_add(self, "ho", 5, 12);
    scene_start(self);
    said idle = run_expecting(1, ATTACH(self, "ho")),
         unknown = run_expecting(1, ATTACH(self, "lo"));
    assert_contains(idle.err, "measured no frame");
    assert_contains(unknown.err, "\"lo\"");
    scene_stop(self);
    said stopped = run_expecting(1, ATTACH(self, "ho"));
    assert_contains(stopped.err, self->daemon.socket.text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scene_test(a_running_loop_is_watched_and_left_alone),
        scene_test(rejected_frames_are_no_answers),
        scene_test(nothing_to_watch_is_explained),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
