/* A made-up instrument: a Shack-Hartmann sensor, and a mirror with an actuator at each corner of
 * its subapertures. Wavefronts and commands are in micrometres. */
#ifndef DEMO_TELESCOPE_H
#define DEMO_TELESCOPE_H

#include <stddef.h>

enum {
    DEMO_SIDE = 20,
    DEMO_SUBAPERTURES = DEMO_SIDE * DEMO_SIDE,
    DEMO_SLOPES = 2 * DEMO_SUBAPERTURES, /* every x slope, then every y slope */
    DEMO_ACTUATORS = (DEMO_SIDE + 1) * (DEMO_SIDE + 1),
    DEMO_MATRICES = 2,
    DEMO_RATE = 1000,
    DEMO_DELAY = 2, /* frames from one that is answered to the first that sees the answer */
};

typedef struct demo_telescope {
    float reference[DEMO_SLOPES]; /* what the sensor reads for a flat wavefront */
    /* The first is cautious, and corrects only broad shapes. */
    float matrix[DEMO_MATRICES][DEMO_ACTUATORS * DEMO_SLOPES];
} demo_telescope;

void demo_telescope_calibrate(demo_telescope *telescope);
/* What the sensor reads through the turbulence and the mirror; always the same for the same index.
 * Returns the RMS of that wavefront, less its mean. */
double demo_telescope_frame(const demo_telescope *telescope, size_t index, const float *mirror,
                            float *slopes);

#endif
