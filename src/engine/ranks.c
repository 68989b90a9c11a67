#include "engine/ranks.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <aomatmul/version.h>

#include "base/clock.h"
#include "base/proc.h"
#include "engine/module.h"

/* Changes with any message between ranks. */
#define PROTOCOL "protocol 1"
#define RANK_ENTRY "OMPI_COMM_WORLD_RANK="

#define SHORTEST_NAP (10 * AOM_US)
#define LONGEST_NAP (2 * AOM_MS)
/* A nap is this part of the wait so far. */
#define NAP_DIVISOR 128
#define GATHER_SPIN (200 * AOM_US)

static bool parent_is_rank(void)
{
    return aom_proc_has_entry(getppid(), "environ", '\0', RANK_ENTRY, strlen(RANK_ENTRY));
}

static const char *wish(void)
{
    const char *value = getenv("AOMATMUL_MPI");
    return value && *value ? value : NULL;
}

static bool is_under_mpirun(void)
{
    const char *count = getenv("OMPI_COMM_WORLD_SIZE");
    return count && strtol(count, NULL, 10) > 1;
}

bool aom_ranks_are_launched(void)
{
    const char *decided = wish();
    return decided ? strcmp(decided, "0") != 0 : is_under_mpirun() && !parent_is_rank();
}

bool aom_ranks_are_wrapped(void)
{
    return !wish() && is_under_mpirun() && parent_is_rank();
}

void aom_ranks_tune_process(void)
{
    /* A frame's messages then need no round trip before they leave. Open MPI 5 has the second name.
     */
    setenv("OMPI_MCA_btl_vader_eager_limit", "32768", 0);
    setenv("OMPI_MCA_btl_sm_eager_limit", "32768", 0);

    /* Left to itself, mpirun gives each of two ranks one core for all its threads. */
    static const char *const wishes[] = {
        "OMPI_MCA_hwloc_base_binding_policy", "OMPI_MCA_hwloc_base_cpu_list",
        "OMPI_MCA_hwloc_base_cpu_set", "OMPI_MCA_rmaps_base_mapping_policy",
        "OMPI_MCA_orte_rankfile"};
    bool unasked = getenv("OMPI_MCA_orte_bound_at_launch") && !parent_is_rank();
    for (size_t i = 0; i < sizeof wishes / sizeof *wishes; i++)
        unasked &= !getenv(wishes[i]);
    cpu_set_t cores;
    if (unasked && sched_getaffinity(getppid(), sizeof cores, &cores) == 0)
        sched_setaffinity(0, sizeof cores, &cores);
}

void aom_ranks_pause(int64_t waited, int64_t spin)
{
    int64_t nap = aom_earlier(waited / NAP_DIVISOR, LONGEST_NAP);
    if (waited < spin)
        aom_relax();
    else
        aom_sleep(nap > SHORTEST_NAP ? nap : SHORTEST_NAP);
}

/* Every rank gets all of `buffer`, of which rank r had bytes bounds[r] to bounds[r + 1]. */
static int gather(const aom_ranks *ranks, void *buffer, const size_t *bounds, aom_error *error)
{
    aom_post *post = NULL;
    int code = ranks->mpi->gather(ranks->world, buffer, bounds, &post, error);
    bool done = false;
    for (int64_t began = aom_now(); code == 0 && !done;) {
        code = ranks->mpi->test(post, &done, error);
        if (!done)
            aom_ranks_pause(aom_now() - began, GATHER_SPIN);
    }
    if (post)
        ranks->mpi->drop(post);
    return code;
}

/* Its size never changes, so that any two builds can tell each other what they are. */
typedef struct greeting {
    char build[128], host[64];
} greeting;

static int greet(const aom_ranks *self, const char *program, aom_error *error)
{
    if (self->count > AOM_MAX_RANKS)
        return aom_fail(error, EINVAL, "there may be %d ranks, not %d", AOM_MAX_RANKS, self->count);
    greeting *all = calloc((size_t)self->count, sizeof *all);
    if (!all)
        return aom_fail_memory(error);
    size_t bounds[AOM_MAX_RANKS + 1];
    for (int rank = 0; rank <= self->count; rank++)
        bounds[rank] = (size_t)rank * sizeof *all;
    greeting *own = &all[self->rank];
    snprintf(own->build, sizeof own->build, "%s " AOM_VERSION " (" PROTOCOL ", %zu bits)", program,
             8 * sizeof(size_t));
    gethostname(own->host, sizeof own->host - 1);
    int code = gather(self, all, bounds, error);
    for (int rank = 1; code == 0 && rank < self->count; rank++)
        if (strcmp(all[rank].build, all->build) != 0)
            code = aom_fail(error, EPROTO,
                            "rank %d on %s is %s, and rank 0 is %s; run one build on every host",
                            rank, all[rank].host, all[rank].build, all->build);
    free(all);
    return code;
}

int aom_ranks_enter(const char *program, aom_ranks **ranks, aom_error *error)
{
    *ranks = NULL;
    aom_ranks *self = calloc(1, sizeof *self);
    const void *table = NULL;
    int code = self ? aom_module_load_mpi(AOM_MPI_SYMBOL, &table, error) : aom_fail_memory(error);
    if (code == 0) {
        self->mpi = table;
        code = self->mpi->start(&self->world, &self->rank, &self->count, error);
    }
    if (code != 0) {
        free(self);
        return code;
    }
    *ranks = self;
    return greet(self, program, error);
}

void aom_ranks_leave(aom_ranks *ranks)
{
    if (ranks)
        ranks->mpi->finish(ranks->world);
    free(ranks);
}
