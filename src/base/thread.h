/* Starting threads, and giving them a core and a priority. */
#ifndef AOM_BASE_THREAD_H
#define AOM_BASE_THREAD_H

#include <pthread.h>

#include "base/error.h"

/* The thread takes no asynchronous signals. `name` shows in top, cut to 15 characters. */
int aom_thread_start(pthread_t *thread, const char *name, void *(*run)(void *), void *argument,
                     aom_error *error);
int aom_thread_pin(pthread_t thread, int core, aom_error *error);
/* SCHED_FIFO. */
int aom_thread_prioritise(pthread_t thread, int priority, aom_error *error);
/* Lists up to `room` of the cores this thread may use, highest first; returns how many it has. */
int aom_thread_cores(int *cores, int room);

#endif
