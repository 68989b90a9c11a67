/* The real aomatmuld, on a scratch directory's socket and streams. */
#ifndef RIG_DAEMON_H
#define RIG_DAEMON_H

#include <jansson.h>

#include "rig/ranks.h"
#include "rig/scratch.h"

/* All zeros may be stopped. */
typedef struct rig_daemon {
    rig_process process; /* with ranks, mpirun */
    rig_ranks ranks;     /* for the next launch; configuring keeps it */
    aom_path_text config, socket, log;
} rig_daemon;

/* Writes NAME.conf among the scratch files, so that paths in it are relative to those. `loops` is
 * what stands inside `loops = ( ... );`, and begins on line 1. Daemons that share a scratch
 * directory need different names. */
int rig_daemon_configure(rig_daemon *daemon, const rig_scratch *scratch, const char *name,
                         const char *loops, aom_error *error);
/* Starts it, or starts it again, and waits until it answers. If it exits instead, the error is
 * ECHILD and quotes its log, and process.status is its exit status. */
int rig_daemon_launch(rig_daemon *daemon, aom_error *error);
/* Both of those. */
int rig_daemon_start(rig_daemon *daemon, const rig_scratch *scratch, const char *name,
                     const char *loops, aom_error *error);
/* A launch without the wait. */
int rig_daemon_spawn(rig_daemon *daemon, aom_error *error);
/* Stops it if it is running. ECHILD, quoting the log, unless process.status is then 0. */
int rig_daemon_stop(rig_daemon *daemon, aom_error *error);

/* The process of that rank, or without ranks the daemon's; 0 if there is none. */
pid_t rig_daemon_pid(const rig_daemon *daemon, int rank);
/* ECHILD, quoting the log, if it is not running. */
int rig_daemon_check(rig_daemon *daemon, aom_error *error);
/* What it has written since its last launch. The caller frees it. */
char *rig_daemon_log(const rig_daemon *daemon);

/* That loop's object, or the whole reply for NULL. The caller gives it to json_decref. */
int rig_daemon_status(rig_daemon *daemon, const char *loop, json_t **status, aom_error *error);
/* Waits until the loop's "state" is this one. */
int rig_daemon_await_state(rig_daemon *daemon, const char *loop, const char *state,
                           int64_t timeout_ns, aom_error *error);
/* Waits until one of the loop's counters, such as "rejected", is at least `least`. */
int rig_daemon_await_count(rig_daemon *daemon, const char *loop, const char *counter,
                           json_int_t least, int64_t timeout_ns, aom_error *error);

#endif
