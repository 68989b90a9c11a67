#include "recon/optics/mirror.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"

/* An influence under this counts as none. */
#define NEGLIGIBLE 1e-15

/* In pitches. */
static double reach_of(const aom_mirror *mirror)
{
    return mirror->influence == AOM_INFLUENCE_BILINEAR
               ? 1
               : sqrt(log(NEGLIGIBLE) / log(mirror->coupling));
}

static double influence(const aom_mirror *mirror, double u)
{
    if (mirror->influence == AOM_INFLUENCE_BILINEAR)
        return fmax(0, 1 - fabs(u));
    return pow(mirror->coupling, u * u);
}

/* From 0 to u. */
static double influence_integral(const aom_mirror *mirror, double u)
{
    if (mirror->influence == AOM_INFLUENCE_BILINEAR) {
        double within = fmin(fabs(u), 1);
        return copysign(within - within * within / 2, u);
    }
    double steepness = sqrt(-log(mirror->coupling));
    return erf(steepness * u) / (M_2_SQRTPI * steepness);
}

/* How many pitches past an actuator the light goes that enters the pupil at `position`. */
static double past(const aom_optics *optics, double position, double angle, size_t actuator)
{
    const aom_grid *grid = &optics->geometry.mirror;
    return (position + optics->telescope.mirror.height * AOM_ARCSECOND * angle -
            aom_grid_position(grid, actuator)) /
           grid->pitch;
}

static aom_profile trace(const aom_optics *optics, double angle, size_t actuator, double *values)
{
    const aom_mirror *mirror = &optics->telescope.mirror;
    const aom_grid *phase = &optics->geometry.phase;
    aom_profile profile = {.values = values};
    double reach = reach_of(mirror);
    for (size_t i = 0; i < phase->across; i++) {
        double u = past(optics, aom_grid_position(phase, i), angle, actuator);
        if (fabs(u) >= reach)
            continue;
        values[i] = influence(mirror, u);
        profile.first = profile.end == 0 ? i : profile.first;
        profile.end = i + 1;
    }
    return profile;
}

static double moment(const aom_footprint *self, size_t actuator, bool squared)
{
    const aom_grid *phase = &self->optics->geometry.phase;
    const aom_site *site = &self->optics->actuator[actuator];
    const aom_profile *across = &self->along[0][site->x], *up = &self->along[1][site->y];
    const double *weights = phase->map.data;
    double sum = 0;
    for (size_t y = up->first; y < up->end; y++) {
        for (size_t x = across->first; x < across->end; x++) {
            double value = up->values[y] * across->values[x];
            sum += weights[y * phase->across + x] * (squared ? value * value : value);
        }
    }
    return sum;
}

int aom_footprint_open(aom_footprint *footprint, const aom_optics *optics, aom_direction direction,
                       aom_error *error)
{
    size_t lines = optics->geometry.mirror.across, points = optics->geometry.phase.across;
    *footprint = (aom_footprint){optics, .along = {calloc(2 * lines, sizeof(aom_profile))},
                                 .values = calloc(2 * lines * points, sizeof(double)),
                                 .means = calloc(optics->actuators, sizeof(double))};
    if (!footprint->along[0] || !footprint->values || !footprint->means)
        return aom_fail_memory(error);
    footprint->along[1] = footprint->along[0] + lines;
    for (size_t i = 0; i < lines; i++) {
        double *values = footprint->values + 2 * i * points;
        footprint->along[0][i] = trace(optics, direction.x, i, values);
        footprint->along[1][i] = trace(optics, direction.y, i, values + points);
    }
    for (size_t i = 0; i < optics->actuators; i++)
        footprint->means[i] = moment(footprint, i, false);
    return 0;
}

void aom_footprint_close(aom_footprint *footprint)
{
    free(footprint->along[0]);
    free(footprint->values);
    free(footprint->means);
}

void aom_footprint_draw(const aom_footprint *footprint, size_t actuator, double *image)
{
    const aom_site *site = &footprint->optics->actuator[actuator];
    const double *across = footprint->along[0][site->x].values;
    const double *up = footprint->along[1][site->y].values;
    size_t points = footprint->optics->geometry.phase.across;
    for (size_t y = 0; y < points; y++)
        for (size_t x = 0; x < points; x++)
            image[y * points + x] = up[y] * across[x];
}

double aom_footprint_mean_square(const aom_footprint *footprint, size_t actuator)
{
    return moment(footprint, actuator, true);
}

static void collapse(const aom_profile *up, const double *restrict image, size_t points,
                     double *restrict row)
{
    memset(row, 0, points * sizeof *row);
    for (size_t y = up->first; y < up->end; y++) {
        double weight = up->values[y];
        for (size_t x = 0; x < points; x++)
            row[x] += weight * image[y * points + x];
    }
}

void aom_footprint_project(const aom_footprint *footprint, const double *image, double factor,
                           double *sums, double *row)
{
    const aom_optics *optics = footprint->optics;
    for (size_t i = 0; i < optics->actuators; i++) {
        const aom_site *site = &optics->actuator[i];
        if (i == 0 || site->y != site[-1].y)
            collapse(&footprint->along[1][site->y], image, optics->geometry.phase.across, row);
        const aom_profile *across = &footprint->along[0][site->x];
        double sum = 0;
        for (size_t x = across->first; x < across->end; x++)
            sum += across->values[x] * row[x];
        sums[i] += factor * sum;
    }
}

double aom_mirror_slope(const aom_optics *optics, const aom_site *actuator, const aom_site *slope)
{
    const aom_mirror *mirror = &optics->telescope.mirror;
    const aom_grid *grid = &optics->geometry.sensor[slope->sensor];
    aom_direction star = optics->telescope.sensor[slope->sensor].star;
    double centre[2] = {past(optics, aom_grid_position(grid, slope->x), star.x, actuator->x),
                        past(optics, aom_grid_position(grid, slope->y), star.y, actuator->y)};
    double along = centre[slope->axis], edge = centre[!slope->axis];
    double half = grid->pitch / optics->geometry.mirror.pitch / 2;
    double reach = reach_of(mirror) + half;
    if (fabs(along) >= reach || fabs(edge) >= reach)
        return 0;
    double step = influence(mirror, along + half) - influence(mirror, along - half);
    double area = influence_integral(mirror, edge + half) - influence_integral(mirror, edge - half);
    return step / grid->pitch * area / (2 * half);
}
