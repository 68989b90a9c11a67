/* A block's fit, before the iterations and after them. */
#include "fringe/solve/block.h"

/* Two directions are told apart in steps as small as 1 - likeness. Under this, small steps no
 * longer mean that the gains are near. */
#define LEAST_UNLIKENESS 0.01

bool aom_solve_begin(aom_solve_block *block)
{
    aom_solve_find_mixed(block);
    aom_gain_fit *fit = &block->fit;
    *fit = (aom_gain_fit){.outcome = AOM_FIT_EMPTY, .power = block->total.data_power};
    block->pace = 1;
    block->live = block->first_misfit = 0;
    for (size_t span = 0; span < block->plan->span_count; span++) {
        const aom_solve_tally *tally = &block->tallies[span];
        fit->likeness = fmax(fit->likeness, tally->mixed ? 1 : tally->likeness);
        if (!tally->mixed)
            block->pace = fmin(block->pace, (1 - tally->likeness) / LEAST_UNLIKENESS);
        block->live += (double)tally->live;
    }
    if (block->live > 0)
        fit->outcome = AOM_FIT_UNFINISHED;
    return fit->outcome == AOM_FIT_UNFINISHED;
}

static double whole_misfit(const aom_solve_block *block, double misfit)
{
    return block->total.floor + misfit / (block->data_scale * block->data_scale);
}

/* Phases alone leave a misfit wherever the model's flux is not the data's, and that is no noise.
 * The fit has the model's own power, so the misfit gives its product with the data. */
static void allow_for_flux(aom_solve_block *block)
{
    double data = block->total.data_power, model = block->total.model_power;
    double unit = block->model_scale / block->data_scale;
    double product = (data + unit * unit * model - block->fit.misfit) / (2 * unit);
    block->scatter = fmax(data - product * product / model, 0);
    if (unit != 1)
        block->fit.misfit = data + model - 2 * product;
}

/* Gains can swing wildly for ever and stay finite. They have diverged if they end far worse than
 * they began, beyond what rounding does to a perfect start. */
void aom_solve_judge(aom_solve_block *block)
{
    aom_gain_fit *fit = &block->fit;
    fit->misfit = whole_misfit(block, block->last_misfit);
    bool worse = fit->misfit > 2 * whole_misfit(block, block->first_misfit) + 1e-6 * fit->power;
    if (fit->outcome != AOM_FIT_EMPTY &&
        (!isfinite(fit->misfit) || (fit->outcome == AOM_FIT_UNFINISHED && worse)))
        fit->outcome = AOM_FIT_DIVERGED;
    block->scatter = fit->misfit;
    if (fit->outcome != AOM_FIT_EMPTY && aom_solve_is_scale_free(block->plan))
        allow_for_flux(block);
    for (size_t span = 0; span < block->plan->span_count; span++)
        fit->tied |= fit->outcome != AOM_FIT_DIVERGED && aom_solve_is_tied(block, span);
}
