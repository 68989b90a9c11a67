/* The layout, the sky and the control matrix of the fringe demo. */
#ifndef DEMO_FRINGE_FILES_H
#define DEMO_FRINGE_FILES_H

#include "rig/scratch.h"

#define DEMO_LAYOUT "telescopes.txt"
#define DEMO_SKY "binary.fits"
#define DEMO_MATRIX "identity.npy"

/* The primary star is at RA 0, and this declination. */
#define DEMO_DEC "-30"

int demo_files_write(const rig_scratch *scratch, aom_error *error);

#endif
