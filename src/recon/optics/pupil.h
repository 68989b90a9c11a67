/* Where a pupil lets light through. */
#ifndef AOM_RECON_OPTICS_PUPIL_H
#define AOM_RECON_OPTICS_PUPIL_H

#include <aomatmul/telescope.h>

/* The exact mean over a square centred on (x, y). */
double aom_pupil_transmission(const aom_pupil *pupil, double x, double y, double side);
/* Whether any light passes within `distance` of (x, y). */
bool aom_pupil_is_near(const aom_pupil *pupil, double x, double y, double distance);

#endif
