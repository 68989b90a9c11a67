#include "bench/placement.h"

#include <sched.h>
#include <string.h>

#include "base/thread.h"
#include "rig/cores.h"

/* By trying them: an isolated core is outside our affinity, and yet may be used. */
static int check_cores(const bench_options *options, aom_error *error)
{
    cpu_set_t before;
    if (sched_getaffinity(0, sizeof before, &before) != 0)
        return aom_fail_system(error, errno, "cannot tell which cores this process may use");
    int code = 0;
    for (size_t i = 0; code == 0 && i < options->cores_given; i++)
        code = aom_thread_pin(pthread_self(), options->cores[i], error);
    sched_setaffinity(0, sizeof before, &before);
    return code != 0 ? aom_fail_within(error, code, "--cores") : 0;
}

static const char *caveat_of(const bench_placement *placement)
{
    if (placement->bench_pinned)
        return rig_cores_have_siblings(placement->cores, placement->pinned)
                   ? "Some threads share a physical core, which slows both."
                   : NULL;
    if (placement->wait == BENCH_WAIT_SPIN)
        return "Too few cores for each partition and the bench to have one: spinning threads "
               "take time from the others.";
    return "Too few cores for each partition and the bench to have one: waits are blocking, so "
           "the times include waking threads.";
}

static void find_spare(bench_placement *placement)
{
    sched_getaffinity(0, sizeof placement->spare, &placement->spare);
    cpu_set_t others = placement->spare;
    for (size_t i = 0; i < placement->pinned; i++)
        CPU_CLR(placement->cores[i], &others);
    placement->crowded = !placement->bench_pinned || CPU_COUNT(&others) == 0;
    if (CPU_COUNT(&others) > 0)
        placement->spare = others;
}

int bench_place(const bench_options *options, bench_placement *placement, aom_error *error)
{
    int code = check_cores(options, error);
    if (code != 0)
        return code;
    *placement = (bench_placement){.wait = (bench_wait)options->wait};
    memcpy(placement->cores, options->cores, sizeof options->cores);
    size_t threads = options->partitions + 1 + bench_remote_count(options);
    placement->bench_pinned = rig_cores_choose(placement->cores, options->cores_given, threads);
    placement->pinned = placement->bench_pinned ? threads : options->cores_given;
    if (placement->wait == BENCH_WAIT_AUTO)
        placement->wait = placement->bench_pinned ? BENCH_WAIT_SPIN : BENCH_WAIT_BLOCK;
    find_spare(placement);
    placement->caveat = caveat_of(placement);
    return 0;
}
