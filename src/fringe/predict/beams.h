/* Antennas' beams: the Gaussian, which each term gets, and the Jones matrix, which the sum gets. */
#ifndef AOM_FRINGE_PREDICT_BEAMS_H
#define AOM_FRINGE_PREDICT_BEAMS_H

#include <aomatmul/simulate.h>

#include "fringe/predict/terms.h"

int aom_beams_check(const aom_prediction *prediction, size_t antennas, aom_error *error);
/* Sets terms->taper_of for its part and frequency. They point into `room`. */
void aom_beams_aim(const aom_prediction *prediction, const aom_observation *observation,
                   aom_terms *terms, aom_taper room[AOM_PART_STATIONS]);
/* Turns a row's sums of I, Q, U and V into its products, in place. */
void aom_beams_correlate(const aom_prediction *prediction, const aom_baseline *row, size_t channels,
                         aom_complex *values);

#endif
