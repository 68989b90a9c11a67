/* What happens to the light between the sky and the detector: the atmosphere's piston, mishaps, the
 * delay lines and noise. Lengths are in metres, and frames count from 0. */
#ifndef FRINGE_LIVE_LIGHT_H
#define FRINGE_LIVE_LIGHT_H

#include <aomatmul/track.h>

#include "fringe/scene.h"

enum {
    LIVE_WAVES = 128
};

typedef struct live_wave {
    double height, rate, phase;
} live_wave;

typedef struct live_mishap {
    size_t aperture;
    uint64_t first;
    double jump;   /* from then on */
    uint64_t dark; /* frames without light */
} live_mishap;

typedef struct live_light {
    const aom_observation *observation;
    double period, noise;
    uint64_t seed;
    live_wave waves[AOM_TRACK_MAX_APERTURES][LIVE_WAVES];
    live_mishap mishaps[KIT_MAX_ARGUMENTS];
    size_t mishap_count;
} live_light;

/* The scene must outlast it, and have no more apertures than a tracker takes. */
int live_light_read(live_light *light, const fringe_scene *scene, const kit_arguments *given,
                    aom_error *error);
/* Each aperture's piston from the atmosphere and the jumps. It depends on no other frame. */
void live_light_disturb(const live_light *light, uint64_t frame, double *pistons);
/* `source` is [baseline][channel], and so is `seen`, with two parts each. `paths` are whole. */
void live_light_expose(const live_light *light, uint64_t frame, const aom_complex *source,
                       const double *paths, float *seen);

#endif
