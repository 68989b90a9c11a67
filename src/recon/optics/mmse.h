/* The matrices that the reconstructor and the budget share, for valid slopes and actuators, in
 * radians and metres. With H a target's influences, W the phase points' weights, and P the removal
 * of piston, they are
 *
 *     C = Css + Cn      the slopes' covariance, with their noise
 *     B = Ht W P Cps    what the slopes tell of the phase's projections on the influences
 *     G = Ht W P H      the influences' products
 *     N = G + m mt + e  the same with prices on the mirror's piston, mt a, and on the commands a
 *
 * For several targets B, G and m are weighted means, and the reconstructor is inv(N) B inv(C). */
#ifndef AOM_RECON_OPTICS_MMSE_H
#define AOM_RECON_OPTICS_MMSE_H

#include <aomatmul/mmse.h>

#include "recon/optics/mirror.h"
#include "recon/optics/statistics.h"
#include "recon/optics/sweep.h"

struct aom_mmse {
    aom_compute *compute;
    aom_optics optics;
    aom_statistics statistics;
    aom_footprint footprint[AOM_MAX_TARGETS];
    double tolerance;
    double price;                  /* e */
    double noise[AOM_MAX_SENSORS]; /* rms */
};

/* Whom the mirror serves. */
typedef struct aom_aim {
    const aom_mmse *mmse;
    double weight[AOM_MAX_TARGETS];
} aom_aim;

/* Doubles of scratch for a column of B or G: an image and a row. */
static inline size_t aom_aim_scratch(const aom_optics *optics)
{
    return aom_grid_cells(&optics->geometry.phase) + optics->geometry.phase.across;
}

/* These add a column, and suit a sweep whose context is an aom_aim. */
void aom_aim_b(const void *aim, size_t slope, double *column, double *scratch);
void aom_aim_g(const void *aim, size_t actuator, double *column, double *scratch);

/* These make a new matrix. */
int aom_aim_factor_n(const aom_aim *aim, aom_algebra *algebra, aom_dense *factor, aom_error *error);
int aom_mmse_make_c(const aom_mmse *mmse, aom_algebra *algebra, aom_dense *c, aom_error *error);

/* Float32 zeros, (commands, slopes). */
int aom_mmse_create_packed(const aom_mmse *mmse, aom_array *array, aom_error *error);

/* A weight in the units of the telescope's vectors, for one of 1 here. */
static inline double aom_mmse_unit(const aom_mmse *mmse)
{
    const aom_vectors *vectors = &mmse->optics.telescope.vectors;
    return vectors->slope_unit * AOM_ARCSECOND / vectors->command_unit;
}

#endif
