/* What the command line of `simulate` describes: an array, an observation and its skies. */
#ifndef FRINGE_SCENE_H
#define FRINGE_SCENE_H

#include <aomatmul/simulate.h>

#include "offline/run.h"

enum {
    FRINGE_MOST_SKIES = 64
};

/* The observation and the simulation point into the rest. */
typedef struct fringe_scene {
    aom_observation observation;
    aom_simulation simulation;

    aom_antennas antennas;
    double *frequencies;
    aom_sky *skies[FRINGE_MOST_SKIES];
    aom_beam *beams;
    aom_gain_table *gains;
} fringe_scene;

extern const kit_option fringe_scene_options[];

/* The words are the layout and the skies. Whatever the result, end with fringe_scene_free. */
int fringe_scene_load(fringe_scene *scene, const offline_run *run, aom_error *error);
void fringe_scene_free(fringe_scene *scene);

#endif
