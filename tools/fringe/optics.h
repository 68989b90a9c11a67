/* The options by which any command predicts from a sky: beams, precision and chunks. */
#ifndef FRINGE_OPTICS_H
#define FRINGE_OPTICS_H

#include <aomatmul/simulate.h>

#include "kit/arguments.h"

extern const kit_option fringe_optics_options[];

/* An option in degrees, from `least` to `most`. Leaves *radians alone if it is absent. */
int fringe_option_angle(const kit_arguments *given, const char *name, double least, double most,
                        double *radians, aom_error *error);

/* `prediction` points to *beams, which the caller frees whatever the result. */
int fringe_optics_load(const kit_arguments *given, const aom_observation *observation,
                       aom_prediction *prediction, aom_beam **beams, aom_error *error);

#endif
