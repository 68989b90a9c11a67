/* A checked telescope, with its valid slopes and actuators listed. Matrices are made for those
 * alone, and packed as the description says only on their way out. */
#ifndef AOM_RECON_OPTICS_OPTICS_H
#define AOM_RECON_OPTICS_OPTICS_H

#include "recon/optics/geometry.h"

typedef struct aom_site {
    size_t x, y;      /* in its grid */
    size_t place;     /* in the packed vector */
    int sensor, axis; /* of a slope; axis 0 is x */
} aom_site;

typedef struct aom_optics {
    /* Without its mask. Layers' fractions add up to 1, and so do targets' weights. */
    aom_telescope telescope;
    aom_geometry geometry; /* the phase's map adds up to 1 */
    size_t slopes, actuators;
    aom_site *slope, *actuator; /* actuators are in the grid's order */
} aom_optics;

/* Close it even if this fails. */
int aom_optics_open(aom_optics *optics, const aom_telescope *telescope, aom_error *error);
void aom_optics_close(aom_optics *optics);

#endif
