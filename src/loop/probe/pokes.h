/* The patterns of a response measurement, made to fit inside the clip.
 *
 * Pattern j pushes or pulls unknown k (an actuator or a mode) by weight(j, k): the identity for
 * push-pull, or Sylvester's Hadamard matrix. */
#ifndef AOM_LOOP_PROBE_POKES_H
#define AOM_LOOP_PROBE_POKES_H

#include "loop/probe/session.h"

typedef struct aom_pokes {
    size_t unknowns, patterns, outputs;
    bool hadamard;
    double amplitude;
    size_t limited, pinned;     /* actuators */
    float *centre, *high, *low; /* for each actuator; `high` and `low` are within the bounds */
    float *shapes; /* of modes: each pattern's shape at unit amplitude; NULL for actuators */
} aom_pokes;

/* With a session that has the mirror. Clear it even if this fails. */
int aom_pokes_plan(aom_pokes *pokes, const aom_session *session, const aom_response_plan *plan,
                   aom_error *error);
void aom_pokes_clear(aom_pokes *pokes);

void aom_pokes_command(const aom_pokes *pokes, size_t pattern, bool push, float *command);
/* How far unknown k moves between a push and a pull; 0 if it cannot. */
double aom_pokes_stroke(const aom_pokes *pokes, size_t unknown);
/* Multiplies `count` rows of `length` by Sylvester's matrix, in place. `count` is a power of 2. */
void aom_hadamard_transform(float *rows, size_t count, size_t length);

#endif
