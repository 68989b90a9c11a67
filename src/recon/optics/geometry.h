/* Where things lie in the pupil's plane. */
#ifndef AOM_RECON_OPTICS_GEOMETRY_H
#define AOM_RECON_OPTICS_GEOMETRY_H

#include <aomatmul/telescope.h>

/* Relative. It keeps rounding from deciding what lies exactly on a limit. */
#define AOM_SLACK 1e-9

static inline double aom_grid_position(const aom_grid *grid, size_t index)
{
    return ((double)index - (double)(grid->across - 1) / 2) * grid->pitch;
}

static inline bool aom_grid_has(const aom_grid *grid, size_t element)
{
    return ((const double *)grid->map.data)[element] != 0;
}

static inline size_t aom_grid_cells(const aom_grid *grid)
{
    return grid->across * grid->across;
}

static inline size_t aom_grid_packed(const aom_grid *grid, aom_packing packing)
{
    return packing == AOM_PACK_GRID ? aom_grid_cells(grid) : grid->valid;
}

/* How far from the centre its furthest valid element is. */
double aom_grid_radius(const aom_grid *grid);
/* Makes the map and the count of a grid of cells, of which those lit so much are valid. */
int aom_grid_light(aom_grid *grid, const aom_pupil *pupil, double least, aom_error *error);
/* Scales the map to weights that add up to 1, which the next two need. */
void aom_grid_normalise(aom_grid *grid);
/* An image has a value for every cell. */
double aom_grid_mean(const aom_grid *grid, const double *image);
/* Takes out the piston, and multiplies by the weights. */
void aom_grid_weigh(const aom_grid *grid, double *image);

/* With the defaults worked out. Sensors and mirror must have been checked. */
aom_sampling aom_sampling_of(const aom_telescope *telescope);

#endif
