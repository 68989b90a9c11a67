#include "daemon/daemon.h"

#include <stdlib.h>
#include <unistd.h>

#include <systemd/sd-daemon.h>

#include <aomatmul/version.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/thread.h"
#include "control/listener.h"
#include "daemon/commands.h"
#include "daemon/host.h"
#include "loop/locality.h"

static bool is_stopping(const aom_daemon *daemon)
{
    return aom_beacon_get(&daemon->site.stop) != 0;
}

static void fail(aom_daemon *daemon, const aom_error *error)
{
    aom_log(AOM_LOG_ERROR, "%s", error->message);
    daemon->site.failed = true;
}

static bool may_use_gpu(const aom_config *config)
{
    for (size_t i = 0; i < config->loops; i++)
        for (size_t k = 0; k < aom_settings_partitions(&config->loop[i]); k++)
            if (aom_locality_device(&config->loop[i], k) != AOM_HOST)
                return true;
    return false;
}

static int configure(aom_daemon *daemon, bool checking, aom_placement *placements, aom_error *error)
{
    aom_config *config = &daemon->config;
    int code = aom_config_read(daemon->config_path, config, error);
    if (code == 0)
        code = aom_job_match(&daemon->job, config, checking, error);
    if (code != 0)
        return code;
    if (!realpath(config->shm_dir, daemon->shm_dir))
        return aom_fail_system(error, errno, "%s", config->shm_dir);
    daemon->site.directory = config->shm_dir;
    daemon->site.stash = config->state_dir[0] ? config->state_dir : NULL;
    cpu_set_t spare;
    if (sched_getaffinity(0, sizeof spare, &spare) != 0)
        return aom_fail_system(error, errno, "cannot tell which cores this process may use");
    aom_topology host;
    aom_topology_read(&host, may_use_gpu(config) ? aom_gpu_identify : NULL);
    code = aom_placement_plan(&host, config->loop, config->loops, &spare, placements, error);
    if (code != 0)
        return code;
    /* Every thread that is started from here on inherits this, and keeps off the loops' cores. */
    sched_setaffinity(0, sizeof spare, &spare);
    aom_confine_threads(&spare);
    code = aom_devices_create(&daemon->site.devices, error);
    if (code == 0)
        aom_devices_attach(daemon->site.devices, daemon->job.cluster);
    return code;
}

static void unconfigure(aom_daemon *daemon)
{
    aom_devices_destroy(daemon->site.devices);
    aom_config_free(&daemon->config);
}

static int start_loops(aom_daemon *daemon, const aom_placement *placements, aom_error *error)
{
    aom_config *config = &daemon->config;
    int code = 0;
    for (size_t i = 0; code == 0 && i < config->loops && !is_stopping(daemon); i++) {
        code = aom_member_create(&daemon->member[i], &daemon->site, config, i, &placements[i],
                                 daemon->reset_state, error);
        daemon->members += code == 0;
    }
    for (size_t i = 0; code == 0 && i < daemon->members && !is_stopping(daemon); i++)
        code = aom_loop_start(daemon->member[i].loop, error);
    for (size_t i = 0; code == 0 && i < daemon->members && !is_stopping(daemon); i++)
        aom_member_settle(&daemon->member[i]);
    /* A stop cuts short what another rank was being sent. */
    return code == ECANCELED && is_stopping(daemon) ? 0 : code;
}

static void add_troubles(aom_daemon *daemon, json_t *status)
{
    json_t *troubles = json_array();
    for (size_t i = 0; i < daemon->members; i++) {
        aom_member *member = &daemon->member[i];
        aom_error why;
        if (aom_watchdog_objects(&daemon->watchdog, member, &why))
            json_array_append_new(troubles, aom_json_text(why.message));
        aom_trouble_list(&member->marker.trouble, troubles);
        aom_trouble_list(&member->trouble, troubles);
    }
    if (json_array_size(troubles) > 0)
        json_object_set(status, "troubles", troubles);
    json_decref(troubles);
}

static int answer(void *daemon, const aom_request *request, aom_message *reply, aom_error *error)
{
    int code = aom_daemon_answer(daemon, request, reply, error);
    if (code == 0 && json_object_get(reply->body, "loops"))
        add_troubles(daemon, reply->body);
    return code;
}

static int open_socket(aom_daemon *daemon, aom_listener *listener, aom_server **server,
                       aom_error *error)
{
    int code = aom_listener_listen(listener, error);
    if (code != 0)
        return aom_fail_within(error, code, "%s", daemon->config.socket_origin.text);
    return aom_server_start(listener->socket, answer, daemon, server, error);
}

/* On a thread of its own, so that a stop does not wait for a reload's files. */
static void *serve_reloads(void *argument)
{
    aom_daemon *daemon = argument;
    for (uint32_t done = 0; aom_beacon_wait(&daemon->reloads, done, 0, AOM_NEVER);) {
        done = aom_beacon_get(&daemon->reloads);
        if (is_stopping(daemon))
            break;
        aom_error error;
        aom_daemon_reload(daemon, &(aom_author){"SIGHUP", daemon->hup_uid, daemon->hup_pid},
                          &error);
    }
    return NULL;
}

static void keep_watch(aom_daemon *daemon)
{
    for (int64_t pause = 0; !aom_beacon_wait(&daemon->site.stop, 0, 0, aom_now() + pause);) {
        pause = aom_watchdog_tend(&daemon->watchdog, daemon->member, daemon->members);
        for (size_t i = 0; i < daemon->members; i++)
            aom_marker_retry(&daemon->member[i].marker);
    }
}

static void serve(aom_daemon *daemon, const aom_placement *placements, aom_listener *listener)
{
    aom_error error;
    aom_server *server = NULL;
    aom_watchdog_init(&daemon->watchdog);
    if (daemon->config.lock_memory) {
        aom_lock_memory();
        aom_job_lock_memory(&daemon->job);
    }
    if (start_loops(daemon, placements, &error) != 0 ||
        (!is_stopping(daemon) && open_socket(daemon, listener, &server, &error) != 0))
        fail(daemon, &error);
    pthread_t reloader;
    bool reloading =
        server && aom_thread_start(&reloader, "reload", serve_reloads, daemon, &error) == 0;
    if (server && !reloading)
        fail(daemon, &error);
    if (reloading) {
        aom_log(AOM_LOG_INFO, "version " AOM_VERSION " is ready at %s, with streams in %s",
                daemon->config.socket, daemon->config.shm_dir);
        daemon->ready = true;
        sd_notify(0, "READY=1");
        keep_watch(daemon);
        sd_notify(0, "STOPPING=1");
    }

    /* What others can see goes first; the rest may be cut short by the deadline of a stop. */
    aom_beacon_set(&daemon->site.stop, 1);
    aom_listener_withdraw(listener);
    for (size_t i = 0; i < daemon->members; i++)
        aom_loop_halt(daemon->member[i].loop);
    aom_server_stop(server);
    if (listener->socket >= 0)
        close(listener->socket);
    aom_beacon_set(&daemon->reloads, aom_beacon_get(&daemon->reloads) + 1);
    if (reloading)
        pthread_join(reloader, NULL);
    for (size_t i = 0; i < daemon->members; i++)
        aom_member_destroy(&daemon->member[i]);
}

void aom_daemon_run(aom_daemon *daemon)
{
    aom_error error;
    aom_placement placements[AOM_MAX_LOOPS];
    aom_listener listener;
    int code = configure(daemon, false, placements, &error);
    if (code == 0 && (code = aom_listener_claim(&listener, daemon->config.socket, &error)) != 0)
        aom_error_prepend(&error, code, "%s", daemon->config.socket_origin.text);
    if (code == 0)
        serve(daemon, placements, &listener);
    else
        fail(daemon, &error);
    unconfigure(daemon);
}

void aom_daemon_check(aom_daemon *daemon)
{
    aom_error error;
    aom_placement placements[AOM_MAX_LOOPS];
    if (configure(daemon, true, placements, &error) != 0)
        fail(daemon, &error);
    else
        for (size_t i = 0; i < daemon->config.loops; i++)
            if (aom_member_check(&daemon->site, &daemon->config, i, daemon->reset_state, &error) !=
                0)
                fail(daemon, &error);
    unconfigure(daemon);
}
