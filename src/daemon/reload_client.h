/* `aomatmuld --reload`: the other side of a reload, for a service manager. */
#ifndef AOM_DAEMON_RELOAD_CLIENT_H
#define AOM_DAEMON_RELOAD_CLIENT_H

#include <sys/types.h>

#include "base/error.h"

/* Has that process reload, through the socket that its configuration names, and waits for it. */
int aom_reload_request(const char *config_path, pid_t daemon, aom_error *error);

#endif
