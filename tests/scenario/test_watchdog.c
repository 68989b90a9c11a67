/* The watchdog and the timeouts, as systemd sees them. */
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/background.h"
#include "support/daemon_checks.h"
#include "support/disk.h"
#include "support/notices.h"
#include "support/tracer.h"
#include "support/tuning.h"

#define INTERVAL (600 * AOM_MS)
#define MEAL "WATCHDOG=1"
#define MORE_TIME "EXTEND_TIMEOUT_USEC="

static int launch(scene *self)
{
    int systemd = notices_launch(self, INTERVAL);
    notices_await(systemd, "READY=1");
    return systemd;
}

static int start(scene *self)
{
    int systemd = launch(self);
    for (size_t i = 0; i < self->count; i++)
        scene_join(self, &self->clients[i]);
    return systemd;
}

static void drain(int systemd)
{
    while (notices_next(systemd, 0).text[0])
        continue;
}

/* A meal must come when the present state has lasted for longer than systemd would wait. With a
 * loop, frames are exchanged meanwhile. */
static void assert_fed(int systemd, client *loop, const tuning *set)
{
    drain(systemd);
    for (int64_t begun = aom_now();;) {
        if (loop)
            tuning_exchange(loop, set);
        bool fed = strcmp(notices_next(systemd, AOM_MS).text, MEAL) == 0;
        if (fed && aom_now() > begun + 3 * INTERVAL / 2)
            return;
        assert_true(aom_now() < begun + PATIENCE);
    }
}

static void it_is_fed_with_frames_and_without_a_camera(void **state)
{
    scene *self = *state;
    tuning now;
    client *ho = tuning_add(self, "ho", &now);
    int systemd = start(self);
    assert_fed(systemd, NULL, NULL);
    assert_fed(systemd, ho, &now);
    assert_fed(systemd, NULL, NULL);
    close(systemd);
}

static void rank_0_feeds_it_from_under_mpirun(void **state)
{
    scene *self = *state;
    backend_require(self);
    tuning now;
    client *ho = tuning_add(self, "ho", &now);
    client_keys(ho, "devices = [\"cpu\", \"rank1:cpu\"]; rank_deadline = 10;");
    int systemd = start(self);
    assert_fed(systemd, ho, &now);
    close(systemd);
}

static void it_is_fed_while_a_stream_is_awaited(void **state)
{
    scene *self = *state;
    aom_error error;
    client *ho = scene_add_bare(self, "ho", 5, 12);
    int systemd = launch(self);
    assert_fed(systemd, NULL, NULL);
    assert_status(self, ho, "state", "waiting");
    client_create_input(ho, AOM_FLOAT32, SHAPE(1, 12));
    client_create_output(ho, SHAPE(1, 5));
    scene_join(self, ho);
    client_exchange(ho);
    assert_ok(aom_stream_remove(self->scratch.streams, ho->input, &error));
    scene_await_state(self, ho, "waiting");
    assert_fed(systemd, NULL, NULL);
    close(systemd);
}

static void it_is_fed_while_a_frame_waits_at_the_gate(void **state)
{
    scene *self = *state;
    client *ho = scene_add(self, "ho", 5, 12);
    client_keys(ho, "handshake = { gate = true; gate_timeout = 1000; };");
    int systemd = start(self);
    client_send_random(ho);
    client_await(ho, AOM_SEMPTR_MULTIPLIED);
    assert_fed(systemd, NULL, NULL);
    client_post(ho, AOM_SEMPTR_GATE);
    client_expect(ho);
    close(systemd);
}

static void it_is_fed_during_a_long_load(void **state)
{
    scene *self = *state;
    disk_plan *disk = disk_insert(self);
    tuning now;
    client *ho = tuning_add(self, "ho", &now);
    int systemd = start(self);
    tuning next = now;
    disk_arm(disk, DISK_SLOW, 1);
    background_ctl(self, "load-matrix", "ho", tuning_draw_file(&next, ho, AOM_KEY_MATRIX).text);
    disk_await_strike(disk);
    assert_fed(systemd, ho, &now);
    assert_fed(systemd, NULL, NULL);
    disk_mend(disk);
    background_end(self, 0);
    tuning_exchange(ho, &next);
    close(systemd);
}

static void await_ramp(scene *self, client *ho)
{
    uint64_t count = aom_stream_count(ho->camera.output);
    background_ctl(self, "zero", "ho");
    for (int64_t end = aom_now() + PATIENCE; aom_stream_count(ho->camera.output) == count;
         aom_sleep(AOM_MS))
        assert_true(aom_now() < end);
}

/* Without the camera's stream, the ramp keeps the loop's other threads waiting. */
static void it_is_fed_during_a_long_ramp(void **state)
{
    scene *self = *state;
    aom_error error;
    client *ho = scene_add(self, "ho", 5, 12);
    client_keys(ho, "ramp_time = 60;");
    int systemd = start(self);
    client_exchange(ho);
    if (*(const bool *)self->parameter) {
        assert_ok(aom_stream_remove(self->scratch.streams, ho->input, &error));
        scene_await_state(self, ho, "waiting");
    }
    await_ramp(self, ho);
    assert_fed(systemd, NULL, NULL);
    assert_false(rig_process_wait(&self->other, 0));
    stored_kill(self);
    close(systemd);
}

static void a_stop_is_given_time_for_its_ramp(void **state)
{
    scene *self = *state;
    aom_error error;
    client *ho = scene_add(self, "ho", 5, 12);
    client_keys(ho, "ramp_time = 3;");
    int systemd = start(self);
    client_exchange(ho);
    await_ramp(self, ho);
    rig_process_signal(&self->daemon.process, SIGTERM);
    notices_await(systemd, "STOPPING=1");
    notices_await(systemd, MORE_TIME);
    scene_await_exit(self, 0);
    assert_ok(aom_stream_read(ho->camera.output, ho->command, NULL, 0, &error));
    for (size_t i = 0; i < ho->rows; i++)
        assert_true(ho->command[i] == 0);
    close(systemd);
}

static void a_start_is_given_time_while_it_gets_on(void **state)
{
    scene *self = *state;
    disk_plan *disk = disk_insert(self);
    client *ho = scene_add(self, "ho", 5, 12);
    disk_arm(disk, DISK_SLOW, 0);
    int systemd = notices_launch(self, INTERVAL);
    for (int i = 0; i < 2; i++)
        assert_contains(notices_next(systemd, PATIENCE).text, MORE_TIME);
    disk_mend(disk);
    notices_await(systemd, "READY=1");
    scene_join(self, ho);
    client_exchange(ho);
    close(systemd);
}

static void a_start_that_hangs_is_left_to_time_out(void **state)
{
    scene *self = *state;
    scene_add(self, "ho", 5, 12);
    aom_path_text pipe = rig_scratch_file(&self->scratch, "never.conf");
    assert_int_equal(mkfifo(pipe.text, 0600), 0);
    strcpy(self->general, "@include \"never.conf\"\n");
    int systemd = notices_launch(self, INTERVAL);
    for (int64_t end = aom_now() + PATIENCE; notices_next(systemd, 2500 * AOM_MS).text[0];)
        assert_true(aom_now() < end);
    scene_stop(self);
    close(systemd);
}

/* Nothing between attaching and detaching may fail the test. */
static void a_stuck_thread_starves_it(void **state)
{
    scene *self = *state;
    const char *thread = self->parameter;
    client *tt = scene_add(self, "tt", 2, 4), *ho = scene_add(self, "ho", 5, 12);
    client_keys(tt, "wait = \"block\";");
    client_keys(ho, "wait = \"block\"; devices = [\"cpu\", \"cpu\"];");
    int systemd = start(self);
    client_exchange(ho);
    assert_fed(systemd, NULL, NULL);
    uint64_t commands = aom_stream_count(ho->camera.output);
    tracer holder = {0};
    if (tracer_attach(&holder, self->daemon.process.pid, thread) != 0) {
        tracer_detach(&holder);
        skip_because("this host does not allow ptrace");
    }
    finding notice = {""};
    for (int64_t end = aom_now() + PATIENCE; !strstr(notice.text, "is stuck") && aom_now() < end;)
        notice = notices_next(systemd, AOM_SECOND);
    finding later = notices_next(systemd, 2 * INTERVAL);
    /* A keeper may be held with the lock that the status needs. */
    json_t *status = NULL;
    if (strcmp(thread, "ho") == 0)
        rig_daemon_status(&self->daemon, NULL, &status, &(aom_error){0});
    size_t held = holder.count;
    tracer_detach(&holder);

    assert_true(held > 0);
    assert_contains(notice.text, "STATUS=loop ");
    assert_string_equal(later.text, "");
    if (strcmp(thread, "ho") == 0)
        assert_contains(json_string_value(json_array_get(json_object_get(status, "troubles"), 0)),
                        "loop \"ho\" is stuck");
    json_decref(status);
    scene_await_log(self, "watchdog will restart the daemon");
    assert_int_equal(aom_stream_count(ho->camera.output), commands);
    notices_await(systemd, MEAL);
    inquire_until(self, NULL, "troubles", NULL);
    client_exchange(ho);
    close(systemd);
}

int main(void)
{
    static const bool attached = false, without_a_camera = true;
    static const char frame_thread[] = "ho", keeper[] = "keeper";
    static const ranked two = {{"simd", "cpu"}, {2, false}};
    const struct CMUnitTest tests[] = {
        ranked_test(rank_0_feeds_it_from_under_mpirun, two),
        scene_test(it_is_fed_with_frames_and_without_a_camera),
        scene_test(it_is_fed_while_a_stream_is_awaited),
        scene_test(it_is_fed_while_a_frame_waits_at_the_gate),
        disk_test(it_is_fed_during_a_long_load),
        scene_test_with(it_is_fed_during_a_long_ramp, attached),
        scene_test_with(it_is_fed_during_a_long_ramp, without_a_camera),
        scene_test(a_stop_is_given_time_for_its_ramp),
        disk_test(a_start_is_given_time_while_it_gets_on),
        scene_test(a_start_that_hangs_is_left_to_time_out),
        scene_test_with(a_stuck_thread_starves_it, frame_thread),
        scene_test_with(a_stuck_thread_starves_it, keeper),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
