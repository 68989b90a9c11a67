#include "loop/placement.h"

#include "base/log.h"
#include "base/thread.h"
#include "loop/keys.h"
#include "loop/locality.h"

/* The cores that are being given out. */
typedef struct pool {
    const aom_topology *host;
    cpu_set_t spare, busy;
} pool;

/* Partitions on GPUs choose first, since only some cores suit them. */
static void take_cores(pool *from, const aom_loop_settings *loops, size_t count,
                       aom_integers *taken)
{
    for (int turn = 0; turn < 2; turn++)
        for (size_t i = 0; i < count; i++)
            for (size_t k = 0; k < taken[i].count; k++) {
                int device = aom_locality_device(&loops[i], k);
                if ((device == AOM_HOST) == turn)
                    taken[i].each[k] =
                        aom_locality_take(from->host, device, &from->spare, &from->busy);
            }
}

/* One core is always left. */
static void pick_cores(pool *from, const aom_loop_settings *loops, size_t count,
                       aom_placement *placements)
{
    aom_integers taken[count];
    size_t left = (size_t)CPU_COUNT(&from->spare);
    for (size_t i = 0; i < count; i++) {
        size_t wanted = aom_settings_partitions(&loops[i]);
        bool picks =
            placements[i].priority > 0 && placements[i].spin && placements[i].cores.count == 0;
        taken[i] = (aom_integers){.count = picks && left > wanted ? wanted : 0};
        left -= taken[i].count;
    }
    take_cores(from, loops, count, taken);
    for (size_t i = 0; i < count; i++)
        if (taken[i].count > 0)
            placements[i].cores = taken[i];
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

/* Each roamer takes the core that suits it best, and then a part of the others on that node. */
static void divide_spare(pool from, const aom_loop_settings *loops, size_t count,
                         aom_placement *placements)
{
    aom_integers taken[count];
    for (size_t i = 0; i < count; i++) {
        bool roams = placements[i].spin && placements[i].cores.count == 0;
        taken[i] = (aom_integers){.count = roams ? aom_settings_partitions(&loops[i]) : 0};
    }
    take_cores(&from, loops, count, taken);
    int cores[CPU_SETSIZE], held[CPU_SETSIZE] = {0};
    aom_placement *owners[CPU_SETSIZE];
    size_t roamers = 0;
    for (size_t i = 0; i < count; i++)
        for (size_t k = 0; k < taken[i].count && taken[i].each[k] >= 0; k++) {
            placements[i].roamer[taken[i].each[k]] = (unsigned char)(k + 1);
            owners[roamers] = &placements[i];
            cores[roamers++] = taken[i].each[k];
        }
    /* A core's hyperthreads go where the first of them went. */
    int first[CPU_SETSIZE];
    for (int core = 0; core < CPU_SETSIZE; core++) {
        first[core] = CPU_ISSET(core, &from.spare)
                          ? aom_locality_heir(from.host, core, cores, held, roamers)
                          : -1;
        if (first[core] < 0)
            continue;
        for (int other = 0; other < core && from.host->physical[core] != 0; other++)
            if (first[other] >= 0 && from.host->physical[other] == from.host->physical[core])
                first[core] = first[other];
        int heir = first[core];
        owners[heir]->roamer[core] = owners[heir]->roamer[cores[heir]];
        held[heir]++;
    }
}

static void place_memory(const aom_topology *host, const aom_loop_settings *loop,
                         aom_placement *placement)
{
    for (size_t k = 0; k < aom_settings_partitions(loop); k++) {
        int core = placement->cores.count > 0 ? placement->cores.each[k] : -1;
        for (int other = 0; core < 0 && other < CPU_SETSIZE; other++)
            if (placement->roamer[other] == k + 1)
                core = other;
        /* A loop that may yet choose the CPU keeps its memory by its core. */
        int device = loop->devices.count > 0 ? aom_locality_device(loop, k) : AOM_HOST;
        placement->node[k] = aom_locality_node(host, device, core);
        if (loop->cores.count > 0 && aom_locality_is_far(host, device, core))
            aom_log(AOM_LOG_WARNING,
                    "loop \"%s\": core %d is far from cuda:%d, which slows every frame; give "
                    "`cores` one on NUMA node %d",
                    loop->name, core, device, placement->node[k]);
    }
}

int aom_placement_plan(const aom_topology *host, const aom_loop_settings *loops, size_t count,
                       cpu_set_t *spare, aom_placement *placements, aom_error *error)
{
    if (count == 0)
        return 0;
    pool cores = {.host = host, .spare = *spare};
    for (size_t i = 0; i < count; i++) {
        placements[i] = (aom_placement){.cores = loops[i].cores,
                                        .priority = loops[i].priority,
                                        .spin = loops[i].wait == AOM_WAIT_SPIN};
        for (size_t k = 0; k < loops[i].cores.count; k++) {
            CPU_CLR(loops[i].cores.each[k], &cores.spare);
            CPU_SET(loops[i].cores.each[k], &cores.busy);
        }
    }
    pick_cores(&cores, loops, count, placements);

    for (size_t i = 0; i < count; i++) {
        if (!placements[i].spin ||
            crowding(loops, placements, count, i, CPU_COUNT(&cores.spare), error) == 0)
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
    if (CPU_COUNT(&cores.spare) > 0)
        *spare = cores.spare;
    divide_spare(cores, loops, count, placements);
    for (size_t i = 0; i < count; i++)
        place_memory(host, &loops[i], &placements[i]);
    return 0;
}

static void confine(const aom_placement *placement, size_t partition, pthread_t thread)
{
    cpu_set_t share;
    CPU_ZERO(&share);
    for (int core = 0; core < CPU_SETSIZE; core++)
        if (placement->roamer[core] == partition + 1)
            CPU_SET(core, &share);
    if (CPU_COUNT(&share) > 0)
        pthread_setaffinity_np(thread, sizeof share, &share);
}

void aom_placement_apply(const aom_placement *placement, size_t partition, pthread_t thread,
                         const char *loop)
{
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
