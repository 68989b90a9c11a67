/* What the daemon asks of its host for the process as a whole. */
#ifndef AOM_DAEMON_HOST_H
#define AOM_DAEMON_HOST_H

#include <sched.h>

/* Warns if the host refuses. */
void aom_lock_memory(void);

/* Moves every thread there is, including any that a GPU's driver has started. */
void aom_confine_threads(const cpu_set_t *cores);

#endif
