/* The requests that the daemon answers. docs/control.md describes them. */
#ifndef AOM_DAEMON_COMMANDS_H
#define AOM_DAEMON_COMMANDS_H

#include "control/server.h"

/* Its context is the aom_daemon. */
aom_handler aom_daemon_answer;

#endif
