/* A component's spectrum and polarisation. */
#ifndef AOM_FRINGE_FILES_STOKES_H
#define AOM_FRINGE_FILES_STOKES_H

#include <aomatmul/sky.h>

#include "fringe/numbers.h"

AOM_ANYWHERE double aom_listed_flux(const aom_flux_point *points, size_t count, double frequency)
{
    if (count == 1)
        return points->flux;
    /* Beyond either end, the outermost pair serves. */
    size_t low = 0, high = count - 1;
    while (high - low > 1) {
        size_t middle = (low + high) / 2;
        if (points[middle].frequency <= frequency)
            low = middle;
        else
            high = middle;
    }
    aom_flux_point a = points[low], b = points[high];
    if (a.flux > 0 && b.flux > 0)
        return a.flux *
               pow(b.flux / a.flux, log(frequency / a.frequency) / log(b.frequency / a.frequency));
    return a.flux + (b.flux - a.flux) * (frequency - a.frequency) / (b.frequency - a.frequency);
}

AOM_ANYWHERE double aom_total_flux(const aom_component *component, double frequency)
{
    if (component->point_count > 0)
        return aom_listed_flux(component->points, component->point_count, frequency);
    double logarithm = log(frequency / AOM_SKY_FREQUENCY);
    return component->flux * exp((component->index + component->curvature * logarithm) * logarithm);
}

AOM_ANYWHERE void aom_stokes_at(const aom_component *component, double frequency, double stokes[4])
{
    double total = aom_total_flux(component, frequency), wavelength = AOM_LIGHT_SPEED / frequency;
    double angle = component->linear_angle + component->rotation_measure * wavelength * wavelength;
    aom_complex linear = component->linear != 0 ? aom_polar(component->linear * total, 2 * angle)
                                                : (aom_complex){0, 0};
    stokes[0] = total;
    stokes[1] = linear.re;
    stokes[2] = linear.im;
    stokes[3] = component->circular * total;
}

#endif
