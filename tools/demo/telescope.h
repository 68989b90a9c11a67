/* A made-up instrument: a Shack-Hartmann sensor, and a mirror with an actuator at each corner of
 * its subapertures. */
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
};

typedef struct demo_telescope {
    float reference[DEMO_SLOPES]; /* what the sensor reads for a flat wavefront */
    /* The second is a recalibration, for a mirror that has turned a little. */
    float matrix[DEMO_MATRICES][DEMO_ACTUATORS * DEMO_SLOPES];
} demo_telescope;

void demo_telescope_calibrate(demo_telescope *telescope);
/* The same index always gives the same slopes. */
void demo_telescope_frame(const demo_telescope *telescope, size_t index, float *slopes);

#endif
