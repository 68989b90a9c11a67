/* A beam combiner in the K band, in closed form, for testing the tracker. Lengths are in metres. */
#ifndef TESTS_SUPPORT_COMBINER_H
#define TESTS_SUPPORT_COMBINER_H

#include <aomatmul/track.h>

#define COMBINER_FREQUENCY 126e12
#define COMBINER_WIDTH 3e12

enum {
    COMBINER_APERTURES = 8, /* at most */
    COMBINER_CHANNELS = 16,
    COMBINER_SAMPLES = COMBINER_APERTURES * (COMBINER_APERTURES - 1) / 2 * COMBINER_CHANNELS,
};

typedef struct combiner {
    size_t apertures, channels, baselines;
    double frequencies[COMBINER_CHANNELS], wavelength;
    double pistons[COMBINER_APERTURES];
    bool dark[COMBINER_APERTURES];
    double noise; /* of each part of a sample */
    uint64_t seed;
    aom_complex source[COMBINER_SAMPLES], frame[COMBINER_SAMPLES];
} combiner;

/* On a point of unit flux. `snr` is a baseline's over all channels, or 0 for no noise. */
combiner combiner_make(size_t apertures, size_t channels, double snr);
/* Adds a companion that is resolved, and so bright that some baselines have little contrast. */
void combiner_add_companion(combiner *self);
/* With the source as its model. */
aom_tracking combiner_tracking(const combiner *self);
/* Fills `frame`, and returns it. */
aom_complex *combiner_expose(combiner *self);
/* An aperture's piston, less the mean of those that are not dark. */
double combiner_truth(const combiner *self, size_t aperture);

#endif
