/* A run under mpirun. Every rank reads the same command line; only rank 0 prints and writes. */
#ifndef OFFLINE_RANKS_H
#define OFFLINE_RANKS_H

#include "offline/run.h"

/* Does nothing unless mpirun has started this process. Before any thread starts. */
int offline_ranks_join(offline_run *run, aom_error *error);
/* Fails unless all ranks have the same command line, but for what concerns only their hosts. */
int offline_ranks_compare(const offline_run *run, const char *command, aom_error *error);
/* Waits for all ranks, and gives the run's outcome. */
int offline_ranks_conclude(offline_run *run, int code, aom_error *error);

/* Whether this process is the one that prints and writes. */
bool offline_leads(const offline_run *run);
/* Whether Ctrl-C has come, or another rank has failed. */
bool offline_must_stop(const offline_run *run);

#endif
