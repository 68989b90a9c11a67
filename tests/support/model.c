#include "support/model.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "support/algebra.h"
#include "support/testing.h"

void model_create(model *self, size_t pixels, size_t modes, size_t actuators)
{
    *self = (model){.pixels = pixels,
                    .modes = modes,
                    .actuators = actuators,
                    .alpha = 1,
                    .calibrated = algebra_zeros(pixels),
                    .sensor = algebra_zeros(pixels),
                    .measured = algebra_zeros(modes),
                    .state = algebra_zeros(modes),
                    .mirror = algebra_zeros(actuators),
                    .remainder = algebra_zeros(actuators),
                    .history = algebra_zeros(MODEL_HISTORY * actuators),
                    .inverse = algebra_zeros(modes * actuators)};
    model_fill(self, MODEL_MATRIX, 0);
}

void model_free(model *self)
{
    double *vectors[] = {self->calibrated, self->sensor,    self->measured, self->state,
                         self->mirror,     self->remainder, self->history,  self->inverse};
    for (size_t i = 0; i < COUNT(vectors); i++)
        free(vectors[i]);
    for (model_key key = 0; key < MODEL_KEYS; key++)
        free(self->array[key]);
}

size_t model_length(const model *self, model_key key)
{
    switch (key) {
    case MODEL_DARK:
    case MODEL_FLAT:
    case MODEL_MASK:
    case MODEL_REFERENCE:
        return self->pixels;
    case MODEL_MATRIX:
        return self->modes * self->pixels;
    case MODEL_GAIN:
    case MODEL_MULT:
    case MODEL_LIMIT:
        return self->modes;
    case MODEL_PROJECTION:
        return self->modes * self->actuators;
    case MODEL_RESPONSE:
        return self->actuators * self->pixels;
    default:
        return self->actuators;
    }
}

double *model_fill(model *self, model_key key, double value)
{
    size_t length = model_length(self, key);
    if (!self->array[key])
        self->array[key] = algebra_zeros(length);
    for (size_t i = 0; i < length; i++)
        self->array[key][i] = value;
    return self->array[key];
}

static double at(const model *self, model_key key, size_t i, double otherwise)
{
    return self->array[key] ? self->array[key][i] : otherwise;
}

static double bound(model *self, model_key key, double value, double least, double most)
{
    self->bounded[key] += value < least || value > most;
    return fmin(fmax(value, least), most);
}

static bool fits_float32(const double *values, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!(fabs(values[i]) <= FLT_MAX))
            return false;
    return true;
}

static aom_outcome calibrate(model *self, const double *raw)
{
    double flux = 0, reference_flux = 0;
    for (size_t i = 0; i < self->pixels; i++) {
        double mask = at(self, MODEL_MASK, i, 1);
        double light = (raw[i] - at(self, MODEL_DARK, i, 0)) * at(self, MODEL_FLAT, i, 1);
        self->calibrated[i] = mask == 0 ? 0 : light * mask;
        flux += self->calibrated[i];
        reference_flux += mask * at(self, MODEL_REFERENCE, i, 0);
    }
    if (!fits_float32(self->calibrated, self->pixels))
        return AOM_INPUT_NOT_FINITE;
    if (self->normalize && flux <= self->min_flux)
        return AOM_NO_FLUX;
    double scale = self->normalize && self->array[MODEL_REFERENCE] ? 1 / reference_flux : 1;
    for (size_t i = 0; i < self->pixels; i++) {
        self->calibrated[i] /= self->normalize ? flux : 1;
        self->sensor[i] = self->calibrated[i] -
                          scale * at(self, MODEL_MASK, i, 1) * at(self, MODEL_REFERENCE, i, 0);
    }
    return AOM_PUBLISHED;
}

static void remove_own_effect(const model *self, double *sensor)
{
    size_t whole = (size_t)self->delay, count = self->actuators;
    assert_true(whole >= 1 && whole < MODEL_HISTORY);
    const double *newer = self->history + (whole - 1) * count, *older = newer + count;
    double fraction = self->delay - (double)whole, *minus_a = algebra_zeros(count);
    for (size_t a = 0; a < count; a++)
        minus_a[a] = -((1 - fraction) * newer[a] + fraction * older[a]);
    algebra_add_up(self->array[MODEL_RESPONSE], count, self->pixels, minus_a, sensor);
    for (size_t i = 0; i < self->pixels; i++)
        sensor[i] = at(self, MODEL_MASK, i, 1) == 0 ? 0 : sensor[i];
    free(minus_a);
}

static void measure(model *self)
{
    double *signal = algebra_zeros(self->pixels);
    memcpy(signal, self->sensor, self->pixels * sizeof *signal);
    if (self->array[MODEL_RESPONSE])
        remove_own_effect(self, signal);
    for (size_t k = 0; k < self->modes; k++) {
        const double *row = self->array[MODEL_MATRIX] + k * self->pixels;
        double norm = self->mode_norm ? algebra_dot(row, row, self->pixels) : 1;
        double product = algebra_dot(row, signal, self->pixels);
        self->measured[k] = norm == 0 ? 0 : self->alpha * product / norm;
    }
    free(signal);
}

static void filter(model *self)
{
    for (size_t k = 0; k < self->modes; k++) {
        double c = self->state[k], y = self->measured[k];
        double limit = at(self, MODEL_LIMIT, k, INFINITY);
        double error = self->array[MODEL_RESPONSE] ? y + c : y;
        double next = at(self, MODEL_MULT, k, 1) * c - at(self, MODEL_GAIN, k, 0) * error;
        self->state[k] =
            self->array[MODEL_GAIN] ? bound(self, MODEL_LIMIT, next, -limit, limit) : y;
    }
}

static void express(const model *self, double *command)
{
    const double *projection = self->array[MODEL_PROJECTION];
    for (size_t a = 0; a < self->actuators; a++)
        command[a] = at(self, MODEL_OFFSET, a, 0) + at(self, MODEL_ADD, a, 0) +
                     (projection ? 0 : self->state[a]);
    if (projection)
        algebra_add_up(projection, self->modes, self->actuators, self->state, command);
}

static void move_state_by(model *self, const double *shape)
{
    for (size_t k = 0; k < self->modes; k++)
        self->state[k] +=
            self->array[MODEL_PROJECTION]
                ? algebra_dot(self->inverse + k * self->actuators, shape, self->actuators)
                : shape[k];
}

static void drive(model *self)
{
    double *wanted = algebra_zeros(self->actuators), *cut = algebra_zeros(self->actuators);
    express(self, wanted);
    for (size_t a = 0; a < self->actuators; a++) {
        double last = self->mirror[a], step = at(self, MODEL_STEP, a, INFINITY);
        double unclipped = wanted[a] + self->fade * self->remainder[a];
        double sent = bound(self, MODEL_STEP, unclipped, last - step, last + step);
        sent = bound(self, MODEL_MIN, sent, at(self, MODEL_MIN, a, -INFINITY), INFINITY);
        sent = bound(self, MODEL_MAX, sent, -INFINITY, at(self, MODEL_MAX, a, INFINITY));
        self->mirror[a] = sent;
        cut[a] = sent - unclipped;
    }
    if (self->array[MODEL_GAIN])
        move_state_by(self, cut);
    free(wanted);
    free(cut);
}

static void find_remainder(model *self)
{
    express(self, self->remainder);
    for (size_t a = 0; a < self->actuators; a++)
        self->remainder[a] = self->mirror[a] - self->remainder[a];
}

void model_close(model *self)
{
    self->closed = true;
    if (!self->array[MODEL_GAIN])
        return;
    if (self->array[MODEL_PROJECTION])
        algebra_invert(self->array[MODEL_PROJECTION], self->modes, self->actuators, 1e-6,
                       self->inverse);
    memset(self->state, 0, self->modes * sizeof *self->state);
    find_remainder(self);
    move_state_by(self, self->remainder);
    for (size_t k = 0; k < self->modes; k++) {
        double limit = at(self, MODEL_LIMIT, k, INFINITY);
        self->state[k] = fmin(fmax(self->state[k], -limit), limit);
    }
    find_remainder(self);
    self->fade = 1;
}

void model_skip(model *self)
{
    size_t count = self->actuators;
    memmove(self->history + count, self->history, (MODEL_HISTORY - 1) * count * sizeof(double));
    for (size_t a = 0; a < count; a++)
        self->history[a] = self->mirror[a] - at(self, MODEL_OFFSET, a, 0);
}

aom_outcome model_frame(model *self, const double *raw)
{
    aom_outcome outcome = calibrate(self, raw);
    if (outcome == AOM_PUBLISHED) {
        measure(self);
        if (!fits_float32(self->measured, self->modes))
            outcome = AOM_RESULT_NOT_FINITE;
        else if (!self->closed)
            outcome = AOM_OPEN;
    }
    if (outcome == AOM_PUBLISHED) {
        filter(self);
        drive(self);
    }
    model_skip(self);
    return outcome;
}
