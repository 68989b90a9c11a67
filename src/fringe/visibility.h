/* What every job on visibilities checks first. */
#ifndef AOM_FRINGE_VISIBILITY_H
#define AOM_FRINGE_VISIBILITY_H

#include <aomatmul/compute.h>
#include <aomatmul/visibility.h>

#include "base/error.h"

/* How fast the sky turns, in radians a second. */
#define AOM_SIDEREAL_RATE (1.00274 * 2 * M_PI / 86400)

int aom_observation_check(const aom_observation *observation, aom_error *error);
/* That the channels are the observation's, and every row's antennas, time and uvw possible. */
int aom_visibilities_check(const aom_observation *observation, const aom_visibilities *visibilities,
                           aom_error *error);

#endif
