#include "loop/placement.h"

#include "base/log.h"
#include "base/thread.h"
#include "loop/keys.h"

/* From the top, since the system's own work gathers on the lowest cores. One is always left. */
static void pick_cores(size_t wanted, cpu_set_t *spare, aom_integers *cores)
{
    if ((size_t)CPU_COUNT(spare) <= wanted)
        return;
    for (int core = CPU_SETSIZE - 1; cores->count < wanted; core--)
        if (CPU_ISSET(core, spare)) {
            cores->each[cores->count++] = core;
            CPU_CLR(core, spare);
        }
}

/* One of this loop's cores that has more than one thread, or -1. */
static int shared_core(const aom_placement *placements, size_t count, const aom_integers *cores)
{
    for (size_t i = 0; i < cores->count; i++) {
        int threads = 0;
        for (size_t loop = 0; loop < count; loop++)
            for (size_t k = 0; k < placements[loop].cores.count; k++)
                threads += placements[loop].cores.each[k] == cores->each[i];
        if (threads > 1)
            return cores->each[i];
    }
    return -1;
}

static size_t unpinned_spinners(const aom_loop_settings *loops, const aom_placement *placements,
                                size_t count)
{
    size_t threads = 0;
    for (size_t i = 0; i < count; i++)
        if (loops[i].wait == AOM_WAIT_SPIN && placements[i].cores.count == 0)
            threads += aom_settings_partitions(&loops[i]);
    return threads;
}

/* Why this loop's threads do not each have a core to spin on; 0 if they do. */
static int crowding(const aom_loop_settings *loops, const aom_placement *placements, size_t count,
                    size_t index, int spare, aom_error *why)
{
    const aom_placement *mine = &placements[index];
    int core = shared_core(placements, count, &mine->cores);
    if (core >= 0)
        return aom_fail(why, EINVAL, "core %d is given to more than one thread", core);
    if (mine->priority > 0 && (spare == 0 || mine->cores.count == 0))
        return aom_fail(why, EINVAL,
                        "there are too few cores for one a partition and one more for the "
                        "daemon's other threads");
    size_t threads = unpinned_spinners(loops, placements, count);
    if (mine->cores.count == 0 && threads > (size_t)spare)
        return aom_fail(why, EINVAL, "%zu threads would spin on %d cores", threads, spare);
    return 0;
}

static void rank_roamers(const aom_loop_settings *loops, aom_placement *placements, size_t count,
                         const cpu_set_t *spare)
{
    size_t rank = 0, roamers = unpinned_spinners(loops, placements, count);
    for (size_t i = 0; i < count; i++) {
        if (!placements[i].spin || placements[i].cores.count > 0)
            continue;
        placements[i].spare = *spare;
        placements[i].rank = rank;
        placements[i].roamers = roamers;
        rank += aom_settings_partitions(&loops[i]);
    }
}

int aom_placement_plan(const aom_loop_settings *loops, size_t count, cpu_set_t *spare,
                       aom_placement *placements, aom_error *error)
{
    cpu_set_t all = *spare;
    for (size_t i = 0; i < count; i++) {
        placements[i] = (aom_placement){.cores = loops[i].cores,
                                        .priority = loops[i].priority,
                                        .spin = loops[i].wait == AOM_WAIT_SPIN};
        for (size_t k = 0; k < loops[i].cores.count; k++)
            CPU_CLR(loops[i].cores.each[k], spare);
    }
    for (size_t i = 0; i < count; i++)
        if (placements[i].priority > 0 && placements[i].spin && placements[i].cores.count == 0)
            pick_cores(aom_settings_partitions(&loops[i]), spare, &placements[i].cores);

    for (size_t i = 0; i < count; i++) {
        if (!placements[i].spin ||
            crowding(loops, placements, count, i, CPU_COUNT(spare), error) == 0)
            continue;
        if (placements[i].priority > 0) {
            aom_error_set(
                error, EINVAL,
                "`priority` is refused, since a real-time thread that spins starves "
                "whatever shares its core, and %s; change `cores`, or set wait = \"block\"",
                error->message);
            return aom_blame(&loops[i], "priority", error);
        }
        aom_log(AOM_LOG_WARNING, "loop \"%s\": sleeping between frames instead of spinning: %s",
                loops[i].name, error->message);
        placements[i].spin = false;
    }
    if (CPU_COUNT(spare) == 0)
        *spare = all;
    rank_roamers(loops, placements, count, spare);
    return 0;
}

static void confine(const aom_placement *placement, size_t partition, pthread_t thread)
{
    cpu_set_t share;
    CPU_ZERO(&share);
    size_t seen = 0;
    for (int core = 0; core < CPU_SETSIZE; core++)
        if (CPU_ISSET(core, &placement->spare) &&
            seen++ % placement->roamers == placement->rank + partition)
            CPU_SET(core, &share);
    pthread_setaffinity_np(thread, sizeof share, &share);
}

void aom_placement_apply(const aom_placement *placement, size_t partition, pthread_t thread,
                         const char *loop)
{
    if (placement->roamers > 1)
        confine(placement, partition, thread);
    aom_error error;
    bool astray = placement->cores.count > 0 &&
                  aom_thread_pin(thread, placement->cores.each[partition], &error) != 0;
    /* Away from its core, it could spin on top of any other thread. */
    bool demoted = astray && placement->spin && placement->priority > 0;
    if (astray && loop)
        aom_log(AOM_LOG_WARNING, "loop \"%s\": %s; partition %zu runs on any core%s", loop,
                error.message, partition, demoted ? ", and so without real-time priority" : "");
    if (placement->priority > 0 && !demoted &&
        aom_thread_prioritise(thread, placement->priority, &error) != 0 && loop)
        aom_log(AOM_LOG_WARNING, "loop \"%s\": %s; partition %zu runs at normal priority", loop,
                error.message, partition);
}
