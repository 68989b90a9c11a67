/* The rows of a simulation: which pairs of antennas, when, and with what uvw. */
#ifndef AOM_FRINGE_PREDICT_SCHEDULE_H
#define AOM_FRINGE_PREDICT_SCHEDULE_H

#include <aomatmul/simulate.h>

size_t aom_schedule_pairs(const aom_observation *observation, const aom_simulation *simulation);
/* Fills block->baselines with the rows from `first` on. */
void aom_schedule_fill(const aom_observation *observation, const aom_simulation *simulation,
                       size_t first, aom_visibilities *block);

#endif
