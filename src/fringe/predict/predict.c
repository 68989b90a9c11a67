#include "fringe/predict/predict.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "fringe/numbers.h"
#include "fringe/predict/beams.h"
#include "fringe/visibility.h"
#include "recon/compute.h"

#define USUAL_CHUNK 16384
#define MOST_CHUNK_TERMS 1e10
/* A component and its emitter, with room to spare for a list of fluxes. */
#define CHUNK_ITEM_BYTES 1024.0
/* Fewer rows than these do not repay their stations' phasors. */
#define LEAST_LINKS 1024

/* A thread's own. */
typedef struct bench {
    aom_phasors phasors[AOM_PART_STATIONS];
    aom_complex sums[AOM_STOKES][AOM_PART_LINKS];
    aom_taper tapers[AOM_PART_STATIONS];
} __attribute__((aligned(64))) bench;

typedef struct job {
    aom_compute *compute;
    const aom_observation *observation;
    const aom_prediction *prediction;
    aom_visibilities *visibilities;
    aom_plan plan;
    bench *benches;

    aom_emitters emitters; /* of the chunk in hand */
    size_t below;

    aom_stretch stretch;
    double items, items_done, chunk_items; /* points, Gaussians and shapelet terms */
    atomic_size_t tasks_done, bad_row;     /* the row counts from 1 */
    atomic_int code;                       /* set, like `error`, only by thread 0 */
    aom_error *error;
} job;

static size_t task_count(const job *self)
{
    return self->plan.part_count * self->visibilities->channels;
}

static int report(job *self, double of_chunk)
{
    double share = (self->items_done + of_chunk * self->chunk_items) / fmax(self->items, 1);
    return aom_stretch_report(self->compute, &self->stretch, share, 1, self->error);
}

static void add_emitters(const job *self, const aom_terms *terms)
{
    aom_terms_kernel *plain = self->prediction->mixed ? aom_terms_add_mixed : aom_terms_add_double;
    for (int shape = 0; shape < AOM_SHAPES; shape++) {
        aom_terms_kernel *kernel = shape == AOM_SHAPELET ? aom_terms_add_shapelets : plain;
        kernel(terms, self->emitters.of[shape], self->emitters.count[shape]);
    }
}

/* One part in one channel. Until the end, a visibility's four values are I, Q, U and V. */
static void add_chunk_to(void *context, size_t index, int thread)
{
    job *self = context;
    if (atomic_load(&self->code) != 0)
        return;
    size_t channels = self->visibilities->channels, channel = index % channels;
    const aom_part *part = &self->plan.parts[index / channels];
    bench *mine = &self->benches[thread];
    aom_terms terms = {.part = part,
                       .frequency = self->observation->frequencies[channel],
                       .sums = mine->sums,
                       .phasors = mine->phasors};
    aom_beams_aim(self->prediction, self->observation, &terms, mine->tapers);
    for (int k = 0; k < AOM_STOKES; k++)
        memset(mine->sums[k], 0, part->link_count * sizeof(aom_complex));
    add_emitters(self, &terms);
    for (size_t j = 0; j < part->link_count; j++) {
        aom_complex *values =
            self->visibilities->values + (part->links[j].row * channels + channel) * AOM_PRODUCTS;
        for (int k = 0; k < AOM_STOKES; k++)
            values[k] = aom_plus(values[k], mine->sums[k][j]);
    }
    size_t done = atomic_fetch_add(&self->tasks_done, 1) + 1;
    if (thread == 0)
        atomic_store(&self->code, report(self, (double)done / (double)task_count(self)));
}

static void count_chunk(job *self, const aom_component *components, size_t count)
{
    self->items_done += self->chunk_items;
    self->chunk_items = 0;
    for (size_t i = 0; i < count; i++) {
        const aom_component *each = &components[i];
        self->chunk_items += each->shape == AOM_SHAPELET ? (double)each->term_count : 1;
        self->below += !each->continued && !aom_component_is_up(each, self->observation);
    }
}

static int add_chunk(void *context, const aom_component *components, size_t count, aom_error *error)
{
    job *self = context;
    count_chunk(self, components, count);
    int code = aom_emitters_take(&self->emitters, self->observation, components, count, error);
    if (code != 0)
        return code;
    atomic_store(&self->tasks_done, 0);
    aom_compute_each(self->compute, task_count(self), add_chunk_to, self);
    code = atomic_load(&self->code);
    return code != 0 ? code : report(self, 1);
}

static void correlate_part(void *context, size_t index, int thread)
{
    (void)thread;
    job *self = context;
    const aom_part *part = &self->plan.parts[index];
    size_t channels = self->visibilities->channels;
    for (size_t j = 0; j < part->link_count; j++) {
        size_t row = part->links[j].row;
        aom_complex *values = self->visibilities->values + row * channels * AOM_PRODUCTS;
        aom_beams_correlate(self->prediction, &self->visibilities->baselines[row], channels,
                            values);
        for (size_t i = 0; i < channels * AOM_PRODUCTS; i++)
            if (!isfinite(values[i].re) || !isfinite(values[i].im))
                atomic_store(&self->bad_row, row + 1);
    }
}

static int correlate(job *self, aom_error *error)
{
    aom_compute_each(self->compute, self->plan.part_count, correlate_part, self);
    size_t row = atomic_load(&self->bad_row);
    if (row == 0)
        return 0;
    const aom_baseline *bad = &self->visibilities->baselines[row - 1];
    return aom_fail(error, ERANGE,
                    "the visibility of antennas %u and %u overflows; check the sky's fluxes and "
                    "spectra at these frequencies",
                    bad->first + 1, bad->second + 1);
}

static size_t chunk_for(const aom_prediction *prediction, const aom_visibilities *visibilities)
{
    double fits = MOST_CHUNK_TERMS / ((double)visibilities->rows * (double)visibilities->channels);
    return prediction->chunk > 0 ? prediction->chunk : (size_t)fmax(1, fmin(fits, USUAL_CHUNK));
}

/* Several tasks for each thread, where there are rows enough. */
static size_t links_for(const aom_compute *compute, const aom_visibilities *visibilities)
{
    size_t threads = (size_t)aom_compute_threads(compute);
    size_t even = visibilities->rows * visibilities->channels / (threads > 1 ? 4 * threads : 1);
    return even < LEAST_LINKS ? LEAST_LINKS : aom_min_size(even, AOM_PART_LINKS);
}

static size_t items_in(const aom_sky *sky)
{
    const aom_sky_info *info = aom_sky_describe(sky);
    return info->points + info->gaussians + info->terms;
}

double aom_predict_bytes(const aom_compute *compute, const aom_sky *sky,
                         const aom_prediction *prediction, size_t rows)
{
    size_t chunk = prediction->chunk > 0 ? prediction->chunk : USUAL_CHUNK;
    return (double)aom_compute_threads(compute) * sizeof(bench) +
           (double)rows * AOM_PLAN_ROW_BYTES +
           (double)aom_min_size(chunk, items_in(sky)) * CHUNK_ITEM_BYTES;
}

int aom_predict_within(aom_compute *compute, const aom_observation *observation, aom_sky *sky,
                       const aom_prediction *prediction, aom_stretch stretch,
                       aom_visibilities *visibilities, size_t *below, aom_error *error)
{
    int code = aom_visibilities_check(observation, visibilities, error);
    if (code != 0 || visibilities->rows == 0)
        return code;
    job self = {.compute = compute,
                .observation = observation,
                .prediction = prediction,
                .visibilities = visibilities,
                .benches = aligned_alloc(64, (size_t)aom_compute_threads(compute) * sizeof(bench)),
                .stretch = stretch,
                .items = (double)items_in(sky),
                .error = error};
    if (!self.benches)
        return aom_fail_memory(error);
    memset(visibilities->values, 0,
           visibilities->rows * visibilities->channels * AOM_PRODUCTS * sizeof(aom_complex));
    code = aom_plan_make(visibilities, observation->antenna_count, links_for(compute, visibilities),
                         &self.plan, error);
    if (code == 0)
        code = aom_sky_read(sky, chunk_for(prediction, visibilities), add_chunk, &self, error);
    if (code == 0)
        code = correlate(&self, error);
    *below += self.below;
    aom_emitters_free(&self.emitters);
    aom_plan_free(&self.plan);
    free(self.benches);
    return code;
}

int aom_predict(aom_compute *compute, const aom_observation *observation, aom_sky *sky,
                const aom_prediction *prediction, aom_visibilities *visibilities, aom_error *error)
{
    const aom_prediction usual = {0};
    prediction = prediction ? prediction : &usual;
    int code = aom_fringe_require_cpu(compute, error);
    if (code == 0)
        code = aom_observation_check(observation, error);
    if (code == 0)
        code = aom_beams_check(prediction, observation->antenna_count, error);
    if (code == 0)
        code = aom_compute_require(
            compute, aom_predict_bytes(compute, sky, prediction, visibilities->rows), 0, error);
    size_t below = 0;
    aom_stretch all = {"predicting", 0, (double)visibilities->rows, visibilities->rows};
    return code != 0 ? code
                     : aom_predict_within(compute, observation, sky, prediction, all, visibilities,
                                          &below, error);
}
