/* Starting, stopping, being killed, and meeting another daemon. */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "control/listener.h"
#include "support/daemon_checks.h"
#include "support/notices.h"

static void it_stops_while_streams_are_absent(void **state)
{
    scene *self = *state;
    client *ho = scene_add_bare(self, "ho", 5, 12);
    scene_launch(self);
    client_open_sync(ho);
    scene_stop(self);
}

static void it_stops_while_idle_and_leaves_the_last_command(void **state)
{
    static const int signals[] = {SIGTERM, SIGINT};
    aom_error error;
    scene *self = *state;
    client *ho = scene_add(self, "ho", 5, 12);
    for (size_t i = 0; i < COUNT(signals); i++) {
        scene_start(self);
        client_exchange(ho);
        rig_process_signal(&self->daemon.process, signals[i]);
        scene_await_exit(self, 0);
        assert_ok(aom_stream_read(ho->camera.output, ho->command, NULL, 0, &error));
        client_check(ho);
    }
    assert_int_equal(must_claim(ho->camera.input, -1), 0);
}

static void sighup_does_not_stop_it(void **state)
{
    scene *self = *state;
    client *ho = scene_add(self, "ho", 5, 12);
    scene_start(self);
    rig_process_signal(&self->daemon.process, SIGHUP);
    scene_await_log(self, "reloaded");
    client_exchange(ho);
}

static void it_stops_while_reading_its_configuration(void **state)
{
    aom_error error;
    scene *self = *state;
    scene_configure(self);
    const char *path = self->daemon.config.text;
    assert_true(unlink(path) == 0 && mkfifo(path, 0600) == 0);
    assert_ok(rig_process_start(&self->daemon.process, RIG_ARGV("aomatmuld", "-c", path),
                                self->daemon.log.text, &error));
    /* This succeeds once the daemon is opening the other end. */
    int writer;
    for (int64_t deadline = aom_now() + PATIENCE;
         (writer = open(path, O_WRONLY | O_NONBLOCK | O_CLOEXEC)) < 0; aom_sleep(AOM_MS))
        assert_true(aom_now() < deadline);
    scene_stop(self);
    close(writer);
}

static void it_starts_again_after_being_killed(void **state)
{
    scene *self = *state;
    client *ho = scene_add(self, "ho", 5, 12);
    client_keys(ho, "semaphore = 2;");
    scene_start(self);
    client_exchange(ho);
    rig_process_signal(&self->daemon.process, SIGKILL);
    assert_true(rig_process_wait(&self->daemon.process, PATIENCE));
    assert_int_equal(access(self->daemon.socket.text, F_OK), 0);
    /* As if it had died in the middle of a command. */
    aom_stream_begin_write(ho->camera.output);

    scene_start(self);
    assert_int_equal(scene_number(self, ho, "input.semaphore"), 2);
    client_exchange(ho);
    assert_int_equal(client_await_end(ho).input_count, 2);
    scene_stop(self);
}

static said run_rival(scene *self, const char *file, const char *name, const char *output)
{
    aom_error error;
    char loop[256];
    snprintf(loop, sizeof loop,
             "{ name = \"%s\"; input = \"ho_in\"; output = \"%s\"; matrix = \"ho.npy\"; }", name,
             output);
    rig_daemon rival = {0};
    assert_ok(rig_daemon_configure(&rival, &self->scratch, file, loop, &error));
    return run_expecting(1, RIG_ARGV("aomatmuld", "-c", rival.config.text));
}

static void a_second_daemon_takes_nothing_from_the_first(void **state)
{
    scene *self = *state;
    client *ho = scene_add(self, "ho", 5, 12);
    aom_stream_close(must_create(self->scratch.streams, "spare",
                                 (aom_stream_spec){.type = AOM_FLOAT32, .shape = SHAPE(5)}));
    scene_start(self);
    said words = run_rival(self, "daemon", "other", "spare");
    assert_contains(words.err, "another aomatmuld is using");
    words = run_rival(self, "rival", "other", "ho_out");
    assert_contains(words.err, "another loop or daemon is driving stream \"ho_out\"");
    words = run_rival(self, "rival", "ho", "spare");
    assert_contains(words.err, "\"ho_sync\" belongs to a running aomatmuld");

    assert_int_not_equal(access(stream_path(self->scratch.streams, "other_sync").text, F_OK), 0);
    assert_false(aom_stream_is_stale(ho->sync));
    client_exchange(ho);
    scene_await_count(self, ho, "frames", 1);
}

static void it_replaces_nothing_that_is_not_its_own(void **state)
{
    scene *self = *state;
    client *ho = scene_add(self, "ho", 5, 12);
    scene_configure(self);
    const char *const argv[] = {"aomatmuld", "-c", self->daemon.config.text, NULL};
    write_file(self->daemon.socket.text, "notes", 5);
    said words = run_expecting(1, argv);
    assert_contains(words.err, "is not a socket");
    assert_int_equal(unlink(self->daemon.socket.text), 0);

    ho->sync = must_create(self->scratch.streams, ho->sync_name,
                           (aom_stream_spec){.type = AOM_UINT16, .shape = SHAPE(4, 4)});
    words = run_expecting(1, argv);
    assert_contains(words.err, "\"ho_sync\" exists and is something else");
    assert_false(aom_stream_is_stale(ho->sync));
}

static void systemd_is_told_when_it_is_ready(void **state)
{
    scene *self = *state;
    scene_add_bare(self, "ho", 5, 12);
    int listener = notices_launch(self, 0);
    notices_await(listener, "READY=1");
    struct stat file;
    assert_int_equal(stat(self->daemon.socket.text, &file), 0);
    assert_int_equal(file.st_mode & 0777, 0660);
    scene_ctl(self, 0, "status");
    scene_stop(self);
    notices_await(listener, "STOPPING=1");
    close(listener);
}

/* The test stands for a daemon that has claimed its socket, and does not listen yet. */
static void the_stop_option_waits_for_a_daemon_that_is_starting(void **state)
{
    scene *self = *state;
    aom_error error;
    aom_listener claim;
    scene_add(self, "ho", 5, 12);
    scene_configure(self);
    assert_ok(aom_listener_claim(&claim, self->daemon.socket.text, &error));
    assert_ok(rig_process_start(&self->other,
                                RIG_ARGV("aomatmuld", "-c", self->daemon.config.text, "--stop"),
                                rig_scratch_file(&self->scratch, "stop.log").text, &error));
    bool ended = rig_process_wait(&self->other, 300 * AOM_MS);
    aom_listener_withdraw(&claim);
    assert_false(ended);
    assert_true(rig_process_wait(&self->other, PATIENCE));
    assert_int_equal(self->other.status, 0);
}

int main(void)
{
    static const backend simd = {"simd", "cpu"};
    const struct CMUnitTest tests[] = {
        scene_test(the_stop_option_waits_for_a_daemon_that_is_starting),
        scene_test(it_stops_while_streams_are_absent),
        scene_test(it_stops_while_idle_and_leaves_the_last_command),
        scene_test_with(sigterm_stops_it_under_frames, simd),
        scene_test(sighup_does_not_stop_it),
        scene_test(it_stops_while_reading_its_configuration),
        scene_test(it_starts_again_after_being_killed),
        scene_test(a_second_daemon_takes_nothing_from_the_first),
        scene_test(it_replaces_nothing_that_is_not_its_own),
        scene_test(systemd_is_told_when_it_is_ready),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
