/* Covariances of the turbulence that a telescope sees, with error bars.
 *
 * Phase is in radians at atmosphere.wavelength. Slopes here are its gradients, in radians a metre
 * and without noise, whatever vectors.slope_unit is; they are ordered and packed as `vectors` says.
 * Phase points are the valid ones of aom_geometry's `phase`, in the grid's order. */
#ifndef AOMATMUL_COVARIANCE_H
#define AOMATMUL_COVARIANCE_H

#include <stdint.h>

#include "compute.h"
#include "telescope.h"

/* The mean square difference of the phase at two points `distance` apart, in square radians at r0's
 * wavelength. `outer_scale` may be INFINITY. NaN for arguments that no atmosphere has. */
AOM_API double aom_structure_function(double distance, double r0, double outer_scale);

typedef enum aom_covariance_kind {
    AOM_COVARIANCE_SLOPES,       /* (slopes, slopes) */
    AOM_COVARIANCE_PHASE_SLOPES, /* (phase points, slopes) */
    AOM_COVARIANCE_PHASE,        /* (phase points, phase points); needs no integral */
    /* (modes, modes), of the coefficients of Noll's modes 2 to modes + 1: even ones go as the
     * cosine of the angle from x towards y, so the first is the tilt along x. They are made
     * orthonormal over the pupil in that order, after piston, which on an obstructed disc gives the
     * annular polynomials. With a mask, they are constant over each cell of a grid 128 to 256
     * across, and EDOM means that the mask cannot tell so many apart. */
    AOM_COVARIANCE_ZERNIKE,
} aom_covariance_kind;

#define AOM_MAX_ZERNIKE_MODES 860 /* radial order 40 */

/* All may be left zero. */
typedef struct aom_covariance_options {
    /* The goal for each integral's error, relative to the variance of one slope (times its pitch,
     * between phase and slopes) or of tilt. Default 1e-8; 1e-6 for modes; 1e-4 for the 4-D form. A
     * goal that is missed gives ERANGE. */
    double tolerance;
    uint64_t seed; /* of the lattices' shifts */
    /* Slopes: integrate over both subapertures' areas, not their edges. It is a cross-check, slower
     * and too coarse for a reconstructor. */
    bool four_dimensional;
    int target; /* phase with slopes: the index of the target whose phase it is */
    /* The phase is taken less its weighted mean over the pupil, unless this is set, which needs a
     * finite outer scale. */
    bool keep_piston;
    int modes; /* Zernike: how many; default 20 */
} aom_covariance_options;

/* What the integration took. */
typedef struct aom_effort {
    size_t integrals;     /* one for each distinct separation, or pair of modes */
    uint64_t evaluations; /* of their integrands */
} aom_effort;

typedef struct aom_covariance {
    aom_array value; /* float64 */
    aom_array error; /* the same shape: one standard deviation of each value's integration */
    aom_effort effort;
} aom_covariance;

/* `options` may be NULL. A failure leaves `covariance` all zero, and that may be freed. */
AOM_API int aom_covariance_compute(aom_compute *compute, const aom_telescope *telescope,
                                   aom_covariance_kind kind, const aom_covariance_options *options,
                                   aom_covariance *covariance, aom_error *error);
AOM_API void aom_covariance_free(aom_covariance *covariance);

#endif
