/* Problems for the gain solver, and its method as it is published: plain loops over every sample,
 * in double, which share no code with the library. */
#ifndef TESTS_SUPPORT_CALIBRATING_H
#define TESTS_SUPPORT_CALIBRATING_H

#include <complex.h>

#include <aomatmul/solve.h>

enum {
    CALIBRATION_MOST_DIRECTIONS = 8
};

/* A count that is left zero is 1; an interval or a block takes everything. */
typedef struct calibration_shape {
    size_t antennas, times, channels, directions;
    size_t intervals[CALIBRATION_MOST_DIRECTIONS], block_channels;
    double cross; /* how large the parts of the models' cross-hands may be */
    uint64_t seed;
} calibration_shape;

typedef struct calibration {
    calibration_shape shape;
    size_t blocks;
    aom_antenna *antennas;
    double *frequencies;
    aom_observation observation;
    aom_visibilities data, models[CALIBRATION_MOST_DIRECTIONS]; /* all weights are 1 */
    aom_gain_problem problem;
    double complex *truth; /* as calibration_index lays gains out */
    size_t gain_count;
    aom_compute_options computing;
    aom_gain_solution solution;
} calibration;

/* DP3's test: models and gains are random, and the data are exact. Aborts without memory. */
calibration *calibration_create(calibration_shape shape);
void calibration_free(calibration *self);
/* Sets the data from the models and the truth again. */
void calibration_observe(calibration *self);
/* Adds Gaussian noise of this deviation to each real and imaginary part. */
void calibration_add_noise(calibration *self, double deviation);
/* In [-1, 1). */
double calibration_random(calibration *self);

/* Of the gain that holds at a time's and a channel's index. */
size_t calibration_index(const calibration *self, size_t direction, size_t time, size_t channel,
                         size_t antenna, size_t polarisation);
const aom_gain *calibration_found(const calibration *self, const aom_gain_table *table,
                                  size_t direction, size_t time, size_t channel, size_t antenna);

/* So many iterations from gains of 1. The caller frees the result, in which a gain without data is
 * NaN. *change is the last one's s, over all blocks. */
double complex *calibration_iterate(const calibration *self, const aom_solve_options *options,
                                    double *change);
/* The largest relative error of g conj(g_0), or of its real part and of |g|^2 as DP3 tests it.
 * Antennas that `expected` has as NaN must be dead. */
double calibration_error(const calibration *self, const aom_gain_table *table,
                         const double complex *expected, bool as_upstream);

/* On computing_device(). The solution replaces the last one, and lasts as long as the problem. */
int calibration_try(calibration *self, aom_solve_options options, aom_error *error);
/* The same, and it must succeed. Gives the first block's fit. */
const aom_gain_fit *calibration_solve(calibration *self, aom_solve_options options);
/* Of the last solution's first direction, time and channel. */
const aom_gain *calibration_gain(const calibration *self, size_t antenna, size_t polarisation);

static inline double complex complex_of(aom_complex value)
{
    return value.re + I * value.im;
}

static inline aom_complex parts_of(double complex value)
{
    return (aom_complex){creal(value), cimag(value)};
}

static inline double calibration_phase(const calibration *self, size_t antenna, size_t polarisation)
{
    return carg(complex_of(calibration_gain(self, antenna, polarisation)->value));
}

/* Of the last solution, from the truth. */
static inline double calibration_miss(const calibration *self)
{
    return calibration_error(self, self->solution.table, self->truth, false);
}

static inline size_t calibration_row_samples(const calibration *self)
{
    return self->data.channels * AOM_PRODUCTS;
}

#endif
