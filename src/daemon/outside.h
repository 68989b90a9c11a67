/* `aomatmuld --reload` and `--stop`: a running daemon from outside, for a service manager. Both
 * find it through the socket that its configuration names, and wait for it. */
#ifndef AOM_DAEMON_OUTSIDE_H
#define AOM_DAEMON_OUTSIDE_H

#include <sys/types.h>

#include "base/error.h"

/* It must be that process. */
int aom_reload_request(const char *config_path, pid_t daemon, aom_error *error);
/* Unlike a signal to mpirun, this leaves time for a ramp. That none is running is no failure. */
int aom_stop_request(const char *config_path, aom_error *error);

#endif
