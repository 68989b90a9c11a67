/* When an observation starts, from --date and --lst. */
#ifndef FRINGE_START_H
#define FRINGE_START_H

#include <aomatmul/visibility.h>

#include "kit/arguments.h"

/* Sets the date and the sidereal time, which agree, from the longitude and the phase centre. */
int fringe_start_read(const kit_arguments *given, aom_observation *observation, aom_error *error);

#endif
