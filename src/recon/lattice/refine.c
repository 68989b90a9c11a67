#include "recon/lattice/refine.h"

#include <math.h>

#include "recon/lattice/sizes.h"

/* A first estimate says little about the rate, so no step aims at more than this gain. */
#define MAX_GAIN 20
/* The error is taken to fall as points^-0.8, which even rough integrands reach. */
#define POINTS_PER_GAIN 1.25

double aom_refine_goal(const aom_lattice_options *options, double value)
{
    return fmax(options->absolute, options->relative * fabs(value));
}

aom_refinement aom_refine(const aom_lattice_options *options, const aom_integral *integral)
{
    double gain = fmin(integral->error / aom_refine_goal(options, integral->value), MAX_GAIN);
    double points = (double)integral->points, pooled = (double)integral->shifts;
    uint64_t left = options->budget - integral->evaluations, fresh = (uint64_t)options->shifts;

    size_t larger = aom_lattice_size((size_t)ceil(points * pow(gain, POINTS_PER_GAIN)));
    if (larger == 0)
        larger = aom_lattice_size_within(UINT64_MAX);
    bool pooling_is_cheaper = gain * gain - 1 < (double)larger / points;
    if (larger > left / fresh)
        larger = aom_lattice_size_within(left / fresh);
    if (larger > integral->points && !pooling_is_cheaper)
        return (aom_refinement){larger, fresh};

    uint64_t more = (uint64_t)(pooled * gain * gain) + 1 - integral->shifts;
    uint64_t affordable = left / integral->points;
    return (aom_refinement){integral->points, more < affordable ? more : affordable};
}
