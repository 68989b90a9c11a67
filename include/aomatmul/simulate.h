/* Visibilities from a model of the sky. docs/simulating.md has the method. */
#ifndef AOMATMUL_SIMULATE_H
#define AOMATMUL_SIMULATE_H

#include <stdbool.h>

#include "compute.h"
#include "gains.h"
#include "sky.h"
#include "visibility.h"

/* An antenna's Jones matrix is `jones` times a Gaussian about its pointing. */
typedef struct aom_beam {
    double width, frequency; /* the full width at half maximum, and where; a width of 0 is flat */
    double hour_angle, dec;  /* the pointing, past which the sky drifts */
    aom_complex jones[4];    /* gx, Dx, Dy, gy */
} aom_beam;

/* All may be left zero. */
typedef struct aom_prediction {
    const aom_beam *beams;
    size_t beam_count; /* 0, 1 for all antennas, or one for each */
    bool mixed;        /* float for each term of a point or a Gaussian, but for its phase */
    size_t chunk;      /* the most components and shapelet terms in memory at once */
} aom_prediction;

/* Sets the values of rows whose baselines are given, in any order, and leaves their weights alone.
 * Components that are below the horizon at the observation's start are left out. `prediction` may
 * be NULL. No result depends on the number of threads. */
AOM_API int aom_predict(aom_compute *compute, const aom_observation *observation, aom_sky *sky,
                        const aom_prediction *prediction, aom_visibilities *visibilities,
                        aom_error *error);

typedef struct aom_simulation {
    aom_sky *const *skies; /* one for each direction; their visibilities add */
    size_t sky_count;
    size_t times;
    double time_step;

    /* The rest may be left zero. */
    aom_prediction prediction;
    bool autocorrelations;
    const aom_gain_table *gains; /* of one direction, for all skies; or of one for each */
    double noise; /* the deviation of each real and imaginary part; weights are 1 / noise^2, or 1 */
    uint64_t seed;
    size_t block_bytes; /* about how large a block may be; default 256 MiB */
} aom_simulation;

/* How many rows a simulation gives. */
AOM_API size_t aom_simulation_rows(const aom_observation *observation,
                                   const aom_simulation *simulation);

/* Anything but 0 ends the simulation. The block lasts only for the call. */
typedef int aom_block_sink(void *context, size_t first_row, const aom_visibilities *block,
                           aom_error *error);

/* Hands over every row, in blocks. Each time has the pairs (0, 1), (0, 2), ... (1, 2), ..., with
 * each autocorrelation before that antenna's others. `below`, unless it is NULL, gets the number of
 * components that were below the horizon. Among ranks, only rank 0's sink is called. */
AOM_API int aom_simulate(aom_compute *compute, const aom_observation *observation,
                         const aom_simulation *simulation, aom_block_sink *sink, void *context,
                         size_t *below, aom_error *error);

#endif
