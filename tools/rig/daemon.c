#include "rig/daemon.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <aomatmul/control.h>

#include "base/clock.h"
#include "rig/interrupt.h"

/* Enough for a gigabyte of matrix from a slow disk, and for CUDA to compile a kernel. */
#define LAUNCH_TIME (180 * AOM_SECOND)
#define STOP_TIME (30 * AOM_SECOND)
#define POLL_TIME (5 * AOM_MS)

int rig_daemon_configure(rig_daemon *daemon, const rig_scratch *scratch, const char *name,
                         const char *loops, aom_error *error)
{
    *daemon = (rig_daemon){.ranks = daemon->ranks,
                           .config = aom_path_format("%s/%s.conf", scratch->files, name),
                           .socket = aom_path_format("%s/%s.sock", scratch->streams, name),
                           .log = aom_path_format("%s/%s.log", scratch->files, name)};
    FILE *file = fopen(daemon->config.text, "we");
    if (!file)
        return aom_fail_system(error, errno, "cannot create %s", daemon->config.text);
    int written = fprintf(file, "loops = (%s\n);\nsocket = \"%s\";\nshm_dir = \"%s\";\n", loops,
                          daemon->socket.text, scratch->streams);
    if (fclose(file) != 0 || written < 0)
        return aom_fail_system(error, errno, "cannot write %s", daemon->config.text);
    return 0;
}

char *rig_daemon_log(const rig_daemon *daemon)
{
    return rig_read_text(daemon->log.text);
}

static int explain_exit(const rig_daemon *daemon, aom_error *error)
{
    return rig_process_explain(&daemon->process, "aomatmuld", daemon->log.text, error);
}

int rig_daemon_check(rig_daemon *daemon, aom_error *error)
{
    return rig_process_wait(&daemon->process, 0) ? explain_exit(daemon, error) : 0;
}

pid_t rig_daemon_pid(const rig_daemon *daemon, int rank)
{
    return daemon->ranks.count > 0 ? rig_rank_process(&daemon->process, rank) : daemon->process.pid;
}

int rig_daemon_stop(rig_daemon *daemon, aom_error *error)
{
    /* mpirun takes a signal of its own for a failure. */
    pid_t first = daemon->ranks.count > 0 ? rig_daemon_pid(daemon, 0) : 0;
    if (first > 0 && kill(first, SIGTERM) == 0)
        rig_process_wait(&daemon->process, STOP_TIME);
    return rig_process_stop(&daemon->process) != 0 ? explain_exit(daemon, error) : 0;
}

static int ask(const rig_daemon *daemon, const char *loop, char **reply, aom_error *error)
{
    aom_control *control = NULL;
    int code = aom_control_connect(daemon->socket.text, &control, error);
    if (code != 0)
        return code;
    code = aom_control_status(control, loop, reply, error);
    aom_control_close(control);
    return code;
}

int rig_daemon_spawn(rig_daemon *daemon, aom_error *error)
{
    rig_command command;
    int code = rig_ranks_command(daemon->ranks, RIG_ARGV("aomatmuld", "-c", daemon->config.text),
                                 &command, error);
    return code != 0 ? code
                     : rig_process_start(&daemon->process, command.argv, daemon->log.text, error);
}

int rig_daemon_launch(rig_daemon *daemon, aom_error *error)
{
    int64_t deadline = aom_now() + LAUNCH_TIME;
    int code = rig_daemon_spawn(daemon, error);
    while (code == 0 && ask(daemon, NULL, NULL, error) != 0) {
        if (aom_now() >= deadline)
            code = aom_fail_within(error, ETIMEDOUT, "aomatmuld does not answer");
        else if (rig_process_wait(&daemon->process, POLL_TIME))
            code = explain_exit(daemon, error);
        else
            code = rig_interrupt_check(error);
    }
    if (code != 0)
        rig_process_stop(&daemon->process);
    return code;
}

int rig_daemon_start(rig_daemon *daemon, const rig_scratch *scratch, const char *name,
                     const char *loops, aom_error *error)
{
    int code = rig_daemon_configure(daemon, scratch, name, loops, error);
    return code != 0 ? code : rig_daemon_launch(daemon, error);
}

int rig_daemon_status(rig_daemon *daemon, const char *loop, json_t **status, aom_error *error)
{
    *status = NULL;
    char *reply = NULL;
    int code = ask(daemon, loop, &reply, error);
    if (code != 0)
        return rig_daemon_check(daemon, error) != 0 ? ECHILD : code;
    json_t *whole = json_loads(reply, 0, NULL);
    *status = json_incref(loop ? json_array_get(json_object_get(whole, "loops"), 0) : whole);
    if (!*status)
        code = aom_fail(error, EPROTO, "aomatmuld's status is not understood: %s", reply);
    json_decref(whole);
    free(reply);
    return code;
}

static bool has_reached(const json_t *value, const json_t *goal)
{
    if (json_is_integer(goal))
        return json_is_integer(value) && json_integer_value(value) >= json_integer_value(goal);
    return json_equal(value, goal);
}

static int explain_timeout(const char *key, const json_t *goal, const json_t *status,
                           aom_error *error)
{
    char *wanted = json_dumps(goal, JSON_ENCODE_ANY), *found = json_dumps(status, JSON_COMPACT);
    int code = wanted && found ? aom_fail(error, ETIMEDOUT, "the loop's %s did not reach %s: %s",
                                          key, wanted, found)
                               : aom_fail_memory(error);
    free(wanted);
    free(found);
    return code;
}

/* Takes over `goal`. */
static int await(rig_daemon *daemon, const char *loop, const char *key, json_t *goal,
                 int64_t timeout_ns, aom_error *error)
{
    int64_t deadline = aom_later(aom_now(), timeout_ns);
    int code = 0;
    for (bool reached = false; code == 0 && !reached;) {
        json_t *status = NULL;
        code = rig_daemon_status(daemon, loop, &status, error);
        reached = has_reached(json_object_get(status, key), goal);
        if (code == 0 && !reached) {
            code = aom_now() < deadline ? rig_interrupt_check(error)
                                        : explain_timeout(key, goal, status, error);
            aom_sleep(POLL_TIME);
        }
        json_decref(status);
    }
    json_decref(goal);
    return code;
}

int rig_daemon_await_state(rig_daemon *daemon, const char *loop, const char *state,
                           int64_t timeout_ns, aom_error *error)
{
    return await(daemon, loop, "state", json_string(state), timeout_ns, error);
}

int rig_daemon_await_count(rig_daemon *daemon, const char *loop, const char *counter,
                           json_int_t least, int64_t timeout_ns, aom_error *error)
{
    return await(daemon, loop, counter, json_integer(least), timeout_ns, error);
}
