#include "support/calibrating.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "support/computing.h"

#define TIME_STEP 8.0

static void *zeros(size_t count, size_t size)
{
    void *memory = calloc(count + 1, size);
    if (!memory)
        abort();
    return memory;
}

double calibration_random(calibration *self)
{
    float value;
    random_fill(&self->shape.seed, &value, 1);
    return value;
}

size_t calibration_index(const calibration *self, size_t direction, size_t time, size_t channel,
                         size_t antenna, size_t polarisation)
{
    const calibration_shape *shape = &self->shape;
    size_t solution = direction * shape->times + time / shape->intervals[direction];
    solution = solution * self->blocks + channel / shape->block_channels;
    return (solution * shape->antennas + antenna) * 2 + polarisation;
}

const aom_gain *calibration_found(const calibration *self, const aom_gain_table *table,
                                  size_t direction, size_t time, size_t channel, size_t antenna)
{
    return aom_gain_table_find(table, direction, antenna,
                               self->observation.date + ((double)time + 0.5) * TIME_STEP / 86400,
                               self->frequencies[channel]);
}

static void lay_out(calibration *self, aom_visibilities *rows)
{
    const calibration_shape *shape = &self->shape;
    size_t count = shape->times * shape->antennas * (shape->antennas - 1) / 2;
    if (aom_visibilities_create(count, shape->channels, rows, NULL) != 0)
        abort();
    aom_baseline *row = rows->baselines;
    for (size_t t = 0; t < shape->times; t++)
        for (uint32_t a = 0; a < shape->antennas; a++)
            for (uint32_t b = a + 1; b < shape->antennas; b++)
                *row++ = (aom_baseline){a, b, {0}, ((double)t + 0.5) * TIME_STEP, TIME_STEP};
    for (size_t i = 0; i < count * shape->channels * AOM_PRODUCTS; i++)
        rows->weights[i] = 1;
}

static void draw(calibration *self, size_t direction)
{
    const double sizes[AOM_PRODUCTS] = {1, self->shape.cross, self->shape.cross, 1.5};
    aom_visibilities *model = &self->models[direction];
    for (size_t i = 0; i < model->rows * model->channels * AOM_PRODUCTS; i++) {
        model->values[i].re = sizes[i % AOM_PRODUCTS] * calibration_random(self);
        model->values[i].im = sizes[i % AOM_PRODUCTS] * calibration_random(self);
    }
    size_t each = self->gain_count / self->shape.directions;
    for (size_t i = direction * each; i < (direction + 1) * each; i++) {
        double re = 1.5 + calibration_random(self) / 2, im = 1.5 + calibration_random(self) / 2;
        self->truth[i] = (re + I * im) / (direction > 0 ? 2 : 1);
    }
}

calibration *calibration_create(calibration_shape shape)
{
    calibration *self = zeros(1, sizeof *self);
    shape.times += shape.times == 0;
    shape.channels += shape.channels == 0;
    shape.directions += shape.directions == 0;
    shape.block_channels = shape.block_channels ? shape.block_channels : shape.channels;
    for (size_t d = 0; d < shape.directions; d++)
        shape.intervals[d] = shape.intervals[d] ? shape.intervals[d] : shape.times;
    self->shape = shape;
    self->blocks = (shape.channels + shape.block_channels - 1) / shape.block_channels;
    self->gain_count = shape.directions * shape.times * self->blocks * shape.antennas * 2;
    self->truth = zeros(self->gain_count, sizeof *self->truth);
    self->antennas = zeros(shape.antennas, sizeof *self->antennas);
    self->frequencies = zeros(shape.channels, sizeof *self->frequencies);
    for (size_t a = 0; a < shape.antennas; a++)
        snprintf(self->antennas[a].name, sizeof self->antennas->name, "T%zu", a + 1);
    for (size_t k = 0; k < shape.channels; k++)
        self->frequencies[k] = 150e6 + 1e6 * (double)k;
    self->observation = (aom_observation){.antennas = self->antennas,
                                          .antenna_count = shape.antennas,
                                          .date = 60000,
                                          .frequencies = self->frequencies,
                                          .channels = shape.channels,
                                          .channel_width = 1e6};
    self->problem =
        (aom_gain_problem){&self->observation, &self->data,           self->models,
                           shape.directions,   self->shape.intervals, shape.block_channels};
    lay_out(self, &self->data);
    for (size_t d = 0; d < shape.directions; d++) {
        lay_out(self, &self->models[d]);
        draw(self, d);
    }
    calibration_observe(self);
    return self;
}

void calibration_free(calibration *self)
{
    aom_gain_solution_free(&self->solution);
    aom_visibilities_free(&self->data);
    for (size_t d = 0; d < CALIBRATION_MOST_DIRECTIONS; d++)
        aom_visibilities_free(&self->models[d]);
    free(self->antennas);
    free(self->frequencies);
    free(self->truth);
    free(self);
}

/* For each direction, the X gains of a row's two antennas at a channel. */
typedef struct ends {
    size_t first[CALIBRATION_MOST_DIRECTIONS], second[CALIBRATION_MOST_DIRECTIONS];
} ends;

static void find_ends(const calibration *self, size_t row, size_t channel, ends *of)
{
    const aom_baseline *pair = &self->data.baselines[row];
    for (size_t d = 0; d < self->shape.directions; d++) {
        size_t start = calibration_index(self, d, (size_t)(pair->time / TIME_STEP), channel, 0, 0);
        of->first[d] = start + 2 * (size_t)pair->first;
        of->second[d] = start + 2 * (size_t)pair->second;
    }
}

void calibration_observe(calibration *self)
{
    ends of = {0};
    for (size_t i = 0; i < self->data.rows * self->data.channels * AOM_PRODUCTS; i++) {
        size_t sample = i / AOM_PRODUCTS, p = i / 2 % 2, q = i % 2;
        if (i % AOM_PRODUCTS == 0)
            find_ends(self, sample / self->data.channels, sample % self->data.channels, &of);
        double complex sum = 0;
        for (size_t d = 0; d < self->shape.directions; d++)
            sum += self->truth[of.first[d] + p] * complex_of(self->models[d].values[i]) *
                   conj(self->truth[of.second[d] + q]);
        self->data.values[i] = parts_of(sum);
    }
}

void calibration_add_noise(calibration *self, double deviation)
{
    for (size_t i = 0; i < self->data.rows * self->data.channels * AOM_PRODUCTS; i++) {
        double radius = deviation * sqrt(-2 * log((1 - calibration_random(self)) / 2));
        self->data.values[i] = parts_of(complex_of(self->data.values[i]) +
                                        radius * cexp(I * M_PI * calibration_random(self)));
    }
}

static bool is_usable(const calibration *self, size_t i)
{
    const aom_visibilities *data = &self->data;
    bool usable = data->weights[i] > 0 &&
                  isfinite(data->weights[i] + data->values[i].re + data->values[i].im);
    for (const aom_visibilities *model = self->models;
         model < self->models + self->shape.directions; model++)
        usable &= model->weights[i] > 0 && isfinite(model->values[i].re + model->values[i].im);
    return usable;
}

static double norm(double complex value)
{
    return creal(value) * creal(value) + cimag(value) * cimag(value);
}

static void add_sums(const calibration *self, const double complex *gains, double complex *above,
                     double *below)
{
    ends of = {0};
    for (size_t i = 0; i < self->data.rows * self->data.channels * AOM_PRODUCTS; i++) {
        size_t sample = i / AOM_PRODUCTS, p = i / 2 % 2, q = i % 2;
        if (i % AOM_PRODUCTS == 0)
            find_ends(self, sample / self->data.channels, sample % self->data.channels, &of);
        if (of.first[0] == of.second[0] || !is_usable(self, i))
            continue;
        double root = sqrt((double)self->data.weights[i]);
        double complex residual = root * complex_of(self->data.values[i]);
        double complex models[CALIBRATION_MOST_DIRECTIONS], predicted[CALIBRATION_MOST_DIRECTIONS];
        for (size_t d = 0; d < self->shape.directions; d++) {
            models[d] = root * complex_of(self->models[d].values[i]);
            predicted[d] = gains[of.first[d] + p] * models[d] * conj(gains[of.second[d] + q]);
            residual -= predicted[d];
        }
        for (size_t d = 0; d < self->shape.directions; d++) {
            size_t a = of.first[d] + p, b = of.second[d] + q;
            double complex own = residual + predicted[d];
            above[a] += own * gains[b] * conj(models[d]);
            below[a] += norm(gains[b] * models[d]);
            above[b] += conj(own) * gains[a] * models[d];
            below[b] += norm(gains[a] * models[d]);
        }
    }
}

double complex *calibration_iterate(const calibration *self, const aom_solve_options *options,
                                    double *change)
{
    size_t count = self->gain_count;
    double complex *gains = zeros(count, sizeof *gains), *above = zeros(count, sizeof *above);
    double *below = zeros(count, sizeof *below), step = options->step;
    for (size_t iteration = 0; iteration < options->iterations; iteration++) {
        for (size_t i = 0; i < count; i++) {
            gains[i] = below[i] > 0 ? gains[i] : 1;
            above[i] = below[i] = 0;
        }
        add_sums(self, gains, above, below);
        double sum = 0, finite = 0;
        for (size_t i = 0; i < count; i++) {
            double complex old = gains[i], next = above[i] / below[i];
            gains[i] = NAN;
            if (below[i] == 0)
                continue;
            if (options->phase_only)
                gains[i] =
                    cexp(I * (carg(old) + step * remainder(carg(next) - carg(old), 2 * M_PI)));
            else
                gains[i] = (1 - step) * old + step * next;
            sum += cabs(gains[i] - old) / cabs(old);
            finite++;
        }
        *change = sum / finite / step;
    }
    free(above);
    free(below);
    return gains;
}

static double solution_error(const aom_gain *found, const double complex *expected, size_t count,
                             bool as_upstream)
{
    double worst = 0;
    for (size_t i = 0; i < count; i++) {
        if (isnan(creal(expected[i])) != (found[i].state == AOM_GAIN_DEAD))
            return INFINITY;
        if (found[i].state == AOM_GAIN_DEAD)
            continue;
        double complex gain = complex_of(found[i].value), due = expected[i] * conj(expected[i % 2]);
        double complex product = gain * conj(complex_of(found[i % 2].value));
        double off = !as_upstream ? cabs(product / due - 1)
                                  : fmax(fabs(creal(product) / creal(due) - 1),
                                         fabs(norm(gain) / norm(expected[i]) - 1));
        worst = fmax(worst, isnan(off) ? INFINITY : off);
    }
    return worst;
}

double calibration_error(const calibration *self, const aom_gain_table *table,
                         const double complex *expected, bool as_upstream)
{
    const calibration_shape *shape = &self->shape;
    double worst = 0;
    for (size_t d = 0; d < shape->directions; d++)
        for (size_t t = 0; t < shape->times; t++)
            for (size_t k = 0; k < shape->channels; k++)
                worst =
                    fmax(worst, solution_error(calibration_found(self, table, d, t, k, 0),
                                               expected + calibration_index(self, d, t, k, 0, 0),
                                               2 * shape->antennas, as_upstream));
    return worst;
}

int calibration_try(calibration *self, aom_solve_options options, aom_error *error)
{
    aom_compute *compute = NULL;
    aom_gain_solution solution = {0};
    self->computing.devices = computing_device();
    int code = aom_compute_create(&self->computing, &compute, error);
    if (code == 0)
        code = aom_solve_gains(compute, &self->problem, &options, &solution, error);
    aom_compute_destroy(compute);
    aom_gain_solution_free(&self->solution);
    self->solution = solution;
    return code;
}

const aom_gain_fit *calibration_solve(calibration *self, aom_solve_options options)
{
    aom_error error;
    assert_ok(calibration_try(self, options, &error));
    return self->solution.fits;
}

const aom_gain *calibration_gain(const calibration *self, size_t antenna, size_t polarisation)
{
    return calibration_found(self, self->solution.table, 0, 0, 0, antenna) + polarisation;
}
