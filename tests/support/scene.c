#include "support/scene.h"

#include <glob.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/mock.h"

int scene_setup(void **state)
{
    scene *self = calloc(1, sizeof *self);
    if (!self || rig_scratch_create(&self->scratch, 0, NULL) != 0) {
        free(self);
        return -1;
    }
    self->parameter = *state;
    *state = self;
    return 0;
}

int scene_teardown(void **state)
{
    scene *self = *state;
    aom_error error;
    scene_thaw(self);
    rig_process_stop(&self->other);
    int code = self->daemon.process.pid != 0 ? rig_daemon_stop(&self->daemon, &error) : 0;
    if (code != 0)
        print_error("%s\n", error.message);
    for (size_t i = 0; i < self->count; i++)
        client_close(&self->clients[i]);
    rig_scratch_remove(&self->scratch);
    free(self);
    return code != 0 ? -1 : 0;
}

int scene_enter(void **state)
{
    return scene_setup(state) || chdir(((scene *)*state)->scratch.files);
}

int scene_leave(void **state)
{
    return chdir("/") || scene_teardown(state);
}

client *scene_add_bare(scene *self, const char *name, size_t rows, size_t columns)
{
    assert_true(self->count < SCENE_LOOPS);
    client *loop = &self->clients[self->count++];
    client_open(loop, &self->scratch, name, rows, columns);
    loop->seed = self->count;
    client_draw_matrix(loop, loop->matrix_file.text);
    return loop;
}

client *scene_add(scene *self, const char *name, size_t rows, size_t columns)
{
    client *loop = scene_add_bare(self, name, rows, columns);
    client_create_input(loop, AOM_FLOAT32, SHAPE(1, columns));
    client_create_output(loop, SHAPE(1, rows));
    return loop;
}

void scene_configure(scene *self)
{
    aom_error error;
    char loops[16384] = "";
    size_t used = 0;
    for (size_t i = 0; i < self->count; i++) {
        const client *loop = &self->clients[i];
        used += (size_t)snprintf(
            loops + used, sizeof loops - used,
            "%s{ name = \"%s\"; input = \"%s\"; output = \"%s\"; matrix = \"%s\";\n%s }",
            i > 0 ? ",\n" : "", loop->name, loop->input, loop->output, loop->matrix_file.text,
            loop->keys);
        assert_true(used < sizeof loops);
    }
    rig_process running = self->daemon.process;
    int code = rig_daemon_configure(&self->daemon, &self->scratch, "daemon", loops, &error);
    self->daemon.process = running;
    assert_ok(code);
    FILE *file = fopen(self->daemon.config.text, "ae");
    assert_non_null(file);
    fputs(self->general, file);
    assert_int_equal(fclose(file), 0);
}

void scene_launch(scene *self)
{
    aom_error error;
    scene_configure(self);
    assert_ok(rig_daemon_launch(&self->daemon, &error));
}

void scene_launch_with(scene *self, const char *const *mocks)
{
    aom_error error;
    scene_configure(self);
    mock_preload(mocks);
    int code = rig_daemon_launch(&self->daemon, &error);
    unsetenv("LD_PRELOAD");
    assert_ok(code);
}

void scene_start(scene *self)
{
    scene_launch(self);
    for (size_t i = 0; i < self->count; i++)
        scene_join(self, &self->clients[i]);
}

void scene_join(scene *self, client *loop)
{
    aom_error error;
    scene_await_state(self, loop, "closed");
    assert_ok(rig_camera_watch(&loop->camera, self->scratch.streams, loop->output, &error));
    client_open_sync(loop);
}

static bool is_stopped(pid_t pid)
{
    glob_t threads;
    bool all = glob(aom_path_format("/proc/%d/task/*/status", pid).text, 0, NULL, &threads) == 0;
    for (size_t i = 0; all && i < threads.gl_pathc; i++) {
        char *status = rig_read_text(threads.gl_pathv[i]);
        all = status && strstr(status, "State:\tT");
        free(status);
    }
    globfree(&threads);
    return all;
}

void scene_signal(scene *self, int rank, int number)
{
    pid_t pid = rig_daemon_pid(&self->daemon, rank);
    assert_true(pid > 0 && kill(pid, number) == 0);
    for (int64_t end = aom_now() + PATIENCE; number == SIGSTOP && !is_stopped(pid);
         aom_sleep(AOM_MS))
        assert_true(aom_now() < end);
}

void scene_stop(scene *self)
{
    if (self->daemon.process.pid != 0)
        scene_signal(self, 0, SIGTERM);
    scene_await_exit(self, 0);
}

void scene_await_exit(scene *self, int status)
{
    aom_error error;
    assert_true(rig_process_wait(&self->daemon.process, PATIENCE));
    if (self->daemon.process.status != status && rig_daemon_check(&self->daemon, &error) != 0)
        fail_because("expected status %d, but %s", status, error.message);
    assert_int_not_equal(access(self->daemon.socket.text, F_OK), 0);
    for (size_t i = 0; i < self->count; i++) {
        test_path sync = stream_path(self->scratch.streams, self->clients[i].sync_name);
        assert_int_not_equal(access(sync.text, F_OK), 0);
    }
}

void scene_freeze(scene *self)
{
    int status = 0;
    pid_t pid = self->daemon.process.pid;
    rig_process_signal(&self->daemon.process, SIGSTOP);
    assert_true(pid > 0 && waitpid(pid, &status, WUNTRACED) == pid && WIFSTOPPED(status));
}

void scene_thaw(scene *self)
{
    for (int rank = 0; rank < self->daemon.ranks.count; rank++)
        rig_process_signal(&(rig_process){.pid = rig_daemon_pid(&self->daemon, rank)}, SIGCONT);
    if (self->daemon.ranks.count == 0)
        rig_process_signal(&self->daemon.process, SIGCONT);
}

void scene_await_state(scene *self, const client *loop, const char *state)
{
    aom_error error;
    assert_ok(rig_daemon_await_state(&self->daemon, loop->name, state, PATIENCE, &error));
}

void scene_await_reason(scene *self, const client *loop, const char *state, const char *part)
{
    aom_error error;
    for (int64_t deadline = aom_now() + PATIENCE;; aom_sleep(AOM_MS)) {
        json_t *status = NULL;
        assert_ok(rig_daemon_status(&self->daemon, loop->name, &status, &error));
        const char *reason = json_string_value(json_object_get(status, "reason"));
        aom_path_text now = aom_path_format(
            "%s: %s", json_string_value(json_object_get(status, "state")), reason ? reason : "");
        json_decref(status);
        if (strncmp(now.text, state, strlen(state)) == 0 && strstr(now.text, part))
            return;
        if (aom_now() > deadline)
            fail_because("the loop is \"%s\", not %s because of \"%s\"", now.text, state, part);
    }
}

void scene_await_count(scene *self, const client *loop, const char *counter, int64_t least)
{
    aom_error error;
    assert_ok(rig_daemon_await_count(&self->daemon, loop->name, counter, least, PATIENCE, &error));
}

void scene_await_log(scene *self, const char *part)
{
    int64_t deadline = aom_now() + PATIENCE;
    for (bool found = false; !found;) {
        bool last = rig_process_wait(&self->daemon.process, AOM_MS) || aom_now() > deadline;
        char *log = rig_daemon_log(&self->daemon);
        if (last)
            assert_contains(log, part);
        found = log && strstr(log, part);
        free(log);
    }
}

int64_t scene_number(scene *self, const client *loop, const char *key)
{
    aom_error error;
    json_t *status = NULL;
    assert_ok(rig_daemon_status(&self->daemon, loop->name, &status, &error));
    const json_t *value = status;
    for (const char *rest = key; *rest; rest += *rest == '.') {
        char part[64];
        size_t length = strcspn(rest, ".");
        snprintf(part, sizeof part, "%.*s", (int)length, rest);
        value = json_object_get(value, part);
        rest += length;
    }
    if (!json_is_integer(value))
        fail_because("no integer \"%s\" is in %s", key, json_dumps(status, JSON_COMPACT));
    int64_t number = json_integer_value(value);
    json_decref(status);
    return number;
}

said run_expecting(int status, const char *const *argv)
{
    aom_error error;
    rig_output output;
    assert_ok(rig_run(argv, PATIENCE, &output, &error));
    said words;
    snprintf(words.out, sizeof words.out, "%s", output.out);
    snprintf(words.err, sizeof words.err, "%s", output.err);
    int found = output.status;
    rig_output_free(&output);
    if (found != status)
        fail_because("%s exited with %d, not %d:\n%s%s", argv[0], found, status, words.out,
                     words.err);
    return words;
}
