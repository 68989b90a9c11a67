#include "bench/timing.h"

#include <string.h>

#include "bench/modal.h"

typedef struct timing {
    const bench_workload *workload;
    bench_contender *contender;
    size_t first, total;
} timing;

static bool draw(void *context, size_t frame, float *pixels)
{
    const timing *self = context;
    if (self->first + frame == self->total)
        return false;
    bench_workload_frame(self->workload, self->first + frame, pixels);
    return true;
}

static int take(void *context, const bench_answer *answer, aom_error *error)
{
    (void)error;
    const timing *self = context;
    bench_tally *tally = &self->contender->tally;
    bench_tally_add(tally, answer->latency);
    tally->late += answer->late;
    bool modal = self->contender->modal;
    if (modal && !answer->before)
        return 0;
    float *kept = bench_tally_keep(tally, self->workload, self->first + answer->frame);
    if (kept && modal)
        bench_modal_increment(answer->command, answer->before, self->workload->rows, kept);
    else if (kept)
        memcpy(kept, answer->command, self->workload->rows * sizeof *kept);
    return 0;
}

int bench_time_turn(bench_turn *turn, size_t total, aom_error *error)
{
    bench_contender *contender = turn->contender;
    timing self = {turn->workload, contender, contender->tally.sent, total};
    int64_t start = contender->camera.sent;
    int code = bench_turn_play(turn, &(bench_script){&self, draw, take}, error);
    contender->tally.sent = total;
    contender->tally.elapsed += contender->camera.sent - start;
    return code;
}
