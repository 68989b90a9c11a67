#include "fringe/predict/predict.h"

#include "base/memory.h"
#include "fringe/numbers.h"
#include "fringe/predict/beams.h"
#include "fringe/predict/digest.h"
#include "fringe/predict/job.h"
#include "fringe/visibility.h"
#include "recon/compute.h"
#include "recon/party/transfer.h"

#define USUAL_CHUNK 16384
#define MOST_CHUNK_TERMS 1e10
/* A component and its emitter, with room to spare for a list of fluxes. */
#define CHUNK_ITEM_BYTES 1024.0

typedef aom_predict_job job;

int aom_predict_report(aom_predict_job *self, double of_chunk, aom_error *error)
{
    double share = (self->items_done + of_chunk * self->chunk_items) / fmax(self->items, 1);
    return aom_stretch_report(self->compute, &self->stretch, share, 1, error);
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
    return code != 0 ? code : self->adder->add(self, error);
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

static const aom_adder *adder_for(const aom_compute *compute)
{
    return aom_compute_gpus(compute) > 0 ? &aom_adder_gpu : &aom_adder_cpu;
}

/* A GPU cannot be interrupted within a chunk, so there none is longer than fits. */
static size_t chunk_for(const job *self)
{
    double count = (double)self->visibilities->rows * (double)self->visibilities->channels;
    size_t fits = (size_t)fmax(1, MOST_CHUNK_TERMS / count), wanted = self->prediction->chunk;
    if (wanted > 0 && self->adder == &aom_adder_cpu)
        return wanted;
    return aom_min_size(fits, wanted > 0 ? wanted : USUAL_CHUNK);
}

static size_t items_in(const aom_sky *sky)
{
    const aom_sky_info *info = aom_sky_describe(sky);
    return info->points + info->gaussians + info->terms;
}

double aom_predict_bytes(const aom_compute *compute, const aom_sky *sky,
                         const aom_prediction *prediction, size_t rows, size_t channels)
{
    size_t chunk = prediction->chunk > 0 ? prediction->chunk : USUAL_CHUNK;
    return adder_for(compute)->bytes(compute, prediction, rows, channels) +
           (double)rows * AOM_PLAN_ROW_BYTES +
           (double)aom_min_size(chunk, items_in(sky)) * CHUNK_ITEM_BYTES;
}

double aom_predict_gpu_bytes(size_t rows, size_t channels)
{
    return (double)rows * (double)(channels * AOM_STOKES * sizeof(aom_complex) + sizeof(aom_link) +
                                   2 * (sizeof(aom_station) + sizeof(aom_taper)));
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
                .adder = adder_for(compute),
                .stretch = stretch,
                .items = (double)items_in(sky)};
    code = self.adder->open(&self, error);
    if (code == 0)
        code = aom_sky_read(sky, chunk_for(&self), add_chunk, &self, error);
    if (code == 0)
        code = self.adder->finish(&self, error);
    if (code == 0)
        code = correlate(&self, error);
    self.adder->close(&self);
    *below += self.below;
    aom_emitters_free(&self.emitters);
    aom_plan_free(&self.plan);
    return code;
}

/* This rank's rows, which for one rank are all. */
static int predict_share(aom_compute *compute, const aom_observation *observation, aom_sky *sky,
                         const aom_prediction *prediction, const aom_visibilities *all,
                         aom_error *error)
{
    aom_portion rows = aom_party_share(aom_compute_party(compute), all->rows);
    aom_visibilities own = *all;
    own.rows = rows.end - rows.first;
    if (rows.first > 0) {
        own.baselines += rows.first;
        own.values += rows.first * own.channels * AOM_PRODUCTS;
    }
    int code = aom_compute_require_reusing(
        compute, aom_predict_bytes(compute, sky, prediction, own.rows, observation->channels),
        aom_predict_gpu_bytes(own.rows, observation->channels) / fmax(aom_compute_gpus(compute), 1),
        error);
    size_t below = 0;
    aom_stretch stretch = {"predicting", 0, (double)all->rows, all->rows};
    return code != 0 ? code
                     : aom_predict_within(compute, observation, sky, prediction, stretch, &own,
                                          &below, error);
}

int aom_predict(aom_compute *compute, const aom_observation *observation, aom_sky *sky,
                const aom_prediction *prediction, aom_visibilities *visibilities, aom_error *error)
{
    const aom_prediction usual = {0};
    prediction = prediction ? prediction : &usual;
    aom_party *party = aom_compute_party(compute);
    aom_party_begin(party);
    int code = aom_observation_check(observation, error);
    if (code == 0)
        code = aom_beams_check(prediction, observation->antenna_count, error);
    if (code == 0 && party)
        code = aom_visibilities_check(observation, visibilities, error);
    if (code == 0)
        code = aom_predict_compare(compute, observation, sky, prediction, visibilities, error);
    if (code == 0)
        code = predict_share(compute, observation, sky, prediction, visibilities, error);
    code = aom_party_meet(party, code, error);
    if (code == 0)
        code = aom_party_gather(party, visibilities->values, visibilities->rows,
                                visibilities->channels * AOM_PRODUCTS * sizeof(aom_complex), error);
    return aom_party_end(party, code, error);
}
