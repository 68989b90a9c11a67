/* The minimum-variance reconstructor, and the error that it or any other matrix leaves.
 *
 * Slopes and commands are packed, ordered and scaled as the telescope's `vectors` say. A matrix K
 * ESTIMATES the turbulence from open-loop slopes s, so the mirror takes -K s. With the response R,
 * a sensor behind the mirror reads s + R a for a command a. Both suit the daemon as they are: K as
 * `matrix`, with a `filter` and R as `polc.response`. Without a filter, in open loop, set alpha =
 * -1. Least squares in the same convention is the pseudo-inverse of R. */
#ifndef AOMATMUL_MMSE_H
#define AOMATMUL_MMSE_H

#include "covariance.h"

/* All may be left zero. */
typedef struct aom_mmse_options {
    double tolerance; /* as in aom_covariance_options */
    uint64_t seed;
    /* Holds back actuators that barely reach the pupil. It is the price of a squared command,
     * relative to the mean square that the best-lit actuator gives the pupil. Default 1e-4. */
    double regularisation;
} aom_mmse_options;

/* A telescope's statistics. */
typedef struct aom_mmse aom_mmse;

/* Does the integrals, having first made sure that there is memory for them and for any one of the
 * calls below. `compute` must outlive the result; the telescope and its mask need not. `options`
 * may be NULL. */
AOM_API int aom_mmse_create(aom_compute *compute, const aom_telescope *telescope,
                            const aom_mmse_options *options, aom_mmse **mmse, aom_error *error);
/* Accepts NULL. */
AOM_API void aom_mmse_destroy(aom_mmse *mmse);

AOM_API aom_effort aom_mmse_effort(const aom_mmse *mmse);

/* K, as float32 (commands, slopes): outputs first. It minimises the weighted mean, over the
 * targets, of the residual's variance over the pupil, and keeps the mirror's piston near 0. EDOM if
 * the slopes' covariance is singular, as for two noiseless sensors that see the same thing. */
AOM_API int aom_mmse_matrix(aom_mmse *mmse, aom_array *matrix, aom_error *error);

/* R, as float32 (commands, slopes): a slope vector for each actuator's unit command, as
 * `aomatmul-ctl measure-response` writes it. For `polc.orientation` that is "inputs-first". */
AOM_API int aom_mmse_response(const aom_mmse *mmse, aom_array *response, aom_error *error);

/* Variances over the pupil, without piston, in square radians at science.wavelength. */
typedef struct aom_budget {
    double uncorrected;
    double fitting; /* what the mirror would leave, if this target's phase were known exactly */
    /* What the matrix adds to that: noise, aliasing, the turbulence that no guide star sees, and
     * the compromise between targets. */
    double estimation;
    double noise;  /* the part of `estimation` that the sensors' noise causes */
    double total;  /* fitting + estimation: the variance of phi when the command is -K s */
    double strehl; /* exp(-total), which is too low once the total is well over 1 */
} aom_budget;

/* Fills in a budget for each of science.targets, for any K: `matrix` has a row for each command and
 * a column for each slope. Those of elements that are not valid are ignored. */
AOM_API int aom_mmse_budget(aom_mmse *mmse, const aom_matrix_view *matrix, aom_budget *budgets,
                            aom_error *error);

#endif
