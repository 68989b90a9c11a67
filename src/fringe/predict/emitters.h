/* Components as the kernels take them: in the frame of the phase centre, and sorted by shape. */
#ifndef AOM_FRINGE_PREDICT_EMITTERS_H
#define AOM_FRINGE_PREDICT_EMITTERS_H

#include <stdbool.h>

#include <aomatmul/sky.h>
#include <aomatmul/visibility.h>

/* A direction, and which ways are east and north there, each along u, v and w. */
typedef struct aom_bearing {
    double l, m, n_less_one;
    double east[3], north[3];
} aom_bearing;

aom_bearing aom_bearing_of(const aom_observation *observation, double ra, double dec);

typedef struct aom_emitter {
    const aom_component *component;
    double l, m, n_less_one;
    double x[3], y[3]; /* times uvw in wavelengths, the envelope's arguments */
} aom_emitter;

enum {
    AOM_SHAPES = AOM_SHAPELET + 1
};

/* All zeros is empty. */
typedef struct aom_emitters {
    aom_emitter *of[AOM_SHAPES];
    size_t count[AOM_SHAPES];
    aom_emitter *room;
    size_t capacity;
} aom_emitters;

/* At the observation's start. */
bool aom_component_is_up(const aom_component *component, const aom_observation *observation);
/* Replaces the emitters by those of the components that are up, to which they then point. */
int aom_emitters_take(aom_emitters *emitters, const aom_observation *observation,
                      const aom_component *components, size_t count, aom_error *error);
void aom_emitters_free(aom_emitters *emitters);

#endif
