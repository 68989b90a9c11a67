#include "daemon/job.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/log.h"
#include "daemon/worker/worker.h"
#include "loop/keys.h"
#include "loop/partitions.h"

/* Seconds. Leaving MPI waits for every rank, and one may die meanwhile. */
#define LEAVING_TIME 10

static void leave(aom_job *job)
{
    alarm(LEAVING_TIME);
    aom_ranks_leave(job->ranks);
    alarm(0);
    job->ranks = NULL;
}

static bool has_stop_signal(void *signals)
{
    int received;
    while ((received = sigtimedwait(signals, NULL, &(struct timespec){0})) == SIGHUP)
        continue;
    return received > 0;
}

/* After a failure it does not leave MPI, which is what has mpirun end the others. */
static int work(aom_job *job, sigset_t signals)
{
    aom_error error;
    /* Longer than rank 0's patience, so that rank 0 is the one to report a cut between them. */
    aom_worker_config config = {job->ranks, 2 * AOM_LONGEST_SILENCE, has_stop_signal, &signals};
    if (aom_worker_serve(&config, &error) != 0) {
        aom_log(AOM_LOG_ERROR, "%s", error.message);
        return EXIT_FAILURE;
    }
    leave(job);
    return EXIT_SUCCESS;
}

static void lose(aom_site *site, int rank, const char *why)
{
    aom_log(AOM_LOG_ERROR, "rank %d is lost: %s", rank, why);
    site->failed = true;
    aom_beacon_set(&site->stop, 1);
}

/* A worker's signal becomes this process's. */
static void stop_site(void *site, int rank, const aom_error *fault)
{
    if (fault) {
        lose(site, rank, fault->message);
    } else if (!aom_beacon_get(&((aom_site *)site)->stop)) {
        aom_log(AOM_LOG_INFO, "rank %d has been told to stop", rank);
        kill(getpid(), SIGTERM);
    }
}

void aom_job_stop(const aom_job *job, aom_site *site, pid_t sender)
{
    bool doubtful =
        job->cluster && !aom_beacon_get(&site->stop) && (sender == getppid() || sender == getpid());
    int missing = doubtful ? aom_cluster_call_roll(job->cluster) : 0;
    if (missing > 0)
        lose(site, missing, "it does not answer, and the job is being ended");
    aom_beacon_set(&site->stop, 1);
}

bool aom_job_join(aom_job *job, aom_site *site, const sigset_t *signals, int *status)
{
    if (!aom_ranks_are_launched())
        return true;
    /* MPI's threads inherit this. */
    pthread_sigmask(SIG_BLOCK, signals, NULL);
    aom_ranks_tune_process();
    aom_error error;
    *status = EXIT_FAILURE;
    if (aom_ranks_enter("aomatmuld", &job->ranks, &error) != 0) {
        if (!job->ranks || job->ranks->rank == 0)
            aom_log(AOM_LOG_ERROR, "%s", error.message);
        leave(job);
        return false;
    }
    if (job->ranks->rank > 0) {
        *status = work(job, *signals);
        return false;
    }
    aom_cluster_config config = {job->ranks, AOM_LONGEST_SILENCE, &site->stop, stop_site, site};
    if (aom_cluster_create(&config, &job->cluster, &error) == 0)
        return true;
    aom_log(AOM_LOG_ERROR, "%s", error.message);
    return false;
}

/* Where it does not leave MPI, mpirun kills what is left once this process has ended. */
void aom_job_end(aom_job *job, bool quiet)
{
    if (!job->cluster || !aom_cluster_dismiss(job->cluster) || !quiet)
        return;
    aom_cluster_destroy(job->cluster);
    job->cluster = NULL;
    leave(job);
}

static int refuse_count(const aom_job *job, const aom_loop_settings *loop, int wanted,
                        aom_error *error)
{
    if (job->ranks)
        aom_error_set(error, EINVAL,
                      "`devices` names rank %d, but mpirun has started %d ranks; give it -n %d",
                      wanted - 1, job->ranks->count, wanted);
    else if (aom_ranks_are_wrapped())
        aom_error_set(error, EINVAL, "`devices` names rank %d, and " AOM_WRAPPED_ADVICE,
                      wanted - 1);
    else
        aom_error_set(error, EINVAL,
                      "`devices` names rank %d, so start the daemon with `mpirun -n %d aomatmuld`",
                      wanted - 1, wanted);
    return aom_blame(loop, "devices", error);
}

typedef struct seat {
    int rank, core;
} seat;

/* None unless its worker's thread has a core. */
static seat seat_of(const aom_loop_settings *loop, size_t partition)
{
    int core = aom_settings_rank_core(loop, partition);
    return (seat){core >= 0 ? aom_settings_rank(loop, partition) : 0, core};
}

static int count_sitters(const aom_config *config, seat wanted)
{
    int count = 0;
    for (size_t i = 0; i < config->loops; i++)
        for (size_t k = 0; k < config->loop[i].devices.count; k++) {
            seat other = seat_of(&config->loop[i], k);
            count += other.rank == wanted.rank && other.core == wanted.core;
        }
    return count;
}

static int check_cores(const aom_config *config, aom_error *error)
{
    for (const aom_loop_settings *loop = config->loop; loop < config->loop + config->loops; loop++)
        for (size_t k = 0; loop->wait == AOM_WAIT_SPIN && k < loop->devices.count; k++) {
            seat it = seat_of(loop, k);
            if (it.rank == 0 || count_sitters(config, it) == 1)
                continue;
            aom_error_set(error, EINVAL,
                          "core %d of rank %d is given to more than one thread, and one would "
                          "spin; change `rank_cores`, or set wait = \"block\"",
                          it.core, it.rank);
            return aom_blame(loop, "rank_cores", error);
        }
    return 0;
}

static int check_count(const aom_job *job, const aom_config *config, bool checking,
                       aom_error *error)
{
    bool named[AOM_MAX_RANKS] = {true};
    const aom_loop_settings *widest = config->loop;
    int wanted = 1, started = job->ranks ? job->ranks->count : 1;
    for (size_t i = 0; i < config->loops; i++)
        for (size_t k = 0; k < config->loop[i].devices.count; k++) {
            int rank = aom_settings_rank(&config->loop[i], k);
            named[rank] = true;
            widest = rank >= wanted ? &config->loop[i] : widest;
            wanted = rank >= wanted ? rank + 1 : wanted;
        }
    for (int rank = 1; rank < wanted; rank++)
        if (!named[rank]) {
            aom_error_set(error, EINVAL,
                          "`devices` names rank %d, and no loop has a device on rank %d",
                          wanted - 1, rank);
            return aom_blame(widest, "devices", error);
        }
    if (started > wanted) {
        aom_error_set(error, EINVAL,
                      "mpirun has started %d ranks, and no loop has a device on rank %d; give it "
                      "-n %d, or add \"rank%d:cpu\" to `devices`",
                      started, wanted, wanted, wanted);
        return aom_blame(widest, "devices", error);
    }
    if (started == wanted)
        return 0;
    if (!checking || job->ranks)
        return refuse_count(job, widest, wanted, error);
    aom_log(AOM_LOG_WARNING,
            "could not verify the devices of other ranks; check under `mpirun -n %d` for that",
            wanted);
    return 0;
}

int aom_job_match(const aom_job *job, const aom_config *config, bool checking, aom_error *error)
{
    int code = check_cores(config, error);
    return code != 0 ? code : check_count(job, config, checking, error);
}

void aom_job_lock_memory(const aom_job *job)
{
    for (int rank = 1; job->cluster && rank < job->ranks->count; rank++)
        aom_cluster_order_later(job->cluster, rank, &(aom_order){.kind = AOM_ORDER_LOCK_MEMORY});
}
