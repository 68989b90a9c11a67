#include "loop/probe/pokes.h"

#include <math.h>
#include <stdlib.h>

#include "array/convert.h"
#include "engine/block.h"
#include "loop/law/parameters.h"

/* Modes are not poked at less than this part of the amplitude that was asked for. */
#define LEAST_SCALE 0.01

void aom_hadamard_transform(float *rows, size_t count, size_t length)
{
    for (size_t half = 1; half < count; half *= 2)
        for (size_t j = 0; j < count; j++) {
            float *upper = rows + j * length, *lower = upper + half * length;
            for (size_t i = 0; !(j & half) && i < length; i++) {
                float sum = upper[i] + lower[i];
                lower[i] = upper[i] - lower[i];
                upper[i] = sum;
            }
        }
}

static void count_patterns(aom_pokes *pokes, size_t unknowns)
{
    pokes->unknowns = unknowns;
    pokes->patterns = pokes->hadamard ? 1 : unknowns;
    while (pokes->patterns < unknowns)
        pokes->patterns *= 2;
}

static int read_modes(aom_pokes *pokes, const aom_session *session, const aom_response_plan *plan,
                      aom_error *error)
{
    aom_matrix_job job = {.outputs = {session->tap->geometry.output, "the output"},
                          .orientation = plan->orientation};
    aom_array modes = {0};
    aom_reading reading;
    aom_matrix_view view;
    int code = aom_matrix_fit(&plan->modes->shape, &job, &reading, error);
    if (code == 0)
        code = aom_array_convert(plan->modes, AOM_FLOAT32, &modes, error);
    if (code == 0)
        code = aom_array_check_finite(&modes, error);
    if (code == 0)
        code = aom_array_as_matrix(&modes, reading.orientation, &view, error);
    if (code == 0) {
        count_patterns(pokes, view.columns);
        pokes->shapes = calloc(pokes->patterns * pokes->outputs, sizeof(float));
        code = pokes->shapes ? 0 : aom_fail_memory(error);
    }
    if (code == 0) {
        view = aom_block_transposed(&view);
        aom_block_copy(pokes->shapes, pokes->outputs, &view);
        if (pokes->hadamard)
            aom_hadamard_transform(pokes->shapes, pokes->patterns, pokes->outputs);
    }
    aom_array_free(&modes);
    return code != 0 ? aom_fail_within(error, code, "modes") : 0;
}

/* A clipped mode is another mode, so all are scaled down alike until none is clipped. */
static int fit_modes(aom_pokes *pokes, aom_error *error)
{
    double asked = pokes->amplitude;
    size_t tightest = 0;
    for (size_t i = 0; i < pokes->outputs; i++) {
        /* As a double, it crashes the vectoriser of gcc 12 for aarch64. */
        float largest = 0;
        double centre = pokes->centre[i];
        for (size_t j = 0; j < pokes->patterns; j++)
            largest = fmaxf(largest, fabsf(pokes->shapes[j * pokes->outputs + i]));
        double room = fmin(pokes->high[i] - centre, centre - pokes->low[i]);
        if (pokes->high[i] == pokes->low[i] || largest * asked <= room)
            continue;
        pokes->limited++;
        if (room / largest < pokes->amplitude) {
            pokes->amplitude = room / largest;
            tightest = i;
        }
    }
    if (pokes->amplitude >= LEAST_SCALE * asked)
        return 0;
    return aom_fail(error, ERANGE,
                    "the clip leaves actuator %zu room for an amplitude of only %g; `zero` the "
                    "mirror, or ask for less",
                    tightest, pokes->amplitude);
}

static void fit_actuators(aom_pokes *pokes)
{
    for (size_t i = 0; i < pokes->outputs; i++) {
        float high = (float)(pokes->centre[i] + pokes->amplitude);
        float low = (float)(pokes->centre[i] - pokes->amplitude);
        pokes->limited +=
            pokes->high[i] > pokes->low[i] && (high > pokes->high[i] || low < pokes->low[i]);
        pokes->high[i] = fminf(high, pokes->high[i]);
        pokes->low[i] = fmaxf(low, pokes->low[i]);
    }
}

int aom_pokes_plan(aom_pokes *pokes, const aom_session *session, const aom_response_plan *plan,
                   aom_error *error)
{
    size_t outputs = session->outputs;
    *pokes =
        (aom_pokes){.outputs = outputs, .hadamard = plan->hadamard, .amplitude = plan->amplitude};
    pokes->centre = calloc(3 * outputs, sizeof(float));
    if (!pokes->centre)
        return aom_fail_memory(error);
    pokes->high = pokes->centre + outputs;
    pokes->low = pokes->high + outputs;
    for (size_t i = 0; i < outputs; i++) {
        aom_recipe_bounds(session->recipe, i, &pokes->low[i], &pokes->high[i]);
        pokes->centre[i] = fminf(fmaxf(session->base[i], pokes->low[i]), pokes->high[i]);
        pokes->pinned += pokes->low[i] == pokes->high[i];
        if ((float)(pokes->centre[i] + plan->amplitude / 16) == pokes->centre[i])
            return aom_fail(error, ERANGE,
                            "float32 cannot resolve an amplitude of %g on actuator "
                            "%zu, which is at %g",
                            plan->amplitude, i, pokes->centre[i]);
    }
    if (plan->modes) {
        int code = read_modes(pokes, session, plan, error);
        return code != 0 ? code : fit_modes(pokes, error);
    }
    count_patterns(pokes, outputs);
    fit_actuators(pokes);
    return 0;
}

void aom_pokes_clear(aom_pokes *pokes)
{
    free(pokes->centre);
    free(pokes->shapes);
}

void aom_pokes_command(const aom_pokes *pokes, size_t pattern, bool push, float *command)
{
    for (size_t i = 0; i < pokes->outputs; i++) {
        if (pokes->shapes)
            command[i] =
                (float)(pokes->centre[i] + (push ? 1 : -1) * pokes->amplitude *
                                               pokes->shapes[pattern * pokes->outputs + i]);
        else if (pokes->hadamard)
            command[i] = push != __builtin_parityl(pattern & i) ? pokes->high[i] : pokes->low[i];
        else
            command[i] = i != pattern ? pokes->centre[i] : push ? pokes->high[i] : pokes->low[i];
    }
}

double aom_pokes_stroke(const aom_pokes *pokes, size_t unknown)
{
    return pokes->shapes ? 2 * pokes->amplitude
                         : (double)pokes->high[unknown] - pokes->low[unknown];
}
