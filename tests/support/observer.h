/* What a telescope sees of phase screens and of its own mirror, worked out from telescope.h's
 * words on the screens' fine grid. The library only says which elements are valid. */
#ifndef TESTS_SUPPORT_OBSERVER_H
#define TESTS_SUPPORT_OBSERVER_H

#include "support/screens.h"

/* Steps across the pupil, and the points at their ends. */
#define VIEW_STEPS 64
#define VIEW_POINTS (VIEW_STEPS + 1)
#define VIEW_DIAMETER (VIEW_STEPS * SCREEN_STEP)
/* Directions in multiples of this many arcseconds cross each whole kilometre on the grid. */
#define VIEW_ANGLE (SCREEN_STEP / 1000 / AOM_ARCSECOND)

/* Optical path over the square around the pupil, in metres. */
typedef struct view {
    double path[VIEW_POINTS][VIEW_POINTS];
} view;

typedef struct observer {
    aom_telescope telescope;
    aom_geometry geometry;
    bool lit[VIEW_POINTS][VIEW_POINTS];
} observer;

/* For a pupil of VIEW_DIAMETER without a mask, default pitches, and vectors of valid elements. */
void observer_open(observer *self, const aom_telescope *telescope);
void observer_close(observer *self);

/* The turbulence towards a star, with the pupil's corner at point (x, y) of the screens. */
view observer_look(const observer *self, const screens *air, int x, int y, aom_direction star);
void observer_add_mirror(const observer *self, const double *commands, aom_direction star,
                         view *seen);
/* Writes one sensor's part of a slope vector, without noise, and returns its length. */
size_t observer_sense(const observer *self, int sensor, const view *seen, double *slopes);
/* Over the pupil, in square radians at the science wavelength. */
double observer_variance(const observer *self, const view *seen);

#endif
