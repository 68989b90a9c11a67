/* The daemon's life, from reading its configuration to giving everything back. */
#ifndef AOM_DAEMON_DAEMON_H
#define AOM_DAEMON_DAEMON_H

#include "daemon/job.h"
#include "daemon/manager.h"
#include "daemon/member.h"

typedef struct aom_daemon {
    /* The caller's; the rest starts as zeros. */
    const char *config_path;
    bool reset_state;
    aom_job job;

    aom_site site;
    aom_config config;      /* as at the start, but its loops are their members' `configured` */
    char shm_dir[PATH_MAX]; /* its `shm_dir`, as a client in any folder can find it */
    size_t members;
    aom_member member[AOM_MAX_LOOPS];
    aom_watchdog watchdog;
    atomic_bool ready; /* the start is over */

    aom_beacon reloads;    /* one more for each that a signal asks for */
    _Atomic uid_t hup_uid; /* who sent the last */
    _Atomic pid_t hup_pid;
    /* Through a whole reload, so that an older reading of the file never follows a newer. */
    pthread_mutex_t reloading;
    pthread_mutex_t lock; /* over the next */
    aom_error reload_error;
} aom_daemon;

/* Both log what goes wrong, and set the site's `failed`. */
/* Returns once the site's `stop` is set, by the caller or by a failure. */
void aom_daemon_run(aom_daemon *daemon);
void aom_daemon_check(aom_daemon *daemon);

/* Reads the configuration again, and changes every loop or none. */
int aom_daemon_reload(aom_daemon *daemon, const aom_author *author, aom_error *error);

#endif
