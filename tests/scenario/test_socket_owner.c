/* One daemon has a socket, whatever others do and whatever dead ones left. */
#include <signal.h>
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

#include "control/wire.h"
#include "support/bystander.h"
#include "support/caller.h"

static aom_path_text lock_of(const scene *self)
{
    return aom_path_format("%s.lock", self->daemon.socket.text);
}

static void kill_daemon(scene *self)
{
    rig_process_signal(&self->daemon.process, SIGKILL);
    assert_true(rig_process_wait(&self->daemon.process, PATIENCE));
}

static void spawn(rig_process *process, const scene *self, const char *log)
{
    aom_error error;
    assert_ok(rig_process_start(process, RIG_ARGV("aomatmuld", "-c", self->daemon.config.text), log,
                                &error));
}

static void await_answer_from(scene *self, pid_t pid)
{
    aom_error error;
    json_t *status = NULL;
    for (int64_t deadline = aom_now() + PATIENCE;
         rig_daemon_status(&self->daemon, NULL, &status, &error) != 0; aom_sleep(AOM_MS))
        if (error.code == ECHILD || aom_now() > deadline)
            fail_because("%s", error.message);
    assert_int_equal(json_integer_value(json_object_get(status, "pid")), pid);
    json_decref(status);
}

static void a_rival_is_refused_even_if_one_file_was_removed(void **state)
{
    scene *self = *state;
    client *ho = bystander_start(self);
    const char *const argv[] = {"aomatmuld", "-c", self->daemon.config.text, NULL};
    aom_path_text aside = aom_path_format("%s.aside", self->daemon.socket.text);
    assert_int_equal(rename(self->daemon.socket.text, aside.text), 0);
    assert_contains(run_expecting(1, argv).err, "another aomatmuld is using");
    assert_int_equal(rename(aside.text, self->daemon.socket.text), 0);

    assert_int_equal(unlink(lock_of(self).text), 0);
    assert_contains(run_expecting(1, argv).err, "another program is using");
    operator_opens_and_closes(self, ho);
    bystander_end(self);
}

static void of_those_that_start_at_once_over_leftovers_one_runs(void **state)
{
    scene *self = *state;
    client *ho = scene_add(self, "ho", 5, 12);
    scene_start(self);
    for (int round = 0; round < 2; round++) {
        kill_daemon(self);
        rig_process rivals[6];
        aom_path_text logs[COUNT(rivals)];
        for (size_t i = 0; i < COUNT(rivals); i++) {
            logs[i] = aom_path_format("%s.%zu", self->daemon.log.text, i);
            spawn(&rivals[i], self, logs[i].text);
        }
        size_t running = COUNT(rivals);
        for (int64_t deadline = aom_now() + PATIENCE; running > 1 && aom_now() < deadline;) {
            running = 0;
            for (size_t i = 0; i < COUNT(rivals); i++)
                running += !rig_process_wait(&rivals[i], AOM_MS);
        }
        assert_int_equal(running, 1);
        for (size_t i = 0; i < COUNT(rivals); i++) {
            if (rivals[i].pid != 0) {
                self->daemon.process = rivals[i];
                continue;
            }
            char *log = read_file(logs[i].text, NULL);
            assert_int_equal(rivals[i].status, 1);
            assert_contains(log, "another aomatmuld is using");
            free(log);
        }
        await_answer_from(self, self->daemon.process.pid);
        scene_join(self, ho);
        client_exchange(ho);
    }
}

static void either_leftover_alone_is_cleared(void **state)
{
    scene *self = *state;
    client *ho = scene_add(self, "ho", 5, 12);
    scene_start(self);
    for (int lock = 0; lock < 2; lock++) {
        int connected = dial(self);
        kill_daemon(self);
        assert_int_equal(unlink(lock ? lock_of(self).text : self->daemon.socket.text), 0);
        scene_start(self);
        client_exchange(ho);
        hear_the_end(connected);
    }
    scene_stop(self);
    assert_int_not_equal(access(lock_of(self).text, F_OK), 0);
}

/* The test plays a killed daemon that the kernel has not finished with. */
static void a_start_outwaits_a_daemon_that_is_dying(void **state)
{
    aom_error error;
    scene *self = *state;
    client *ho = scene_add(self, "ho", 5, 12);
    scene_configure(self);
    struct sockaddr_un address;
    assert_ok(aom_wire_address(self->daemon.socket.text, &address, &error));
    int dying = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    struct timeval patience = {.tv_sec = PATIENCE / AOM_SECOND};
    assert_int_equal(setsockopt(dying, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience), 0);
    assert_true(bind(dying, (struct sockaddr *)&address, sizeof address) == 0 &&
                listen(dying, 8) == 0);
    spawn(&self->daemon.process, self, self->daemon.log.text);
    int probe = accept(dying, NULL, NULL);
    assert_true(probe >= 0);
    close(probe);
    close(dying);
    await_answer_from(self, self->daemon.process.pid);
    scene_join(self, ho);
    client_exchange(ho);
}

static void a_daemon_that_lost_its_files_leaves_its_successors_alone(void **state)
{
    scene *self = *state;
    scene_add(self, "old", 5, 12);
    scene_start(self);
    assert_true(unlink(self->daemon.socket.text) == 0 && unlink(lock_of(self).text) == 0);
    self->other = self->daemon.process;
    self->daemon.process = (rig_process){0};
    client_close(&self->clients[--self->count]);

    client *ho = scene_add(self, "ho", 5, 12);
    scene_start(self);
    assert_int_equal(rig_process_stop(&self->other), 0);
    assert_int_equal(access(lock_of(self).text, F_OK), 0);
    operator_opens_and_closes(self, ho);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scene_test(a_rival_is_refused_even_if_one_file_was_removed),
        scene_test(of_those_that_start_at_once_over_leftovers_one_runs),
        scene_test(either_leftover_alone_is_cleared),
        scene_test(a_start_outwaits_a_daemon_that_is_dying),
        scene_test(a_daemon_that_lost_its_files_leaves_its_successors_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
