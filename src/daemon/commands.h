/* The requests that the daemon answers. docs/protocol.md describes them. */
#ifndef AOM_DAEMON_COMMANDS_H
#define AOM_DAEMON_COMMANDS_H

#include "control/server.h"

/* Its context is the aom_daemon. It needs no socket: aom_parse_request makes a body of bytes. */
aom_handler aom_daemon_answer;

#endif
