#include "recon/optics/optics.h"

#include <stdlib.h>

#include "base/error.h"

static void normalise(aom_telescope *telescope)
{
    aom_atmosphere *air = &telescope->atmosphere;
    aom_science *science = &telescope->science;
    double fractions = 0, weights = 0;
    for (int i = 0; i < air->layers; i++)
        fractions += air->layer[i].fraction;
    for (int i = 0; i < air->layers; i++)
        air->layer[i].fraction /= fractions;
    for (int i = 0; i < science->targets; i++)
        weights += science->target[i].weight;
    for (int i = 0; i < science->targets; i++)
        science->target[i].weight /= weights;
}

/* The packed elements are `step` apart, from `model`'s place. Returns the end of the list. */
static aom_site *list(const aom_grid *grid, aom_packing packing, aom_site model, size_t step,
                      aom_site *sites)
{
    for (size_t i = 0; i < aom_grid_cells(grid); i++) {
        model.x = i % grid->across;
        model.y = i / grid->across;
        if (aom_grid_has(grid, i))
            *sites++ = model;
        if (aom_grid_has(grid, i) || packing == AOM_PACK_GRID)
            model.place += step;
    }
    return sites;
}

static void list_slopes(aom_optics *self)
{
    const aom_vectors *vectors = &self->telescope.vectors;
    aom_site *next = self->slope;
    size_t start = 0;
    for (int sensor = 0; sensor < self->geometry.sensors; sensor++) {
        const aom_grid *grid = &self->geometry.sensor[sensor];
        size_t length = aom_grid_packed(grid, vectors->slopes);
        for (int axis = 0; axis < 2; axis++) {
            size_t place = start + (size_t)axis * (vectors->interleaved ? 1 : length);
            next = list(grid, vectors->slopes, (aom_site){0, 0, place, sensor, axis},
                        vectors->interleaved ? 2 : 1, next);
        }
        start += 2 * length;
    }
}

int aom_optics_open(aom_optics *optics, const aom_telescope *telescope, aom_error *error)
{
    *optics = (aom_optics){.telescope = *telescope};
    optics->telescope.pupil.mask = NULL;
    aom_geometry *geometry = &optics->geometry;
    int code = aom_telescope_geometry(telescope, geometry, error);
    if (code != 0)
        return code;
    normalise(&optics->telescope);
    aom_grid_normalise(&geometry->phase);
    for (int i = 0; i < geometry->sensors; i++)
        optics->slopes += 2 * geometry->sensor[i].valid;
    optics->actuators = geometry->mirror.valid;
    optics->slope = malloc((optics->slopes + optics->actuators) * sizeof(aom_site));
    if (!optics->slope)
        return aom_fail_memory(error);
    optics->actuator = optics->slope + optics->slopes;
    list_slopes(optics);
    list(&geometry->mirror, telescope->vectors.commands, (aom_site){0}, 1, optics->actuator);
    return 0;
}

void aom_optics_close(aom_optics *optics)
{
    aom_geometry_free(&optics->geometry);
    free(optics->slope);
}
