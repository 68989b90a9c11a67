/* Simulated observations, and the measurement equation as a textbook writes it. */
#ifndef TESTS_SUPPORT_OBSERVING_H
#define TESTS_SUPPORT_OBSERVING_H

#include <complex.h>

#include <aomatmul/simulate.h>

#include "fringe/numbers.h"
#include "support/computing.h"

/* Of a time step, for the sidereal time at its middle. */
#define TURNED_BY(seconds) ((seconds)*1.00274 * 2 * M_PI / 86400)

/* All blocks, joined. For aom_visibilities_free, whatever the result. */
int observing_try(aom_compute *compute, const aom_observation *observation,
                  const aom_simulation *simulation, aom_visibilities *all, size_t *below,
                  aom_error *error);

double complex observed(const aom_visibilities *all, size_t row, size_t channel, int product);

/* A row's four products, term by term in long double, with no code of the library's but the
 * spectra. `prediction` gives the beams. */
void observing_truth(const aom_observation *observation, const aom_component *components,
                     size_t count, const aom_prediction *prediction, const aom_baseline *row,
                     double frequency, double complex products[AOM_PRODUCTS]);

#define assert_complex(found, truth, tolerance) check_complex(found, truth, tolerance, __LINE__)
void check_complex(double complex found, double complex truth, double tolerance, int line);

#endif
