/* The fringe demo's pistons as an SVG picture. */
#ifndef DEMO_FRINGE_PLOT_H
#define DEMO_FRINGE_PLOT_H

#include "demo/fringe/observatory.h"

/* Over all telescopes, and the frames from `first` to before `end`. */
double demo_pistons_rms(const demo_pistons *pistons, size_t first, size_t end);

/* Fails unless the file could be written. Leaves it as it was. */
int demo_plot_check(const char *path, aom_error *error);
/* The file appears whole or not at all. */
int demo_plot_save(const char *path, const demo_pistons *open, const demo_pistons *closed,
                   aom_error *error);

#endif
