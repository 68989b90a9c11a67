/* Antennas' gains from visibilities and models: V_ab^pq = sum over directions of
 * g_a^p M_ab^pq conj(g_b^q). docs/solving.md has the method. */
#ifndef AOMATMUL_SOLVE_H
#define AOMATMUL_SOLVE_H

#include "compute.h"
#include "gains.h"

#define AOM_SOLVE_STEP 0.2
#define AOM_SOLVE_TOLERANCE 1e-5
#define AOM_SOLVE_ITERATIONS 1000
#define AOM_SOLVE_MOST_ITERATIONS 1000000

/* Rows may come in any order, and pairs either way round. Autocorrelations are left out, and so is
 * a sample that is flagged or not finite in the data or in any model. */
typedef struct aom_gain_problem {
    const aom_observation *observation;
    const aom_visibilities *data;
    /* One for each direction, with the data's rows. Their baselines are not read, and their weights
     * only flag, and may be NULL. */
    const aom_visibilities *models;
    size_t directions;

    /* The rest may be left zero, which puts all times or all channels into one solution. */
    const size_t *intervals; /* for each direction, how many distinct times share a solution */
    size_t block_channels;   /* how many channels do, counted from the lowest frequency */
} aom_gain_problem;

/* All may be left zero. */
typedef struct aom_solve_options {
    double step, tolerance;
    size_t iterations;
    bool phase_only;
    /* The number, from 1, of the antenna whose phase is made zero. Without it, and in a group that
     * lacks it, the first antenna that is not faint serves. */
    size_t reference;
    bool zero_mean;              /* instead, each group's mean phase is made zero */
    const aom_gain_table *start; /* its nearest solutions, instead of 1 */
    bool plain;                  /* DP3's iteration alone, without the turn of X against Y */
} aom_solve_options;

typedef enum aom_fit_outcome {
    AOM_FIT_CONVERGED,
    AOM_FIT_UNFINISHED, /* the iterations ran out; the gains are the last one's */
    AOM_FIT_DIVERGED,
    AOM_FIT_EMPTY, /* no sample could be used */
    AOM_FIT_OUTCOMES
} aom_fit_outcome;

/* Of one block of channels, whose directions and intervals are solved together. */
typedef struct aom_gain_fit {
    aom_fit_outcome outcome;
    size_t iterations;
    double change;        /* the last mean(|g' - g| / |g|) / step; more if likeness > 0.99 */
    double power, misfit; /* weighted sums of squares: of the data, and of what the fit leaves */
    double likeness;      /* of the two directions that are most alike; at 1 they are mixed */
    bool tied;            /* cross-hands measure Y's phase against X's, so only X's is made zero */
} aom_gain_fit;

typedef struct aom_gain_solution {
    aom_gain_table *table;
    aom_gain_fit *fits;
    size_t blocks;
} aom_gain_solution;

/* Succeeds also where gains are unsolved or have not converged: read their states, and the fits.
 * `options` may be NULL. No result depends on the number of threads. */
AOM_API int aom_solve_gains(aom_compute *compute, const aom_gain_problem *problem,
                            const aom_solve_options *options, aom_gain_solution *solution,
                            aom_error *error);
/* Accepts all zeros. */
AOM_API void aom_gain_solution_free(aom_gain_solution *solution);

#endif
