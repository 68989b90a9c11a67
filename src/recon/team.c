#include "recon/team.h"

#include <stdlib.h>

#include "base/beacon.h"
#include "base/clock.h"
#include "base/memory.h"
#include "base/thread.h"

#define SPIN (50 * AOM_US)

/* Tasks are numbered across all jobs, so a thread that wakes late takes a task of the present job
 * or none, and no job waits for a thread that has taken nothing. */
struct aom_team {
    /* The job: read only by a thread that holds one of its tasks. */
    void (*task)(void *context, size_t index);
    void *context;
    size_t first;

    atomic_size_t taken, done, end;
    aom_beacon begun, finished; /* numbers of jobs */
    atomic_bool closing;
    size_t started;
    pthread_t threads[AOM_TEAM_MOST_THREADS];
};

static void take_tasks(aom_team *self)
{
    for (size_t number = atomic_load(&self->taken); number < atomic_load(&self->end);) {
        if (!atomic_compare_exchange_weak(&self->taken, &number, number + 1))
            continue;
        size_t end = atomic_load(&self->end);
        self->task(self->context, number - self->first);
        if (atomic_fetch_add(&self->done, 1) + 1 == end)
            aom_beacon_set(&self->finished, aom_beacon_get(&self->finished) + 1);
        number = atomic_load(&self->taken);
    }
}

static void *serve(void *argument)
{
    aom_team *self = argument;
    for (;;) {
        uint32_t seen = aom_beacon_get(&self->begun);
        if (atomic_load(&self->closing))
            return NULL;
        take_tasks(self);
        aom_beacon_wait(&self->begun, seen, SPIN, AOM_NEVER);
    }
}

/* A thread that cannot be started leaves its share to the others. */
aom_team *aom_team_create(size_t threads)
{
    aom_team *self = calloc(1, sizeof *self);
    while (self && self->started + 1 < aom_min_size(threads, AOM_TEAM_MOST_THREADS) &&
           aom_thread_start(&self->threads[self->started], "aom-team", serve, self, NULL) == 0)
        self->started++;
    return self;
}

static void wake(aom_team *self)
{
    aom_beacon_set(&self->begun, aom_beacon_get(&self->begun) + 1);
}

void aom_team_destroy(aom_team *team)
{
    if (!team)
        return;
    atomic_store(&team->closing, true);
    wake(team);
    while (team->started > 0)
        pthread_join(team->threads[--team->started], NULL);
    free(team);
}

void aom_team_run(aom_team *team, size_t count, void (*task)(void *context, size_t index),
                  void *context)
{
    if (count <= 1 || team->started == 0) {
        for (size_t index = 0; index < count; index++)
            task(context, index);
        return;
    }
    uint32_t before = aom_beacon_get(&team->finished);
    team->task = task;
    team->context = context;
    team->first = atomic_load(&team->end);
    atomic_store(&team->end, team->first + count);
    wake(team);
    take_tasks(team);
    aom_beacon_wait(&team->finished, before, SPIN, AOM_NEVER);
}
