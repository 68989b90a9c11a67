#include "fringe/predict/digest.h"

#include "base/hash.h"
#include "fringe/gains/table.h"
#include "recon/compute.h"

#define CHUNK 4096

typedef struct reading {
    aom_compute *compute;
    uint64_t hash;
    size_t done, total;
} reading;

static uint64_t hash_antennas(const aom_observation *observation)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < observation->antenna_count; i++) {
        const aom_antenna *each = &observation->antennas[i];
        hash = aom_hash_bytes(hash, each->name, strnlen(each->name, sizeof each->name));
        hash = AOM_HASH_NUMBERS(hash, each->east, each->north, each->height);
    }
    return hash;
}

/* The phase centre may be a sky's mean, and the times and pointings may follow from that. */
static uint64_t hash_observation(const aom_observation *seen, const aom_prediction *prediction)
{
    uint64_t hash = AOM_HASH_NUMBERS(prediction->mixed, seen->latitude, seen->longitude,
                                     seen->altitude, seen->channel_width);
    hash = aom_hash_nearly(aom_hash_nearly(hash, seen->ra), seen->dec);
    hash = aom_hash_nearly(aom_hash_nearly(hash, seen->date), seen->lst);
    hash = aom_hash_bytes(hash, seen->frequencies, seen->channels * sizeof *seen->frequencies);
    for (size_t i = 0; i < prediction->beam_count; i++) {
        const aom_beam *beam = &prediction->beams[i];
        hash = AOM_HASH_NUMBERS(hash, beam->width, beam->frequency);
        hash = aom_hash_nearly(aom_hash_nearly(hash, beam->hour_angle), beam->dec);
        hash = aom_hash_bytes(hash, beam->jones, sizeof beam->jones);
    }
    return hash;
}

static uint64_t hash_component(uint64_t hash, const aom_component *each)
{
    hash =
        AOM_HASH_NUMBERS(aom_hash_word(hash, each->shape), each->ra, each->dec, each->major,
                         each->minor, each->angle, each->flux, each->index, each->curvature,
                         each->circular, each->linear, each->linear_angle, each->rotation_measure);
    for (size_t i = 0; each->shape == AOM_SHAPELET && i < each->term_count; i++)
        hash = AOM_HASH_NUMBERS(hash, each->terms[i].n1, each->terms[i].n2,
                                each->terms[i].coefficient);
    return aom_hash_bytes(hash, each->points, each->point_count * sizeof *each->points);
}

static int hash_chunk(void *context, const aom_component *components, size_t count,
                      aom_error *error)
{
    reading *self = context;
    for (size_t i = 0; i < count; i++) {
        self->hash = hash_component(self->hash, &components[i]);
        self->done += !components[i].continued;
    }
    return aom_compute_report(self->compute, "comparing skies", self->done, self->total, error);
}

static uint64_t hash_gains(const aom_gain_table *table)
{
    if (!table)
        return 0;
    uint64_t hash = aom_hash_word(0, table->only_named);
    for (size_t i = 0; table->names && i < table->antennas; i++)
        hash = aom_hash_text(hash, table->names[i]);
    for (const aom_gain *gain = table->gains; gain < table->gains + table->count; gain++) {
        hash = AOM_HASH_COUNTS(hash, gain->antenna, gain->direction, gain->polarisation,
                               gain->state, gain->group);
        hash = AOM_HASH_NUMBERS(hash, gain->time, gain->interval, gain->frequency, gain->bandwidth,
                                gain->weight);
        if (gain->weight > 0)
            hash = aom_hash_nearly(aom_hash_nearly(hash, gain->value.re), gain->value.im);
    }
    return hash;
}

/* The skies come before the observation, whose phase centre a stale one may have moved. */
static int compare_scene(aom_compute *compute, const aom_observation *observation,
                         aom_sky *const *skies, size_t count, const aom_prediction *prediction,
                         aom_error *error)
{
    aom_party *party = aom_compute_party(compute);
    reading sky = {.compute = compute};
    for (size_t i = 0; i < count; i++) {
        const aom_sky_info *info = aom_sky_describe(skies[i]);
        sky.total += info->points + info->gaussians + info->shapelets;
    }
    int code = aom_party_agree(party, 0, "the antennas", hash_antennas(observation), error);
    for (size_t i = 0; code == 0 && i < count; i++) {
        code = aom_sky_read(skies[i], CHUNK, hash_chunk, &sky, error);
        sky.hash = aom_hash_word(sky.hash, i);
    }
    code = aom_party_agree(party, code, "the sky", sky.hash, error);
    return aom_party_agree(party, code, "the observation or the beams",
                           hash_observation(observation, prediction), error);
}

int aom_predict_compare(aom_compute *compute, const aom_observation *observation, aom_sky *sky,
                        const aom_prediction *prediction, const aom_visibilities *visibilities,
                        aom_error *error)
{
    aom_party *party = aom_compute_party(compute);
    if (!party)
        return 0;
    uint64_t hash = 0;
    for (size_t i = 0; i < visibilities->rows; i++) {
        const aom_baseline *row = &visibilities->baselines[i];
        hash = AOM_HASH_NUMBERS(hash, row->first, row->second, row->uvw[0], row->uvw[1],
                                row->uvw[2], row->time);
    }
    int code = compare_scene(compute, observation, &sky, 1, prediction, error);
    return aom_party_agree(party, code, "the baselines", hash, error);
}

int aom_simulation_compare(aom_compute *compute, const aom_observation *observation,
                           const aom_simulation *simulation, aom_error *error)
{
    aom_party *party = aom_compute_party(compute);
    if (!party)
        return 0;
    int code = compare_scene(compute, observation, simulation->skies, simulation->sky_count,
                             &simulation->prediction, error);
    code = aom_party_agree(party, code, "the gains", hash_gains(simulation->gains), error);
    uint64_t hash =
        AOM_HASH_COUNTS(AOM_HASH_NUMBERS(0, simulation->time_step, simulation->noise),
                        simulation->times, simulation->autocorrelations, simulation->seed);
    return aom_party_agree(party, code, "the times or the noise", hash, error);
}
