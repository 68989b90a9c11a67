/* A night's residual as a picture in text. */
#ifndef DEMO_PLOT_H
#define DEMO_PLOT_H

#include "demo/night.h"

/* `switched` is the first frame that the second matrix answered. */
void demo_plot(const demo_night *night, size_t switched);

#endif
