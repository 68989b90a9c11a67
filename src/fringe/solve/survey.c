/* What the models and the flags let the data determine, found before any iteration. */
#include <string.h>

#include "fringe/numbers.h"
#include "fringe/solve/block.h"

/* Shares of power. A cell under the first, of the mean, is too weak for a float to square; cross-
 * hands under the second, of the parallel ones, are only rounding. */
#define LEAST_LINK 1e-20
#define LEAST_TIE 1e-10
/* Two models this alike would need some 1e5 iterations, and data without noise. */
#define MIXED_LIKENESS 0.9999

/* Each node is here twice, as 2 i and as its opposite 2 i + 1, and a baseline joins each end to the
 * other's opposite. A node meets its own opposite only through a loop of odd length, and only such
 * a loop fixes amplitudes. */
typedef struct forest {
    uint16_t parent[4 * AOM_MAX_ANTENNAS];
} forest;

static uint16_t root_of(forest *self, size_t at)
{
    while (self->parent[at] != at)
        at = self->parent[at] = self->parent[self->parent[at]];
    return (uint16_t)at;
}

static void join(forest *self, size_t one, size_t other)
{
    uint16_t a = root_of(self, one), b = root_of(self, other);
    self->parent[a > b ? a : b] = a > b ? b : a;
}

/* Most baselines join what is joined already, and the two halves of the forest are alike. */
static inline void link_nodes(forest *self, size_t one, size_t other)
{
    if (self->parent[2 * one] == self->parent[2 * other + 1])
        return;
    join(self, 2 * one, 2 * other + 1);
    join(self, 2 * one + 1, 2 * other);
}

/* Sums the power of the parallel or the cross-hands, and links their ends unless `links` is NULL.
 */
static double walk_links(const aom_solve_block *block, size_t span, bool cross, forest *links)
{
    const aom_solve_plan *plan = block->plan;
    const aom_solve_span *of = &plan->spans[span];
    size_t entries = aom_solve_entries(plan);
    double scale = block->model_scale * block->model_scale, sum = 0;
    double least = LEAST_LINK * scale * block->total.model_power / fmax(block->total.equations, 1);
    for (size_t slot = of->first_slot; slot < of->end_slot; slot++) {
        for (size_t first = 0; first < 2 * (plan->antennas - 1); first++) {
            size_t a = first / 2, q = first % 2 != cross;
            const aom_solve_sample *model = aom_solve_tile(block, slot, a) +
                                            (first % 2 * 2 + q) * entries +
                                            aom_solve_model_entry(of->direction);
            for (size_t b = aom_solve_first_partner(a); b < plan->padded;
                 model += AOM_PRODUCTS * entries) {
                aom_solve_lanes power = {0};
                for (size_t k = 0; k <= of->direction; k++)
                    power += model[k].re * model[k].re + model[k].im * model[k].im;
                for (size_t lane = 0; lane < AOM_SOLVE_LANES; lane++, b++) {
                    sum += power[lane];
                    if (links && power[lane] > least)
                        link_nodes(links, first, 2 * b + q);
                }
            }
        }
    }
    return sum;
}

void aom_solve_find_groups(aom_solve_block *block, size_t span)
{
    size_t count = 2 * block->plan->antennas;
    bool phase_only = block->plan->options.phase_only;
    forest links = {0};
    for (size_t i = 0; i < 2 * count; i++)
        links.parent[i] = (uint16_t)i;
    double parallel = walk_links(block, span, false, &links);
    double cross = walk_links(block, span, true, NULL);
    if (cross > LEAST_TIE * parallel)
        walk_links(block, span, true, &links);

    aom_solve_node *nodes = aom_solve_nodes(block, span);
    for (size_t i = 0; i < count; i++) {
        uint16_t own = root_of(&links, 2 * i), opposite = root_of(&links, 2 * i + 1);
        nodes[i] = (aom_solve_node){.root = own / 2,
                                    .side = phase_only ? 0 : (own < opposite) - (own > opposite)};
        if (nodes[i].root != i) {
            nodes[i].live = nodes[nodes[i].root].live = true;
            nodes[nodes[i].root].tied |= nodes[i].root % 2 != i % 2;
        }
    }
    aom_solve_tally *tally = &block->tallies[span];
    tally->cross = cross > 0 ? cross / (cross + parallel) : 0;
    for (size_t i = 0; i < count; i++) {
        if (!nodes[i].live)
            continue;
        tally->live++;
        tally->tied |= nodes[i].tied = nodes[nodes[i].root].tied;
        tally->unknowns +=
            (nodes[i].root != i) + (!phase_only && (nodes[i].root != i || !nodes[i].side));
    }
}

typedef struct overlap {
    aom_complex plain, phased;
    double powers[2];
} overlap;

static void add_overlap(overlap *self, const aom_solve_sample *entries, const size_t directions[2],
                        const aom_complex *phases)
{
    const aom_solve_sample *one = entries + aom_solve_model_entry(directions[0]);
    const aom_solve_sample *other = entries + aom_solve_model_entry(directions[1]);
    aom_solve_lanes re = {0}, im = {0}, powers[2] = {{0}};
    for (size_t k = 0; k <= directions[0]; k++)
        powers[0] += one[k].re * one[k].re + one[k].im * one[k].im;
    for (size_t k = 0; k <= directions[1]; k++)
        powers[1] += other[k].re * other[k].re + other[k].im * other[k].im;
    for (size_t k = 0; k <= directions[0] && k <= directions[1]; k++) {
        re += one[k].re * other[k].re + one[k].im * other[k].im;
        im += one[k].re * other[k].im - one[k].im * other[k].re;
    }
    for (size_t lane = 0; lane < AOM_SOLVE_LANES; lane++) {
        aom_complex part = {re[lane], im[lane]};
        self->plain = aom_plus(self->plain, part);
        self->phased = aom_plus(self->phased, aom_times(part, phases[lane]));
        self->powers[0] += powers[0][lane];
        self->powers[1] += powers[1][lane];
    }
}

/* The squared correlation of two models, as they are or with the phase for each antenna that makes
 * them most alike: at one time and frequency, that is all that tells two points apart. Each
 * antenna's phase is taken from its baselines to later ones. */
static double likeness(const aom_solve_block *block, const aom_solve_span *span, size_t other,
                       size_t product)
{
    const aom_solve_plan *plan = block->plan;
    size_t entries = aom_solve_entries(plan), directions[2] = {span->direction, other};
    aom_complex phases[AOM_MAX_ANTENNAS + 1] = {{0}};
    for (size_t a = 0; a < plan->padded; a++)
        phases[a] = (aom_complex){1, 0};
    overlap sums = {0};
    double phased = 0;
    for (size_t a = plan->antennas - 1; a-- > 0;) {
        sums.phased = (aom_complex){0, 0};
        for (size_t slot = span->first_slot; slot < span->end_slot; slot++) {
            const aom_solve_sample *tile = aom_solve_tile(block, slot, a) + product * entries;
            for (size_t b = aom_solve_first_partner(a); b < plan->padded;
                 b += AOM_SOLVE_LANES, tile += AOM_PRODUCTS * entries)
                add_overlap(&sums, tile, directions, &phases[b]);
        }
        double modulus = hypot(sums.phased.re, sums.phased.im);
        if (modulus > 0)
            phases[a] = aom_scaled(sums.phased, 1 / modulus);
        phased += modulus;
    }
    double best = fmax(phased, hypot(sums.plain.re, sums.plain.im));
    return best > 0 ? fmin(best * best / (sums.powers[0] * sums.powers[1]), 1) : 0;
}

/* Each pair is compared once, over the longer interval: gains that hold for all of it are told
 * apart by any difference in it. */
void aom_solve_compare_directions(aom_solve_block *block, size_t span)
{
    const aom_solve_plan *plan = block->plan;
    const aom_solve_span *of = &plan->spans[span];
    aom_solve_tally *tally = &block->tallies[span];
    size_t own = plan->intervals[of->direction];
    for (size_t other = 0; other < plan->directions; other++) {
        if (plan->intervals[other] > own ||
            (plan->intervals[other] == own && other <= of->direction))
            continue;
        double alike = fmax(likeness(block, of, other, AOM_XX), likeness(block, of, other, AOM_YY));
        tally->likeness = fmax(tally->likeness, alike);
        tally->partners |= (uint64_t)(alike > MIXED_LIKENESS) << other;
    }
}

/* A cell has as many independent samples as it has models that differ from those before them. */
void aom_solve_count_ranks(aom_solve_block *block, size_t slot)
{
    const aom_solve_plan *plan = block->plan;
    size_t entries = aom_solve_entries(plan);
    uint32_t *ranks = block->ranks + slot * plan->antennas * 2;
    memset(ranks, 0, plan->antennas * 2 * sizeof *ranks);
    for (size_t first = 0; first < 2 * (plan->antennas - 1); first++) {
        size_t a = first / 2, p = first % 2;
        const aom_solve_sample *tile =
            aom_solve_tile(block, slot, a) + (p ? AOM_YY : AOM_XX) * entries;
        for (size_t b = aom_solve_first_partner(a); b < plan->antennas;
             b += AOM_SOLVE_LANES, tile += AOM_PRODUCTS * entries) {
            for (size_t d = 0; d < plan->directions; d++) {
                const aom_solve_sample *model = tile + aom_solve_model_entry(d);
                aom_solve_lanes power = {0}, own = model[d].re * model[d].re;
                for (size_t k = 0; k <= d; k++)
                    power += model[k].re * model[k].re + model[k].im * model[k].im;
                for (size_t lane = 0; lane < AOM_SOLVE_LANES && b + lane < plan->antennas; lane++) {
                    bool differs = own[lane] > (1 - MIXED_LIKENESS) * power[lane];
                    ranks[first] += differs;
                    ranks[2 * (b + lane) + p] += differs;
                }
            }
        }
    }
}

/* Stops once it has enough, since a span may have very many slots. */
static size_t rank_in(const aom_solve_block *block, size_t node, size_t first, size_t end,
                      size_t enough)
{
    size_t sum = 0;
    for (size_t slot = first; slot < end && sum < enough; slot++)
        sum += block->ranks[slot * block->plan->antennas * 2 + node];
    return sum;
}

/* Counts the node's gains that have no samples outside the window, and marks them if asked. */
static size_t confined(aom_solve_block *block, const aom_solve_span *window, size_t node, bool mark)
{
    const aom_solve_plan *plan = block->plan;
    size_t count = 0;
    for (size_t d = 0; d < plan->directions; d++) {
        for (size_t slot = window->first_slot; slot < window->end_slot;) {
            size_t span = plan->span_of[slot * plan->directions + d];
            const aom_solve_span *of = &plan->spans[span];
            aom_solve_node *at = &aom_solve_nodes(block, span)[node];
            bool within = at->live && rank_in(block, node, of->first_slot, slot, 1) == 0 &&
                          rank_in(block, node, window->end_slot, of->end_slot, 1) == 0;
            count += within;
            at->mixed |= within && mark;
            slot = of->end_slot;
        }
    }
    return count;
}

/* An antenna that is nearly all flagged can have more gains than samples, however many the array
 * has. A sample fixes two phases only up to a reflection. */
static void find_starved(aom_solve_block *block, const aom_solve_span *window)
{
    const aom_solve_plan *plan = block->plan;
    size_t enough = plan->directions * (window->end_slot - window->first_slot);
    for (size_t node = 0; node < 2 * plan->antennas; node++) {
        size_t rank = rank_in(block, node, window->first_slot, window->end_slot, enough);
        size_t most = rank > 0 && plan->options.phase_only ? 2 * rank - 1 : rank;
        if (most > 0 && most < enough && confined(block, window, node, false) > most)
            confined(block, window, node, true);
    }
}

void aom_solve_find_mixed(aom_solve_block *block)
{
    const aom_solve_plan *plan = block->plan;
    uint64_t live = 0;
    double unknowns = 0;
    block->unknowns = 0;
    for (size_t span = 0; span < plan->span_count; span++) {
        const aom_solve_span *of = &plan->spans[span];
        aom_solve_tally *tally = &block->tallies[span];
        if (plan->directions > 1)
            find_starved(block, of);
        live |= (uint64_t)(tally->live > 0) << of->direction;
        block->unknowns += (double)tally->unknowns;
        unknowns += (double)tally->unknowns - tally->tied; /* of the parallel hands */
        for (size_t other = 0; other < plan->directions; other++) {
            for (size_t slot = of->first_slot; tally->partners >> other & 1 && slot < of->end_slot;
                 slot++) {
                tally->mixed = true;
                block->tallies[plan->span_of[slot * plan->directions + other]].mixed = true;
            }
        }
    }
    /* With one direction, the groups have told all. */
    if ((live & (live - 1)) != 0 && unknowns > 2 * block->total.equations)
        for (size_t span = 0; span < plan->span_count; span++)
            block->tallies[span].mixed = true;
}
