/* measure-response. */
#include <stdlib.h>
#include <string.h>

#include "array/convert.h"
#include "loop/probe/pokes.h"

#define RING_BYTES ((size_t)32 << 20)

typedef struct measurement {
    aom_session session;
    const aom_response_plan *plan;
    aom_pokes pokes;
    float *command;
    double *difference; /* push less pull */
} measurement;

static int hold(measurement *self, size_t pattern, bool push, aom_error *error)
{
    aom_session *session = &self->session;
    uint64_t poked = 0;
    aom_pokes_command(&self->pokes, pattern, push, self->command);
    int code = aom_session_poke(session, self->command, &poked, error);
    double weight = (push ? 1 : -1) / (double)self->plan->frames;
    for (uint64_t taken = 0; code == 0 && taken < self->plan->frames;) {
        const aom_slot *slot = NULL;
        code = aom_session_next(session, &slot, error);
        bool settling = code == 0 && slot->beat - poked <= self->plan->settle;
        if (code != 0 || (!settling && !aom_session_sense(session, slot, true)))
            continue;
        for (size_t i = 0; !settling && i < session->inputs; i++)
            self->difference[i] += weight * session->pixels[i];
        taken += !settling;
        aom_session_advance(session);
    }
    session->done++;
    return code;
}

static int poke_all(measurement *self, float *rows, aom_error *error)
{
    size_t inputs = self->session.inputs;
    self->session.total = 2 * self->pokes.patterns;
    int code = 0;
    for (size_t pattern = 0; code == 0 && pattern < self->pokes.patterns; pattern++) {
        memset(self->difference, 0, inputs * sizeof(double));
        /* In turns, so that a drift does not lean the same way in every row. */
        bool first = pattern % 2 == 0;
        code = hold(self, pattern, first, error);
        if (code == 0)
            code = hold(self, pattern, !first, error);
        for (size_t i = 0; i < inputs; i++)
            rows[pattern * inputs + i] = (float)self->difference[i];
    }
    return code != 0 ? code : aom_session_verify(&self->session, error);
}

static void decode(const aom_pokes *pokes, size_t inputs, float *rows)
{
    if (pokes->hadamard)
        aom_hadamard_transform(rows, pokes->patterns, inputs);
    for (size_t k = 0; k < pokes->unknowns; k++) {
        double stroke =
            aom_pokes_stroke(pokes, k) * (double)(pokes->hadamard ? pokes->patterns : 1);
        for (size_t i = 0; i < inputs; i++)
            rows[k * inputs + i] = stroke > 0 ? (float)(rows[k * inputs + i] / stroke) : 0;
    }
}

/* A cube if the sensor has a grid, as cacao's response matrices are. */
static aom_shape shape_of(const aom_session *session, size_t rows)
{
    const aom_shape *input = &session->tap->geometry.input;
    if (input->axes == 2 && input->length[0] > 1 && input->length[1] > 1)
        return (aom_shape){3, {rows, input->length[0], input->length[1]}};
    return (aom_shape){2, {rows, session->inputs}};
}

static int measure(measurement *self, aom_array *matrix, aom_error *error)
{
    aom_session *session = &self->session;
    int code = aom_session_take_mirror(session, error);
    if (code == 0)
        code = aom_pokes_plan(&self->pokes, session, self->plan, error);
    if (code != 0)
        return code;
    self->command = calloc(session->outputs, sizeof(float));
    self->difference = calloc(session->inputs, sizeof(double));
    aom_shape shape = shape_of(session, self->pokes.patterns);
    code = self->command && self->difference ? aom_array_create(AOM_FLOAT32, &shape, matrix, error)
                                             : aom_fail_memory(error);
    return code != 0 ? code : poke_all(self, matrix->data, error);
}

int aom_measure_response(aom_loop *loop, const aom_response_plan *plan,
                         const aom_onlooker *onlooker, aom_response *response, aom_error *error)
{
    measurement self = {.plan = plan};
    aom_array matrix = {0};
    int code = aom_session_open(&self.session, loop, onlooker, RING_BYTES, 4096, error);
    if (code == 0)
        code = measure(&self, &matrix, error);
    bool normalize = code == 0 && self.session.recipe->settings.normalize;
    code = aom_session_close(&self.session, code, error);
    if (code == 0 && matrix.data) {
        decode(&self.pokes, self.session.inputs, matrix.data);
        matrix.shape.length[0] = self.pokes.unknowns;
        code = aom_array_check_finite(&matrix, error);
    }
    if (code != 0)
        aom_array_free(&matrix);
    *response = (aom_response){matrix, self.pokes.amplitude, self.pokes.limited, self.pokes.pinned,
                               normalize};
    aom_pokes_clear(&self.pokes);
    free(self.command);
    free(self.difference);
    return code;
}
