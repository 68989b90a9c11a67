/* The test in systemd's place: a NOTIFY_SOCKET of its own. */
#ifndef TESTS_SUPPORT_NOTICES_H
#define TESTS_SUPPORT_NOTICES_H

#include "support/inquiry.h"

/* Configures and starts the daemon, without waiting for it. With an interval of 0 there is no
 * watchdog. Returns the socket, for the caller to close. The daemon blocks if it is never read. */
int notices_launch(scene *self, int64_t watchdog_interval);
/* The next one, or "" after the timeout. */
finding notices_next(int socket, int64_t timeout);
/* Passes over others, until one contains `part`. */
finding notices_await(int socket, const char *part);

#endif
