/* A block's memory, its units and its first gains. */
#include "fringe/solve/block.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "fringe/numbers.h"

/* Data within this factor of their models start from gains of 1. Beyond it, the first steps would
 * overshoot by its square. */
#define NEAR_ONE 100.0
/* Models within this factor of 1 leave room in a float for their squares. */
#define FLOAT_ROOM 1024.0

typedef struct counts {
    size_t pieces, tiles, sums, narrow, nodes, ranks;
} counts;

static counts count(const aom_solve_plan *plan)
{
    size_t pieces = plan->slots * plan->strips, across = plan->padded / AOM_SOLVE_LANES * 2;
    return (counts){pieces,
                    aom_solve_tile_samples(plan),
                    pieces * plan->directions * across,
                    plan->span_count * across,
                    plan->span_count * plan->antennas * 2,
                    plan->slots * plan->antennas * 2};
}

double aom_solve_block_bytes(const aom_solve_plan *plan)
{
    counts of = count(plan);
    return (double)(of.tiles + of.narrow) * sizeof(aom_solve_sample) +
           (double)of.sums * sizeof(aom_solve_sums) + (double)of.nodes * sizeof(aom_solve_node) +
           (double)of.ranks * sizeof(uint32_t);
}

bool aom_solve_block_create(aom_solve_block *block, const aom_solve_plan *plan,
                            aom_solve_sample *lent)
{
    counts of = count(plan);
    *block = (aom_solve_block){
        .plan = plan,
        .lent = lent != NULL,
        .tiles = lent ? lent : aom_lines_alloc(of.tiles, sizeof *block->tiles),
        .sums = aom_lines_alloc(lent ? 0 : of.sums, sizeof *block->sums),
        .narrow = aom_lines_alloc(of.narrow, sizeof *block->narrow),
        .pieces = calloc(of.pieces, sizeof *block->pieces),
        .nodes = calloc(of.nodes, sizeof *block->nodes),
        .tallies = calloc(plan->span_count, sizeof *block->tallies),
        .ranks = calloc(of.ranks, sizeof *block->ranks),
    };
    return block->tiles && block->sums && block->narrow && block->pieces && block->nodes &&
           block->tallies && block->ranks;
}

void aom_solve_block_free(aom_solve_block *block)
{
    if (!block->lent)
        free(block->tiles);
    free(block->sums);
    free(block->narrow);
    free(block->pieces);
    free(block->nodes);
    free(block->tallies);
    free(block->ranks);
}

aom_gain aom_solve_block_extent(const aom_solve_block *block, size_t span)
{
    const aom_solve_plan *plan = block->plan;
    const aom_observation *observation = plan->problem->observation;
    size_t first = block->index * plan->block_channels;
    size_t end = aom_min_size(first + plan->block_channels, observation->channels);
    double low = observation->frequencies[plan->channels[first]];
    double high = observation->frequencies[plan->channels[end - 1]];
    return (aom_gain){.time = plan->spans[span].time,
                      .interval = plan->spans[span].interval,
                      .frequency = (low + high) / 2,
                      .bandwidth = high - low + fabs(observation->channel_width),
                      .direction = (uint32_t)plan->spans[span].direction};
}

void aom_solve_block_narrow(aom_solve_block *block, size_t span)
{
    const aom_solve_node *node = aom_solve_nodes(block, span);
    aom_solve_sample *narrow = aom_solve_narrow(block, span);
    for (size_t a = 0; a < block->plan->antennas; a++) {
        for (size_t p = 0; p < 2; p++, node++) {
            aom_solve_sample *to = &narrow[a / AOM_SOLVE_LANES * 2 + p];
            to->re[a % AOM_SOLVE_LANES] = node->live ? (float)node->gain.re : 0;
            to->im[a % AOM_SOLVE_LANES] = node->live ? (float)node->gain.im : 0;
        }
    }
}

/* A power of two, which rounds nothing, that brings an amplitude near 1 unless it is so already. */
static double scale_for(double amplitude, double near)
{
    if (!isnormal(amplitude) || (amplitude >= 1 / near && amplitude <= near))
        return 1;
    return ldexp(1, -ilogb(amplitude));
}

void aom_solve_scale(aom_solve_block *block)
{
    const aom_solve_plan *plan = block->plan;
    counts of = count(plan);
    aom_solve_piece *total = &block->total;
    *total = (aom_solve_piece){0};
    memset(block->tallies, 0, plan->span_count * sizeof *block->tallies);
    for (const aom_solve_piece *piece = block->pieces; piece < block->pieces + of.pieces; piece++) {
        total->data_power += piece->data_power;
        total->model_power += piece->model_power;
        total->floor += piece->floor;
        total->samples += piece->samples;
        total->equations += piece->equations;
    }
    bool fixed = plan->options.phase_only && !aom_solve_is_scale_free(plan);
    double ratio = fixed ? 1 : sqrt(total->data_power / total->model_power);
    block->model_scale = scale_for(sqrt(total->model_power / total->equations), FLOAT_ROOM);
    block->data_scale = block->model_scale * scale_for(ratio, NEAR_ONE);
    if (block->model_scale == 1 && block->data_scale == 1)
        return;
    size_t entries = aom_solve_entries(plan), models = aom_solve_model_entry(plan->directions);
    for (aom_solve_sample *at = block->tiles; at < block->tiles + of.tiles; at += entries) {
        for (size_t i = 0; i < models + plan->directions; i++) {
            float factor = (float)(i < models ? block->model_scale : block->data_scale);
            at[i].re *= factor;
            at[i].im *= factor;
        }
    }
}

/* A gain that the start lacks becomes the mean modulus of those that it has. */
void aom_solve_start(aom_solve_block *block, size_t span)
{
    const aom_solve_plan *plan = block->plan;
    aom_solve_node *nodes = aom_solve_nodes(block, span);
    aom_gain place = aom_solve_block_extent(block, span);
    const aom_gain *earlier = plan->options.start
                                  ? aom_gain_table_find(plan->options.start, place.direction, 0,
                                                        place.time, place.frequency)
                                  : NULL;
    double unit = sqrt(block->data_scale / block->model_scale), sum = 0, known = 0;
    for (size_t i = 0; i < 2 * plan->antennas; i++) {
        const aom_gain *from =
            earlier ? &earlier[2 * (size_t)plan->start_antennas[i / 2] + i % 2] : NULL;
        double modulus = from && from->weight > 0 ? hypot(from->value.re, from->value.im) : 0;
        nodes[i].gain = (aom_complex){NAN, NAN};
        if (!from || modulus == 0)
            continue;
        nodes[i].gain = aom_scaled(from->value, plan->options.phase_only ? 1 / modulus : unit);
        sum += plan->options.phase_only ? 1 : modulus * unit;
        known++;
    }
    for (size_t i = 0; i < 2 * plan->antennas; i++)
        if (isnan(nodes[i].gain.re))
            nodes[i].gain = (aom_complex){known > 0 ? sum / known : 1, 0};
    aom_solve_block_narrow(block, span);
}
