/* One prediction among the many of a simulation. */
#ifndef AOM_FRINGE_PREDICT_PREDICT_H
#define AOM_FRINGE_PREDICT_PREDICT_H

#include <aomatmul/simulate.h>

#include "fringe/stretch.h"

/* What a prediction of so many visibilities takes beside them, on the host. */
double aom_predict_bytes(const aom_compute *compute, const aom_sky *sky,
                         const aom_prediction *prediction, size_t rows, size_t channels);
/* And at most on a GPU. */
double aom_predict_gpu_bytes(size_t rows, size_t channels);
/* aom_predict, for an observation and beams that have been checked. Adds the number of components
 * below the horizon to *below. */
int aom_predict_within(aom_compute *compute, const aom_observation *observation, aom_sky *sky,
                       const aom_prediction *prediction, aom_stretch stretch,
                       aom_visibilities *visibilities, size_t *below, aom_error *error);

#endif
