/* The kernels on the CPU. Vectors have one width everywhere, so all processors agree. */
#include <string.h>

#include "base/cloned.h"
#include "fringe/numbers.h"
#include "fringe/solve/kernels.h"

#define LANES AOM_SOLVE_LANES

typedef aom_solve_lanes lanes;
typedef aom_solve_sample sample;

/* One gain of the first antenna. */
typedef struct single {
    float re, im;
} single;

AOM_INLINED single gain_of(const sample *narrow, size_t antenna, size_t polarisation)
{
    const sample *at = &narrow[antenna / LANES * 2 + polarisation];
    return (single){at->re[antenna % LANES], at->im[antenna % LANES]};
}

AOM_INLINED float total(const lanes *of)
{
    _Static_assert(LANES == 8, "this adds eight");
    return (((*of)[0] + (*of)[4]) + ((*of)[1] + (*of)[5])) +
           (((*of)[2] + (*of)[6]) + ((*of)[3] + (*of)[7]));
}

/* Each direction is the first to reach the sample of its own index. */
AOM_INLINED void subtract_product(sample *entries, size_t directions, size_t direction,
                                  single first, const sample *second)
{
    const sample *model = entries + aom_solve_model_entry(direction);
    const sample *data = entries + aom_solve_model_entry(directions);
    sample *residual = entries + aom_solve_model_entry(directions) + directions;
    lanes re = first.re * second->re + first.im * second->im;
    lanes im = first.im * second->re - first.re * second->im;
    for (size_t k = 0; k <= direction; k++) {
        const sample *from = k < direction ? &residual[k] : &data[k];
        lanes left_re = from->re - (re * model[k].re - im * model[k].im);
        lanes left_im = from->im - (re * model[k].im + im * model[k].re);
        residual[k].re = left_re;
        residual[k].im = left_im;
    }
}

AOM_CLONED static void subtract(aom_solve_block *block, size_t piece)
{
    const aom_solve_plan *plan = block->plan;
    size_t slot = piece / plan->strips, strip = piece % plan->strips;
    size_t directions = plan->directions, entries = aom_solve_entries(plan), padded = plan->padded;
    double misfit = 0;
    for (size_t a = plan->first_antenna[strip]; a < plan->first_antenna[strip + 1]; a++) {
        sample *row = aom_solve_tile(block, slot, a), *tile = row;
        for (size_t d = 0; d < directions; d++) {
            const sample *gains = aom_solve_narrow(block, plan->span_of[slot * directions + d]);
            single first[2] = {gain_of(gains, a, 0), gain_of(gains, a, 1)};
            tile = row;
            for (size_t b = aom_solve_first_partner(a); b < padded; b += LANES)
#pragma GCC unroll 4
                for (size_t p = 0; p < AOM_PRODUCTS; p++, tile += entries)
                    subtract_product(tile, directions, d, first[p / 2],
                                     &gains[b / LANES * 2 + p % 2]);
        }
        lanes squares = {0};
        for (; row < tile; row += entries)
            for (const sample *left = row + entries - directions; left < row + entries; left++)
                squares += left->re * left->re + left->im * left->im;
        misfit += total(&squares);
    }
    block->pieces[piece].misfit = misfit;
}

/* With z the sum of R' conj(M), and R' = R + g_a M conj(g_b), the first antenna's numerator gains
 * z g_b, and the second's conj(z) g_a. */
AOM_INLINED void solve_product(const sample *model, const sample *residual, size_t count,
                               single first, const sample *second, aom_solve_sums *of_first,
                               aom_solve_sums *of_second, bool cross)
{
    lanes re = {0}, im = {0}, power = {0};
    for (size_t k = 0; k < count; k++) {
        re += residual[k].re * model[k].re + residual[k].im * model[k].im;
        im += residual[k].im * model[k].re - residual[k].re * model[k].im;
        power += model[k].re * model[k].re + model[k].im * model[k].im;
    }
    re += power * (first.re * second->re + first.im * second->im);
    im += power * (first.im * second->re - first.re * second->im);
    of_first->numerator.re += re * second->re - im * second->im;
    of_first->numerator.im += re * second->im + im * second->re;
    of_first->denominator += power * (second->re * second->re + second->im * second->im);
    sample *part = cross ? &of_second->cross : &of_second->numerator;
    part->re += re * first.re + im * first.im;
    part->im += re * first.im - im * first.re;
    of_second->denominator += power * (first.re * first.re + first.im * first.im);
}

static aom_solve_sums *sums_of(const aom_solve_block *block, size_t piece, size_t direction)
{
    const aom_solve_plan *plan = block->plan;
    return block->sums + (piece * plan->directions + direction) * (plan->padded / LANES) * 2;
}

AOM_CLONED static void solve_direction(aom_solve_block *block, size_t piece, size_t direction)
{
    const aom_solve_plan *plan = block->plan;
    size_t slot = piece / plan->strips, strip = piece % plan->strips;
    size_t entries = aom_solve_entries(plan), padded = plan->padded;
    size_t model = aom_solve_model_entry(direction), residual = entries - plan->directions;
    const sample *gains =
        aom_solve_narrow(block, plan->span_of[slot * plan->directions + direction]);
    aom_solve_sums *sums = sums_of(block, piece, direction);
    memset(sums, 0, padded / LANES * 2 * sizeof *sums);
    for (size_t a = plan->first_antenna[strip]; a < plan->first_antenna[strip + 1]; a++) {
        for (size_t p = 0; p < 2; p++) {
            const sample *tile = aom_solve_tile(block, slot, a) + 2 * p * entries;
            single first = gain_of(gains, a, p);
            aom_solve_sums own = {0};
            for (size_t b = aom_solve_first_partner(a); b < padded; b += LANES) {
#pragma GCC unroll 2
                for (size_t q = 0; q < 2; q++, tile += entries)
                    solve_product(tile + model, tile + residual, direction + 1, first,
                                  &gains[b / LANES * 2 + q], &own, &sums[b / LANES * 2 + q],
                                  p != q);
                tile += 2 * entries;
            }
            aom_solve_sums *to = &sums[a / LANES * 2 + p];
            to->numerator.re[a % LANES] += total(&own.numerator.re);
            to->numerator.im[a % LANES] += total(&own.numerator.im);
            to->denominator[a % LANES] += total(&own.denominator);
        }
    }
}

static void turn(aom_solve_node *nodes, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (nodes[i].tied && nodes[i].root != i)
            nodes[nodes[i].root].turn = aom_plus(nodes[nodes[i].root].turn, nodes[i].turn);
    for (size_t i = 0; i < count; i++) {
        if (!nodes[i].tied)
            continue;
        if (nodes[i].root == i)
            nodes[i].turn = aom_solve_half_turn(nodes[i].turn);
        aom_solve_node_turn(&nodes[i], i % 2, nodes[nodes[i].root].turn);
    }
}

AOM_CLONED static void next_solution(aom_solve_block *block, size_t span)
{
    const aom_solve_plan *plan = block->plan;
    const aom_solve_span *of = &plan->spans[span];
    aom_solve_node *nodes = aom_solve_nodes(block, span);
    for (size_t at = 0; at < plan->padded / LANES * 2; at++) {
        double re[LANES] = {0}, im[LANES] = {0}, weight[LANES] = {0};
        double cross_re[LANES] = {0}, cross_im[LANES] = {0};
        for (size_t i = of->first_slot * plan->strips; i < of->end_slot * plan->strips; i++) {
            const aom_solve_sums *part = &sums_of(block, i, of->direction)[at];
            for (size_t lane = 0; lane < LANES; lane++) {
                re[lane] += part->numerator.re[lane];
                im[lane] += part->numerator.im[lane];
                cross_re[lane] += part->cross.re[lane];
                cross_im[lane] += part->cross.im[lane];
                weight[lane] += part->denominator[lane];
            }
        }
        for (size_t lane = 0, a = at / 2 * LANES; lane < LANES && a < plan->antennas; lane++, a++)
            aom_solve_node_settle(&nodes[2 * a + at % 2], at % 2, (aom_complex){re[lane], im[lane]},
                                  (aom_complex){cross_re[lane], cross_im[lane]}, weight[lane]);
    }
    if (!plan->options.plain && block->tallies[span].tied)
        turn(nodes, 2 * plan->antennas);
}

static void step(aom_solve_block *block, size_t span)
{
    aom_solve_node *nodes = aom_solve_nodes(block, span);
    double change = 0;
    for (aom_solve_node *node = nodes; node < nodes + 2 * block->plan->antennas; node++)
        if (node->live)
            change += aom_solve_node_step(node, &block->plan->options);
    block->tallies[span].change = change;
    aom_solve_block_narrow(block, span);
}

const aom_solve_kernels aom_solve_cpu = {subtract, solve_direction, next_solution, step};
