#include "bench/swaps.h"

#include <math.h>
#include <stdlib.h>

#include <aomatmul/sync.h>

#include "base/clock.h"
#include "bench/swapper.h"
#include "bench/turn.h"
#include "rig/latency.h"
#include "rig/truth.h"

#define RECORD_PATIENCE (10 * AOM_SECOND)

/* A few frames come round and round, so that every command can be checked as it arrives. */
typedef struct run {
    bench_turn *turn;
    bench_workload workloads[2];
    double *truths[2];
    aom_stream *sync;
    const bench_swapper *swapper;
    bool last;
    size_t room;
} run;

/* 0 if a later frame has replaced that one's record. */
static int find_generation(const run *self, uint64_t count, int64_t *generation, aom_error *error)
{
    const rig_camera *camera = &self->turn->contender->camera;
    aom_sync_row rows[1 + AOM_MAX_PARTITIONS];
    do {
        if (aom_stream_sem_wait(self->sync, AOM_SEMPTR_ENDED, camera->spin ? RECORD_PATIENCE : 0,
                                RECORD_PATIENCE) != 0)
            return aom_fail(error, ETIMEDOUT, "a frame was answered, but did not end");
        int code = aom_stream_read(self->sync, rows, NULL, RECORD_PATIENCE, error);
        if (code != 0)
            return code;
    } while ((uint64_t)rows[0].input_count < count);
    *generation = (uint64_t)rows[0].input_count == count ? rows[0].generation : 0;
    return 0;
}

static int keep_sample(run *self, int64_t latency, aom_error *error)
{
    bench_swaps *swaps = &self->turn->contender->swaps;
    if (swaps->answered == self->room) {
        self->room = 2 * self->room + 4096;
        int64_t *more = realloc(swaps->samples, self->room * sizeof *more);
        if (!more)
            return aom_fail_memory(error);
        swaps->samples = more;
    }
    swaps->samples[swaps->answered++] = latency;
    return 0;
}

/* One frame more after the last load, so that its matrix is checked too. */
static bool draw(void *context, size_t frame, float *pixels)
{
    run *self = context;
    if (self->last)
        return false;
    self->last = self->swapper->ended;
    self->turn->contender->swaps.sent++;
    bench_workload_frame(self->workloads, frame % BENCH_MOST_CHECKED, pixels);
    return true;
}

static int take(void *context, const bench_answer *answer, aom_error *error)
{
    run *self = context;
    bench_swaps *swaps = &self->turn->contender->swaps;
    int64_t generation = 0;
    int code = find_generation(self, answer->count, &generation, error);
    if (code != 0)
        return code;
    size_t rows = self->turn->workload->rows;
    const double *truth =
        self->truths[generation % 2 == 0] + answer->frame % BENCH_MOST_CHECKED * rows;
    if (generation > 0)
        swaps->error = fmax(swaps->error, rig_relative_error(answer->command, truth, rows));
    swaps->late += answer->late;
    return keep_sample(self, answer->latency, error);
}

static int play(run *self, bench_swapper *swapper, aom_error *error)
{
    bench_swaps *swaps = &self->turn->contender->swaps;
    int code = bench_swapper_prepare(swapper, error);
    if (code == 0)
        code = bench_turn_warm_up(self->turn, error);
    if (code == 0)
        code = bench_swapper_start(swapper, error);
    int64_t start = aom_now();
    self->swapper = swapper;
    if (code == 0)
        code = bench_turn_play(self->turn, &(bench_script){self, draw, take}, error);
    swaps->elapsed = aom_now() - start;
    rig_sort_durations(swaps->samples, swaps->answered);
    int loading = bench_swapper_finish(swapper, code == 0 ? error : NULL);
    return code != 0 ? code : loading;
}

int bench_swaps_play(bench_turn *turn, const bench_options *options,
                     const bench_placement *placement, const char *directory, aom_error *error)
{
    run self = {.turn = turn};
    int code = aom_stream_open(directory, aom_path_format("%s_sync", turn->contender->name).text,
                               &self.sync, error);
    for (size_t i = 0; code == 0 && i < 2; i++) {
        self.workloads[i] = (bench_workload){turn->workload->rows, turn->workload->columns,
                                             BENCH_MOST_CHECKED, i, 0};
        code = bench_workload_truths(&self.workloads[i], &self.truths[i], error);
    }
    bench_swapper swapper = {.contender = turn->contender,
                             .options = options,
                             .placement = placement,
                             .workloads = self.workloads};
    if (code == 0)
        code = play(&self, &swapper, error);
    aom_stream_close(self.sync);
    free(self.truths[0]);
    free(self.truths[1]);
    return code;
}
