#include "bench/tally.h"

#include <math.h>
#include <string.h>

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

void bench_tally_add(bench_tally *tally, const bench_workload *workload, size_t frame,
                     int64_t latency, const float *command)
{
    tally->samples[tally->answered++] = latency;
    for (; tally->next_check < bench_workload_checks(workload); tally->next_check++) {
        size_t check = tally->next_check, wanted = bench_workload_checked_frame(workload, check);
        if (wanted > frame)
            return;
        tally->kept[check] = wanted == frame;
        if (wanted == frame)
            memcpy(tally->commands + check * workload->rows, command,
                   workload->rows * sizeof *command);
    }
}

void bench_tally_conclude(bench_tally *tally, const bench_workload *workload, const double *truths)
{
    tally->latency = rig_latency_of(tally->samples, tally->answered);
    size_t rows = workload->rows;
    for (size_t check = 0; check < bench_workload_checks(workload); check++) {
        if (!tally->kept[check])
            continue;
        tally->checked++;
        tally->error = fmax(tally->error, rig_relative_error(tally->commands + check * rows,
                                                             truths + check * rows, rows));
    }
}
