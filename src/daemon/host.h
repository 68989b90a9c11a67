/* What the daemon asks of its host for the process as a whole. */
#ifndef AOM_DAEMON_HOST_H
#define AOM_DAEMON_HOST_H

/* Warns if the host refuses. */
void aom_lock_memory(void);

#endif
