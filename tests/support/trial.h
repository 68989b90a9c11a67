/* Random loops with chosen stages, run through one daemon beside their float64 models. */
#ifndef TESTS_SUPPORT_TRIAL_H
#define TESTS_SUPPORT_TRIAL_H

#include "support/daemon_checks.h"

enum {
    WITH_DARK = 1 << 0,
    WITH_FLAT = 1 << 1,
    WITH_MASK = 1 << 2,    /* scattered, with NaN behind it where pixels are floats */
    WITH_WEIGHTS = 1 << 3, /* in the mask */
    WITH_NORMALIZE = 1 << 4,
    WITH_REFERENCE = 1 << 5,
    WITH_ALPHA = 1 << 6,
    WITH_MODE_NORM = 1 << 7, /* and rows of zeros */
    WITH_GAIN = 1 << 8,
    WITH_MULT = 1 << 9,
    WITH_LIMIT = 1 << 10,
    WITH_PROJECTION = 1 << 11,
    WITH_OFFSET = 1 << 12,
    WITH_ADD = 1 << 13,
    WITH_MIN = 1 << 14,
    WITH_MAX = 1 << 15,
    WITH_STEP = 1 << 16,
    WITH_PUBLISH = 1 << 17,
    WITH_CALIBRATION = WITH_ALPHA - 1,
    WITH_FILTER = WITH_GAIN | WITH_MULT | WITH_LIMIT,
    WITH_CLIP = WITH_MIN | WITH_MAX | WITH_STEP,
    WITH_ALL = 2 * WITH_PUBLISH - 1,

    AS_NUMBERS = 1 << 18,       /* the filter, the offset and the clip, instead of arrays */
    AS_OUTPUTS_FIRST = 1 << 19, /* the projection and POLC's response */
    AS_DEFICIENT = 1 << 20,     /* the projection has a mode twice, and one of zeros */
    AS_LARGE = 1 << 21,         /* 54 modes, and a projection that goes to the loop's engines */
    AS_WIDE = 1 << 22,          /* more modes than actuators */
    AS_SLICED = 1 << 23,        /* the camera announces its pixels as it reads them out */
    AS_ON_GPU = 1 << 24,        /* the input is in GPU memory */
    AS_QUADS = 1 << 25,         /* the pixels come in fours */
    AS_IN_PLACE = 1 << 26,      /* the GPU must have read some frames itself */
};

typedef struct trial {
    const char *name;
    unsigned stages;
    aom_type type;     /* 0 is float32 */
    double delay;      /* POLC's; 0 is none */
    int partitions;    /* 0 is one */
    const char *split; /* NULL is automatic */
} trial;

/* Up to SCENE_LOOPS, for some hundred frames each, on the scene's `backend`. */
void trials_run(scene *self, const trial *trials, size_t count);

/* Each is a scene_test_with a `backend`. */
void all_stages_agree_on_any_partitions(void **state);
void sliced_readouts_agree(void **state);
void large_projections_agree_on_any_partitions(void **state);

#endif
