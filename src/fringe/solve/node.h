/* An iteration's arithmetic on single gains, and its verdict, for the CPU and the GPU alike. */
#ifndef AOM_FRINGE_SOLVE_NODE_H
#define AOM_FRINGE_SOLVE_NODE_H

#include <aomatmul/solve.h>

#include "fringe/numbers.h"

/* One polarisation of one antenna, in one span. */
typedef struct aom_solve_node {
    aom_complex gain, next;
    aom_complex turn; /* at a group's root: which way X should move against Y */
    double weight;    /* the last denominator */
    uint32_t root;    /* the first node that baselines link to this one */
    bool live, tied;
    bool mixed; /* its own baselines are too few to tell the directions apart */
    int side;   /* 1 or -1 where every baseline of the group joins the two sides; otherwise 0 */
} aom_solve_node;

/* A product's entries: each direction's model, the data, and the residual. */
AOM_ANYWHERE size_t aom_solve_model_entry(size_t direction)
{
    return direction * (direction + 1) / 2;
}

/* `cross` is more of the numerator: from cross-hands with earlier antennas. */
AOM_ANYWHERE void aom_solve_node_settle(aom_solve_node *node, bool is_y, aom_complex numerator,
                                        aom_complex cross, double denominator)
{
    node->weight = denominator;
    node->next = aom_scaled(aom_plus(numerator, cross), 1 / denominator);
    node->turn =
        is_y ? aom_times_conjugate(node->gain, cross) : aom_times_conjugate(cross, node->gain);
}

/* Left to the iteration, the phase of X against Y would settle only as fast as the cross-hands are
 * strong. Their correlation with their prediction, which is the sum of a group's turns, gives it at
 * once, and is real at the solution. */
AOM_ANYWHERE aom_complex aom_solve_half_turn(aom_complex correlation)
{
    return aom_polar(1, atan2(correlation.im, correlation.re) / 2);
}

AOM_ANYWHERE void aom_solve_node_turn(aom_solve_node *node, bool is_y, aom_complex by)
{
    node->next = is_y ? aom_times_conjugate(node->next, by) : aom_times(node->next, by);
}

/* Returns |g' - g| / |g|. */
AOM_ANYWHERE double aom_solve_node_step(aom_solve_node *node, const aom_solve_options *options)
{
    aom_complex gain = node->gain, back = aom_scaled(gain, -1);
    if (options->phase_only) {
        aom_complex ahead = aom_times_conjugate(node->next, gain);
        node->gain = aom_times(gain, aom_polar(1, options->step * atan2(ahead.im, ahead.re)));
    } else {
        node->gain = aom_plus(gain, aom_scaled(aom_plus(node->next, back), options->step));
    }
    aom_complex moved = aom_plus(node->gain, back);
    return sqrt(aom_times_conjugate(moved, moved).re / aom_times_conjugate(gain, gain).re);
}

AOM_ANYWHERE bool aom_solve_goes_on(const aom_gain_fit *fit, const aom_solve_options *options)
{
    return fit->outcome == AOM_FIT_UNFINISHED && fit->iterations < options->iterations;
}

/* Counts an iteration in which the live gains changed by so much, on average. */
AOM_ANYWHERE void aom_solve_count_iteration(aom_gain_fit *fit, double change, double pace,
                                            const aom_solve_options *options)
{
    fit->iterations++;
    fit->change = change / options->step / pace;
    if (!isfinite(fit->change))
        fit->outcome = AOM_FIT_DIVERGED;
    else if (fit->change <= options->tolerance)
        fit->outcome = AOM_FIT_CONVERGED;
}

#endif
