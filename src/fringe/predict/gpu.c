/* Adds up a prediction's terms on GPUs. Each takes an equal share of the parts, and keeps their
 * sums until the whole sky has gone by. It works on one chunk while the host reads the next. */
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "fringe/predict/beams.h"
#include "fringe/predict/device.h"
#include "fringe/predict/job.h"

/* Sums come back in pieces, and threads put each in its rows. */
#define PIECE_BYTES ((size_t)16 << 20)
#define TASK_BYTES ((size_t)2 << 20)

typedef struct share {
    aom_predict_gpu *gpu;
    const aom_link *links;
    size_t link_count;
} share;

typedef struct crew {
    const aom_predict_gpu_ops *ops;
    size_t count;
    share shares[];
} crew;

typedef struct piece {
    const aom_visibilities *to;
    const aom_link *links;
    const aom_complex *sums;
    size_t count, each; /* links, in all and for one task */
} piece;

static size_t row_bytes(size_t channels)
{
    return channels * AOM_STOKES * sizeof(aom_complex);
}

static double bytes(const aom_compute *compute, const aom_prediction *prediction, size_t rows,
                    size_t channels)
{
    double pieces = (double)aom_compute_gpus(compute) * (double)PIECE_BYTES;
    double sums = (double)rows * (double)row_bytes(channels);
    double tapers = prediction->beam_count > 0 ? 2.0 * (double)rows * sizeof(aom_taper) : 0;
    return (sums < pieces ? sums : pieces) + tapers;
}

static bool has_tapers(const aom_prediction *prediction)
{
    for (size_t i = 0; i < prediction->beam_count; i++)
        if (prediction->beams[i].width > 0)
            return true;
    return false;
}

/* For free(). A flat beam's is all zeros. */
static aom_taper *aim(const aom_predict_job *job, const aom_predict_share *work)
{
    aom_taper *tapers = calloc(work->station_count + 1, sizeof *tapers), room[AOM_PART_STATIONS];
    for (size_t i = 0, first = 0; tapers && i < work->part_count; i++) {
        aom_terms terms = {.part = &work->parts[i], .frequency = 1};
        aom_beams_aim(job->prediction, job->observation, &terms, room);
        for (size_t s = 0; s < terms.part->station_count; s++, first++)
            if (terms.taper_of[s])
                tapers[first] = *terms.taper_of[s];
    }
    return tapers;
}

static int open_share(aom_predict_job *job, size_t first, size_t end, aom_error *error)
{
    crew *self = job->state;
    aom_workspace *workspace = NULL;
    int code = aom_compute_workspace(job->compute, (int)self->count, &workspace, error);
    if (code != 0)
        return code;
    aom_predict_share work = {
        job->plan.parts + first, end - first, .frequencies = job->observation->frequencies,
        .channels = job->observation->channels, .mixed = job->prediction->mixed};
    for (size_t i = 0; i < work.part_count; i++) {
        work.station_count += work.parts[i].station_count;
        work.link_count += work.parts[i].link_count;
    }
    aom_taper *tapers = NULL;
    if (has_tapers(job->prediction) && !(work.tapers = tapers = aim(job, &work)))
        return aom_fail_memory(error);
    share *mine = &self->shares[self->count++];
    *mine = (share){.links = work.parts->links, .link_count = work.link_count};
    code = self->ops->open(workspace, &work, &mine->gpu, error);
    free(tapers);
    return code;
}

static int open_gpus(aom_predict_job *job, aom_error *error)
{
    const void *ops = NULL;
    int code = aom_compute_symbol(job->compute, AOM_PREDICT_SYMBOL, &ops, error);
    if (code == 0)
        code = aom_plan_make(job->visibilities, job->observation->antenna_count,
                             (aom_part_size){AOM_GPU_PART_STATIONS, AOM_GPU_PART_LINKS}, &job->plan,
                             error);
    if (code != 0)
        return code;
    size_t parts = job->plan.part_count;
    size_t count = aom_min_size(parts, (size_t)aom_compute_gpus(job->compute));
    crew *self = job->state = calloc(1, sizeof *self + count * sizeof *self->shares);
    if (!self)
        return aom_fail_memory(error);
    self->ops = ops;
    for (size_t i = 0; code == 0 && i < count; i++)
        code = open_share(job, i * parts / count, (i + 1) * parts / count, error);
    return code;
}

static int add(aom_predict_job *job, aom_error *error)
{
    const crew *self = job->state;
    int code = 0;
    for (size_t i = 0; code == 0 && i < self->count; i++)
        code = self->ops->add(self->shares[i].gpu, &job->emitters, error);
    return code != 0 ? code : aom_predict_report(job, 0, error);
}

static void place(void *context, size_t task, int thread)
{
    (void)thread;
    const piece *self = context;
    size_t values = self->to->channels * AOM_STOKES;
    for (size_t i = task * self->each; i < aom_min_size((task + 1) * self->each, self->count); i++)
        memcpy(self->to->values + self->links[i].row * values, self->sums + i * values,
               values * sizeof *self->sums);
}

static int collect(const aom_predict_job *job, const share *from, aom_error *error)
{
    const crew *self = job->state;
    size_t each = row_bytes(job->visibilities->channels), most = PIECE_BYTES / each;
    for (size_t first = 0; first < from->link_count; first += most) {
        piece some = {job->visibilities, from->links + first,
                      .count = aom_min_size(most, from->link_count - first),
                      .each = (TASK_BYTES + each - 1) / each};
        int code = self->ops->fetch(from->gpu, first, some.count, &some.sums, error);
        if (code != 0)
            return code;
        aom_compute_each(job->compute, (some.count + some.each - 1) / some.each, place, &some);
    }
    return 0;
}

_Static_assert(PIECE_BYTES / AOM_STOKES / sizeof(aom_complex) >= AOM_MAX_CHANNELS,
               "a piece holds a row");

static int finish(aom_predict_job *job, aom_error *error)
{
    const crew *self = job->state;
    int code = 0;
    for (size_t i = 0; code == 0 && i < self->count; i++)
        code = collect(job, &self->shares[i], error);
    return code != 0 ? code : aom_predict_report(job, 1, error);
}

static void close_gpus(aom_predict_job *job)
{
    crew *self = job->state;
    for (size_t i = 0; self && i < self->count; i++)
        self->ops->close(self->shares[i].gpu);
    free(self);
}

const aom_adder aom_adder_gpu = {bytes, open_gpus, add, finish, close_gpus};
