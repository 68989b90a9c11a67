/* The daemon's life, from reading its configuration to giving everything back. */
#ifndef AOM_DAEMON_DAEMON_H
#define AOM_DAEMON_DAEMON_H

#include "daemon/config.h"
#include "loop/loop.h"

typedef struct aom_daemon {
    aom_site site;
    aom_config config;
    size_t loops;
    aom_loop *loop[AOM_MAX_LOOPS];
} aom_daemon;

/* `daemon` starts as zeros. Both log what goes wrong, and set the site's `failed`. */
/* Returns once the site's `stop` is set, by the caller or by a failure. */
void aom_daemon_run(aom_daemon *daemon, const char *config_path);
void aom_daemon_check(aom_daemon *daemon, const char *config_path);

#endif
