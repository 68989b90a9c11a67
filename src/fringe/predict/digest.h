/* What tells whether ranks have been given the same prediction. All must have been checked. */
#ifndef AOM_FRINGE_PREDICT_DIGEST_H
#define AOM_FRINGE_PREDICT_DIGEST_H

#include <aomatmul/simulate.h>

/* Each is collective, and holds one meeting for each input, so that the error can name it. They
 * read the skies through, unless there is only one rank. */
int aom_predict_compare(aom_compute *compute, const aom_observation *observation, aom_sky *sky,
                        const aom_prediction *prediction, const aom_visibilities *visibilities,
                        aom_error *error);
int aom_simulation_compare(aom_compute *compute, const aom_observation *observation,
                           const aom_simulation *simulation, aom_error *error);

#endif
