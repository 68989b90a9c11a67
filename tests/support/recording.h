/* Random visibilities, for tests of their files. Every call fails the test instead of returning an
 * error. */
#ifndef TESTS_SUPPORT_RECORDING_H
#define TESTS_SUPPORT_RECORDING_H

#include <aomatmul/uvfits.h>

#include "support/testing.h"

typedef struct recording {
    aom_observation observation;
    aom_antenna *antennas;
    double *frequencies;
    aom_visibilities block;
} recording;

/* At latitude -26.7 degrees, from 18:00 on 2023-02-25. Each four rows are 2 s later, and the first
 * has the last antenna. The values are exact in float32, and some weights are negative. */
recording recording_make(size_t antennas, size_t channels, size_t rows);
void recording_save(const recording *self, const char *path, const aom_uvfits_options *options);
void recording_free(recording *self);

#endif
