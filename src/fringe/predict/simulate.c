/* A whole observation, a block of rows at a time. Ranks take a block each in every round, and pass
 * it to rank 0, which so needs no more room than one alone. */
#include <stdlib.h>

#include "base/memory.h"
#include "fringe/noise.h"
#include "fringe/predict/beams.h"
#include "fringe/predict/digest.h"
#include "fringe/predict/predict.h"
#include "fringe/predict/schedule.h"
#include "fringe/visibility.h"
#include "recon/compute.h"
#include "recon/party/transfer.h"

#define USUAL_BLOCK_BYTES ((size_t)256 << 20)
#define MOST_VISIBILITIES 1e15

typedef struct job {
    aom_compute *compute;
    aom_party *party;
    const aom_observation *observation;
    const aom_simulation *simulation;
    size_t rows, first;  /* of all; and where the block begins */
    size_t most, blocks; /* rows in a block; and how many there are, some of which may be empty */
    aom_portion round;   /* the rows of all ranks' present blocks */
    aom_visibilities block;
    aom_complex *more; /* the values of a sky after the first */
    size_t below;
} job;

static int check(const aom_observation *observation, const aom_simulation *simulation,
                 aom_error *error)
{
    size_t rows = aom_simulation_rows(observation, simulation);
    size_t directions = simulation->gains ? aom_gain_table_directions(simulation->gains) : 1;
    double noise = simulation->noise;
    if (simulation->sky_count == 0 || !simulation->skies)
        return aom_fail(error, EINVAL, "a simulation needs a sky");
    if (simulation->times == 0 || !(simulation->time_step > 0) || isinf(simulation->time_step))
        return aom_fail(error, EINVAL, "%zu times of %g seconds are no observation",
                        simulation->times, simulation->time_step);
    if (rows == 0)
        return aom_fail(error, EINVAL, "one antenna has no baseline, only its autocorrelation");
    if ((double)rows * (double)observation->channels > MOST_VISIBILITIES)
        return aom_fail(error, EINVAL, "a simulation may have at most %g visibilities",
                        MOST_VISIBILITIES);
    if (noise != 0 && !(noise >= 1e-18 && noise <= 1e18))
        return aom_fail(error, EINVAL, "the noise is %g, and must be 0 or from 1e-18 to 1e18",
                        noise);
    if (directions != 1 && directions != simulation->sky_count)
        return aom_fail(error, EINVAL,
                        "the gains are for %zu directions, and the skies number %zu; give a sky "
                        "for each",
                        directions, simulation->sky_count);
    return aom_beams_check(&simulation->prediction, observation->antenna_count, error);
}

static double row_bytes(const job *self)
{
    size_t values = self->simulation->sky_count > 1 ? 2 : 1;
    return (double)(sizeof(aom_baseline) + self->observation->channels * AOM_PRODUCTS *
                                               (values * sizeof(aom_complex) + sizeof(float)));
}

/* Whole times, unless one alone is too large. */
static size_t block_rows(const job *self, size_t bytes)
{
    size_t pairs = aom_schedule_pairs(self->observation, self->simulation);
    size_t fit = (size_t)fmax(1, (double)bytes / (row_bytes(self) + AOM_PLAN_ROW_BYTES));
    size_t share = aom_portion_of(self->rows, 0, (size_t)aom_party_count(self->party)).end;
    return aom_min_size(share, fit < pairs ? fit : fit / pairs * pairs);
}

static double bytes_for(const job *self, size_t rows)
{
    const aom_simulation *simulation = self->simulation;
    double most = 0;
    for (size_t i = 0; i < simulation->sky_count; i++)
        most = fmax(most,
                    aom_predict_bytes(self->compute, simulation->skies[i], &simulation->prediction,
                                      rows, self->observation->channels));
    return most + (double)rows * row_bytes(self);
}

/* Blocks shrink until they fit the memory that there is. */
static int plan_blocks(const job *self, size_t *rows, aom_error *error)
{
    size_t wanted = self->simulation->block_bytes;
    for (size_t bytes = wanted > 0 ? wanted : USUAL_BLOCK_BYTES;; bytes /= 2) {
        *rows = block_rows(self, bytes);
        int code = aom_compute_require_reusing(
            self->compute, bytes_for(self, *rows),
            aom_predict_gpu_bytes(*rows, self->observation->channels), error);
        if (code == 0 || *rows == 1)
            return code;
    }
}

/* Gains that fall short are refused before the work. The last row has the last antenna too. */
static int try_gains(job *self, aom_error *error)
{
    const aom_gain_table *gains = self->simulation->gains;
    const size_t ends[] = {0, self->rows - 1};
    int code = 0;
    self->block.rows = 1;
    for (size_t i = 0; code == 0 && gains && i < 2 * aom_gain_table_directions(gains); i++) {
        aom_schedule_fill(self->observation, self->simulation, ends[i % 2], &self->block);
        code = aom_gain_table_apply(gains, i / 2, self->observation, &self->block, error);
    }
    return code;
}

static int add_sky(job *self, size_t index, aom_error *error)
{
    const aom_simulation *simulation = self->simulation;
    aom_visibilities part = self->block;
    part.values = index > 0 ? self->more : part.values;
    double share = (double)(self->round.end - self->round.first) / (double)simulation->sky_count;
    aom_stretch stretch = {"simulating", (double)self->round.first + (double)index * share, share,
                           self->rows};
    size_t again = 0;
    int code = aom_predict_within(self->compute, self->observation, simulation->skies[index],
                                  &simulation->prediction, stretch, &part,
                                  self->first == 0 ? &self->below : &again, error);
    if (code == 0 && simulation->gains)
        code = aom_gain_table_apply(simulation->gains,
                                    aom_gain_table_directions(simulation->gains) > 1 ? index : 0,
                                    self->observation, &part, error);
    for (size_t i = 0; code == 0 && index > 0 && i < part.rows * part.channels * AOM_PRODUCTS; i++)
        self->block.values[i] = aom_plus(self->block.values[i], part.values[i]);
    return code;
}

static void finish_row(void *context, size_t row, int thread)
{
    (void)thread;
    job *self = context;
    size_t count = self->block.channels * AOM_PRODUCTS;
    aom_complex *values = self->block.values + row * count;
    const float *weights = self->block.weights + row * count;
    for (size_t i = 0; i < count; i++) {
        if (!(weights[i] > 0))
            values[i] = (aom_complex){0};
        else if (self->simulation->noise > 0)
            values[i] =
                aom_plus(values[i], aom_draw_noise(self->simulation->seed, self->simulation->noise,
                                                   (self->first + row) * count + i));
    }
    /* What a correlator gives for an antenna with itself is Hermitian, noise and all. */
    if (self->block.baselines[row].first != self->block.baselines[row].second)
        return;
    for (aom_complex *at = values; at < values + count; at += AOM_PRODUCTS) {
        at[AOM_XX].im = at[AOM_YY].im = 0;
        at[AOM_YX] = (aom_complex){at[AOM_XY].re, -at[AOM_XY].im};
    }
}

static int fill_block(job *self, aom_error *error)
{
    double noise = self->simulation->noise;
    float weight = noise > 0 ? (float)(1 / (noise * noise)) : 1;
    aom_schedule_fill(self->observation, self->simulation, self->first, &self->block);
    for (size_t i = 0; i < self->block.rows * self->block.channels * AOM_PRODUCTS; i++)
        self->block.weights[i] = weight;
    int code = 0;
    for (size_t i = 0; code == 0 && i < self->simulation->sky_count; i++)
        code = add_sky(self, i, error);
    if (code == 0)
        aom_compute_each(self->compute, self->block.rows, finish_row, self);
    return code;
}

/* Ranks wait for each other after a round, so their blocks are even. */
static aom_portion rows_of(const job *self, size_t block)
{
    if (self->party)
        return aom_portion_of(self->rows, block, self->blocks);
    return (aom_portion){block * self->most, aom_min_size((block + 1) * self->most, self->rows)};
}

static void turn_to(job *self, size_t block)
{
    aom_portion rows = rows_of(self, block);
    self->first = rows.first;
    self->block.rows = rows.end - rows.first;
}

static int pass_block(job *self, int from, aom_error *error)
{
    aom_visibilities *block = &self->block;
    size_t count = block->rows * block->channels * AOM_PRODUCTS;
    int code =
        aom_party_pass(self->party, from, 0, block->values, count * sizeof *block->values, error);
    return code != 0 ? code
                     : aom_party_pass(self->party, from, 0, block->weights,
                                      count * sizeof *block->weights, error);
}

/* On rank 0. The others' blocks are on their way, and must be taken even if the sink has failed. */
static int deliver(job *self, size_t first_block, aom_block_sink *sink, void *context,
                   aom_error *error)
{
    int code = sink(context, self->first, &self->block, error);
    for (int rank = 1; rank < aom_party_count(self->party); rank++) {
        turn_to(self, first_block + (size_t)rank);
        int passed = pass_block(self, rank, code == 0 ? error : NULL);
        code = code != 0 ? code : passed;
        if (code != 0 || self->block.rows == 0)
            continue;
        aom_schedule_fill(self->observation, self->simulation, self->first, &self->block);
        code = sink(context, self->first, &self->block, error);
    }
    return code;
}

static int take_round(job *self, size_t first_block, aom_block_sink *sink, void *context,
                      aom_error *error)
{
    int rank = aom_party_rank(self->party);
    size_t last_block = first_block + (size_t)aom_party_count(self->party) - 1;
    self->round = (aom_portion){rows_of(self, first_block).first, rows_of(self, last_block).end};
    turn_to(self, first_block + (size_t)rank);
    int code = self->block.rows > 0 ? fill_block(self, error) : 0;
    code = aom_party_meet(self->party, code, error);
    if (code != 0)
        return code;
    return rank == 0 ? deliver(self, first_block, sink, context, error)
                     : pass_block(self, rank, error);
}

static int fill_blocks(job *self, aom_block_sink *sink, void *context, aom_error *error)
{
    size_t channels = self->observation->channels, ranks = (size_t)aom_party_count(self->party);
    int code = plan_blocks(self, &self->most, error);
    code = aom_party_least(self->party, code, &self->most, error);
    if (code != 0)
        return code;
    self->blocks = aom_round_up((self->rows - 1) / self->most + 1, ranks);
    code = aom_visibilities_create(self->most, channels, &self->block, error);
    if (code == 0)
        code = try_gains(self, error);
    if (code == 0 && self->simulation->sky_count > 1) {
        self->more = calloc(self->most, channels * AOM_PRODUCTS * sizeof(aom_complex));
        code = self->more ? 0 : aom_fail_memory(error);
    }
    for (size_t block = 0; code == 0 && block < self->blocks; block += ranks)
        code = take_round(self, block, sink, context, error);
    free(self->more);
    aom_visibilities_free(&self->block);
    return code;
}

int aom_simulate(aom_compute *compute, const aom_observation *observation,
                 const aom_simulation *simulation, aom_block_sink *sink, void *context,
                 size_t *below, aom_error *error)
{
    job self = {.compute = compute,
                .party = aom_compute_party(compute),
                .observation = observation,
                .simulation = simulation,
                .rows = aom_simulation_rows(observation, simulation)};
    aom_party_begin(self.party);
    int code = aom_observation_check(observation, error);
    if (code == 0)
        code = check(observation, simulation, error);
    if (code == 0)
        code = aom_simulation_compare(compute, observation, simulation, error);
    if (code == 0)
        code = fill_blocks(&self, sink, context, error);
    code = aom_party_meet(self.party, code, error);
    if (code == 0)
        code = aom_party_spread(self.party, 0, &self.below, sizeof self.below, error);
    if (below)
        *below = self.below;
    return aom_party_end(self.party, code, error);
}
