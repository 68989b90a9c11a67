/* The configuration file. */
#ifndef AOM_DAEMON_CONFIG_H
#define AOM_DAEMON_CONFIG_H

#include "config/option.h"
#include "loop/settings.h"

#define AOM_MAX_LOOPS 64

typedef struct aom_config {
    char socket[PATH_MAX];
    char shm_dir[PATH_MAX];
    char state_dir[PATH_MAX];
    bool lock_memory;
    aom_origin socket_origin, state_origin;
    size_t loops;
    aom_loop_settings *loop;
} aom_config;

/* The keys outside `loops`. */
extern const aom_option aom_daemon_options[];

/* Checks all that can be checked without opening another file. Errors begin "file:line: ". */
int aom_config_read(const char *path, aom_config *config, aom_error *error);
void aom_config_free(aom_config *config);

#endif
