/* The whole path in float64, from docs/control-law.md. It shares no code with the daemon. */
#ifndef TESTS_SUPPORT_MODEL_H
#define TESTS_SUPPORT_MODEL_H

#include <stdbool.h>
#include <stddef.h>

#include <aomatmul/sync.h>

typedef enum model_key {
    MODEL_DARK,
    MODEL_FLAT,
    MODEL_MASK,
    MODEL_REFERENCE,
    MODEL_MATRIX, /* pixels for each mode */
    MODEL_GAIN,   /* brings the filter */
    MODEL_MULT,
    MODEL_LIMIT,
    MODEL_PROJECTION, /* actuators for each mode */
    MODEL_OFFSET,
    MODEL_ADD,
    MODEL_MIN,
    MODEL_MAX,
    MODEL_STEP,
    MODEL_RESPONSE, /* pixels for each actuator; brings POLC */
    MODEL_KEYS
} model_key;

#define MODEL_HISTORY 16

typedef struct model {
    size_t pixels, modes, actuators;
    double *array[MODEL_KEYS]; /* NULL where a stage is not configured */
    double alpha, min_flux, delay;
    bool normalize, mode_norm;

    bool closed;
    double *calibrated, *sensor, *measured, *state; /* I, s before POLC, y and c */
    double *mirror;
    double *remainder; /* what the last refit could not express */
    double fade;       /* the share of it in the next command; time is the caller's business */
    double *history;   /* the mirror less the offset, newest first */
    double *inverse;   /* of the projection */
    /* How many elements each bound has acted on, so that a test can tell that it did. */
    size_t bounded[MODEL_KEYS];
} model;

/* Open, with a matrix of zeros and no other stage. */
void model_create(model *self, size_t pixels, size_t modes, size_t actuators);
void model_free(model *self);
size_t model_length(const model *self, model_key key);
/* Configures that array, with every element this value. */
double *model_fill(model *self, model_key key, double value);

/* Closes the loop on what `mirror` holds. Call it after changing the projection, too. */
void model_close(model *self);
aom_outcome model_frame(model *self, const double *raw);
/* A frame that was missed, or dropped for a reason that is not in its pixels. */
void model_skip(model *self);

#endif
