#include "bench/tally.h"

#include <math.h>

#include "base/memory.h"
#include "rig/truth.h"

int bench_tally_create(bench_tally *tally, const bench_workload *workload, aom_error *error)
{
    *tally = (bench_tally){
        .samples = aom_pages_alloc(workload->frames * sizeof *tally->samples),
        .commands = aom_pages_alloc(BENCH_MOST_CHECKED * workload->rows * sizeof *tally->commands),
    };
    return tally->samples && tally->commands ? 0 : aom_fail_memory(error);
}

void bench_tally_free(bench_tally *tally)
{
    aom_pages_free(tally->samples);
    aom_pages_free(tally->commands);
    *tally = (bench_tally){0};
}

void bench_tally_add(bench_tally *tally, int64_t latency)
{
    tally->samples[tally->answered++] = latency;
}

float *bench_tally_keep(bench_tally *tally, const bench_workload *workload, size_t frame)
{
    while (tally->next_check < bench_workload_checks(workload) &&
           bench_workload_checked_frame(workload, tally->next_check) <= frame) {
        size_t check = tally->next_check++;
        tally->kept[check] = bench_workload_checked_frame(workload, check) == frame;
        if (tally->kept[check])
            return tally->commands + check * workload->rows;
    }
    return NULL;
}

void bench_tally_conclude(bench_tally *tally, const bench_workload *workload, const double *truths)
{
    rig_sort_durations(tally->samples, tally->answered);
    tally->median =
        rig_percentile(tally->samples, tally->answered, tally->sent - tally->answered, 500);
    size_t rows = workload->rows;
    for (size_t check = 0; truths && check < bench_workload_checks(workload); check++) {
        if (!tally->kept[check])
            continue;
        tally->checked++;
        tally->error = fmax(tally->error, rig_relative_error(tally->commands + check * rows,
                                                             truths + check * rows, rows));
    }
}
