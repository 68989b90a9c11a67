/* Where a loop's threads run, one for each partition, and how they wait. */
#ifndef AOM_LOOP_PLACEMENT_H
#define AOM_LOOP_PLACEMENT_H

#include <pthread.h>
#include <sched.h>

#include "loop/settings.h"
#include "loop/topology.h"

typedef struct aom_placement {
    aom_integers cores; /* none: the scheduler chooses */
    int priority;       /* 0: none */
    bool spin;
    /* Threads that spin without a core of their own divide the rest among them, or the scheduler
     * would at times let one spin out its time slice on top of another that it is waiting for. */
    unsigned char roamer[CPU_SETSIZE]; /* for each core, its partition plus one, or 0 */
    int node[AOM_MAX_PARTITIONS];      /* for each partition's memory, or AOM_ANY_NODE */
} aom_placement;

/* Places all the loops of a process that may use the cores in `*spare`, and leaves there the cores
 * for its other threads. Refuses a real-time priority for a thread that would spin on a shared
 * core; without a priority such a loop sleeps instead, with a warning. */
int aom_placement_plan(const aom_topology *host, const aom_loop_settings *loops, size_t count,
                       cpu_set_t *spare, aom_placement *placements, aom_error *error);
/* Warns of whatever the host refuses, unless `loop` is NULL. */
void aom_placement_apply(const aom_placement *placement, size_t partition, pthread_t thread,
                         const char *loop);

#endif
