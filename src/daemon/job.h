/* The daemon as one of mpirun's ranks. Without mpirun, none of this does anything. */
#ifndef AOM_DAEMON_JOB_H
#define AOM_DAEMON_JOB_H

#include <signal.h>

#include "daemon/config.h"
#include "engine/remote/cluster.h"
#include "loop/loop.h"

/* Starts as zeros. */
typedef struct aom_job {
    aom_ranks *ranks;
    aom_cluster *cluster; /* on rank 0 */
} aom_job;

/* Before any thread is started. On rank 0, a worker's signal or death will stop the site. False if
 * this process is to do no more, but exit with `status`: it is a worker, and has served until it
 * was told to quit, or something has failed and been logged. `signals` are blocked first. */
bool aom_job_join(aom_job *job, aom_site *site, const sigset_t *signals, int *status);
/* Stops the site, for a signal. mpirun also sends one when a rank has died, and then the mirror is
 * to be held, so the workers are counted first. */
void aom_job_stop(const aom_job *job, aom_site *site, pid_t sender);
/* Ends every worker. `quiet` says that no other thread is left that could use them. */
void aom_job_end(aom_job *job, bool quiet);

/* Whether the ranks are those that the configuration names. For a check, having none is only
 * something that cannot be verified. */
int aom_job_match(const aom_job *job, const aom_config *config, bool checking, aom_error *error);
void aom_job_lock_memory(const aom_job *job);

#endif
