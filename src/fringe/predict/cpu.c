/* Adds up a prediction's terms on the CPU's threads. */
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "fringe/numbers.h"
#include "fringe/predict/beams.h"
#include "fringe/predict/job.h"

/* Fewer rows than these do not repay their stations' phasors. */
#define LEAST_LINKS 1024

/* A thread's own. */
typedef struct bench {
    aom_phasors phasors[AOM_PART_STATIONS];
    aom_complex sums[AOM_STOKES][AOM_PART_LINKS];
    aom_taper tapers[AOM_PART_STATIONS];
} __attribute__((aligned(64))) bench;

/* Of one chunk. */
typedef struct pass {
    aom_predict_job *job;
    size_t tasks;
    atomic_size_t done;
    atomic_int code; /* set, like `error`, only by thread 0 */
    aom_error *error;
} pass;

static double bytes(const aom_compute *compute, const aom_prediction *prediction, size_t rows,
                    size_t channels)
{
    (void)prediction, (void)rows, (void)channels;
    return (double)aom_compute_threads(compute) * sizeof(bench);
}

/* Several tasks for each thread, where there are rows enough. */
static size_t links_for(const aom_visibilities *visibilities, size_t threads)
{
    size_t even = visibilities->rows * visibilities->channels / (threads > 1 ? 4 * threads : 1);
    return even < LEAST_LINKS ? LEAST_LINKS : aom_min_size(even, AOM_PART_LINKS);
}

static int open_cpu(aom_predict_job *job, aom_error *error)
{
    const aom_visibilities *all = job->visibilities;
    size_t threads = (size_t)aom_compute_threads(job->compute);
    if (!(job->state = aligned_alloc(64, threads * sizeof(bench))))
        return aom_fail_memory(error);
    memset(all->values, 0, all->rows * all->channels * AOM_PRODUCTS * sizeof(aom_complex));
    return aom_plan_make(all, job->observation->antenna_count,
                         (aom_part_size){AOM_PART_STATIONS, links_for(all, threads)}, &job->plan,
                         error);
}

static void add_emitters(const aom_predict_job *job, const aom_terms *terms)
{
    aom_terms_kernel *plain = job->prediction->mixed ? aom_terms_add_mixed : aom_terms_add_double;
    for (int shape = 0; shape < AOM_SHAPES; shape++) {
        aom_terms_kernel *kernel = shape == AOM_SHAPELET ? aom_terms_add_shapelets : plain;
        kernel(terms, job->emitters.of[shape], job->emitters.count[shape]);
    }
}

/* One part in one channel. */
static void add_to(void *context, size_t index, int thread)
{
    pass *self = context;
    if (atomic_load(&self->code) != 0)
        return;
    aom_predict_job *job = self->job;
    size_t channels = job->visibilities->channels, channel = index % channels;
    const aom_part *part = &job->plan.parts[index / channels];
    bench *mine = (bench *)job->state + thread;
    aom_terms terms = {.part = part,
                       .frequency = job->observation->frequencies[channel],
                       .sums = mine->sums,
                       .phasors = mine->phasors};
    aom_beams_aim(job->prediction, job->observation, &terms, mine->tapers);
    for (int k = 0; k < AOM_STOKES; k++)
        memset(mine->sums[k], 0, part->link_count * sizeof(aom_complex));
    add_emitters(job, &terms);
    for (size_t j = 0; j < part->link_count; j++) {
        aom_complex *values =
            job->visibilities->values + (part->links[j].row * channels + channel) * AOM_PRODUCTS;
        for (int k = 0; k < AOM_STOKES; k++)
            values[k] = aom_plus(values[k], mine->sums[k][j]);
    }
    size_t done = atomic_fetch_add(&self->done, 1) + 1;
    if (thread == 0)
        atomic_store(&self->code,
                     aom_predict_report(job, (double)done / (double)self->tasks, self->error));
}

static int add(aom_predict_job *job, aom_error *error)
{
    pass self = {job, job->plan.part_count * job->visibilities->channels, .error = error};
    aom_compute_each(job->compute, self.tasks, add_to, &self);
    int code = atomic_load(&self.code);
    return code != 0 ? code : aom_predict_report(job, 1, error);
}

static int finish(aom_predict_job *job, aom_error *error)
{
    (void)job, (void)error;
    return 0;
}

static void close_cpu(aom_predict_job *job)
{
    free(job->state);
}

const aom_adder aom_adder_cpu = {bytes, open_cpu, add, finish, close_cpu};
