#include "recon/cg/batch.h"

#include <string.h>

#include "base/error.h"
#include "recon/cg/check.h"

/* The points of `own`, out of all. */
static void gather(const aom_cg_batch *batch, bool solution, aom_portion own, double *to)
{
    for (size_t c = 0, point = 0; c < batch->problem->component_count; c++) {
        const aom_cg_component *component = &batch->problem->components[c];
        const double *from = solution ? component->x : component->b;
        aom_cg_strides strides = aom_cg_strides_or_default(
            solution ? component->x_strides : component->b_strides, component->length);
        for (size_t i = 0; i < component->length; i++, point++) {
            if (point < own.first || point >= own.end)
                continue;
            for (size_t s = 0; s < batch->count; s++)
                to[s] = from[i * strides.point + (batch->first + s) * strides.system];
            to += batch->plan->width;
        }
    }
}

/* Over all the ranks' points. */
static void find_largest(const aom_cg_batch *batch, const double *vector)
{
    memset(batch->largest, 0, batch->count * sizeof *batch->largest);
    for (size_t i = 0; i < batch->problem->a.order; i++, vector += batch->plan->width)
        for (size_t s = 0; s < batch->count; s++)
            if (fabs(vector[s]) > batch->largest[s])
                batch->largest[s] = fabs(vector[s]);
}

void aom_cg_batch_gather(const aom_cg_batch *batch, bool warm)
{
    const aom_cg_plan *plan = batch->plan;
    memset(plan->systems, 0, plan->width * sizeof *plan->systems);
    memset(plan->b, 0, plan->a.order * plan->width * sizeof *plan->b);
    memset(plan->x, 0, plan->a.order * plan->width * sizeof *plan->x);
    aom_portion own = {plan->first, plan->first + plan->a.order};
    gather(batch, false, own, plan->b);
    if (warm)
        gather(batch, true, own, plan->x);
    if (plan->operand)
        gather(batch, false, (aom_portion){0, batch->problem->a.order}, plan->operand);
    find_largest(batch, plan->operand ? plan->operand : plan->b);
    for (size_t s = 0; s < batch->count; s++)
        batch->scales[s] = batch->largest[s] > 0 ? ldexp(1, ilogb(batch->largest[s])) : 1;
    for (size_t i = 0; i < plan->a.order; i++) {
        double *b = plan->b + i * plan->width, *x = plan->x + i * plan->width;
        for (size_t s = 0; s < batch->count; s++) {
            b[s] /= batch->scales[s];
            x[s] = batch->largest[s] > 0 ? x[s] / batch->scales[s] : 0;
        }
    }
}

int aom_cg_batch_scatter(const aom_cg_batch *batch, bool all, aom_error *error)
{
    const aom_cg_plan *plan = batch->plan;
    const double *from = plan->operand ? plan->operand : plan->x;
    find_largest(batch, from);
    for (size_t s = 0; s < batch->count; s++)
        if (batch->largest[s] > 0 && !isnormal(batch->largest[s] * batch->scales[s]))
            return aom_fail(error, EDOM, "system %zu: its solution is beyond the range of float64",
                            batch->first + s);
    for (size_t c = 0; c < batch->problem->component_count; c++) {
        const aom_cg_component *component = &batch->problem->components[c];
        aom_cg_strides strides = aom_cg_strides_or_default(component->x_strides, component->length);
        for (size_t i = 0; i < component->length; i++, from += plan->width)
            for (size_t s = 0; s < batch->count; s++)
                if (all || plan->systems[s].status == AOM_CG_SOLVED)
                    component->x[i * strides.point + (batch->first + s) * strides.system] =
                        from[s] * batch->scales[s];
    }
    return 0;
}
