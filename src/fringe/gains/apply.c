/* Putting gains into visibilities, and taking them out. */
#include <stdlib.h>

#include "fringe/gains/table.h"
#include "fringe/numbers.h"
#include "fringe/visibility.h"

typedef enum action {
    APPLY,
    CORRECT,
    SUBTRACT
} action;

typedef struct job {
    const aom_gain_table *table;
    size_t direction;
    const aom_observation *observation;
    action action;
    const aom_visibilities *model;
    aom_visibilities *target;

    uint32_t antennas[AOM_MAX_ANTENNAS];
    size_t *bands; /* for each channel, the index of its solutions */
} job;

static bool is_finite(aom_complex value)
{
    return isfinite(value.re) && isfinite(value.im);
}

static bool are_apart(const aom_gain *first, const aom_gain *second)
{
    return first->group && second->group && first->group != second->group;
}

/* Each of these three returns whether the sample is still good. */
static bool apply(const aom_gain *first, const aom_gain *second, aom_complex *value)
{
    *value = aom_times(aom_times_conjugate(first->value, second->value), *value);
    return first->weight > 0 && second->weight > 0;
}

static bool correct(const aom_gain *first, const aom_gain *second, aom_complex *value,
                    float *weight)
{
    aom_complex both = aom_times_conjugate(first->value, second->value);
    double power = both.re * both.re + both.im * both.im;
    *value = aom_scaled(aom_times_conjugate(*value, both), 1 / power);
    *weight = (float)(*weight * power);
    return first->weight > 0 && second->weight > 0 && !are_apart(first, second) &&
           is_finite(*value) && isfinite(*weight);
}

static bool subtract(const aom_gain *first, const aom_gain *second, const aom_visibilities *model,
                     size_t sample, aom_complex *value)
{
    aom_complex part = model->values[sample];
    if (model->weights && !(model->weights[sample] > 0))
        return false;
    if (part.re == 0 && part.im == 0)
        return true;
    part = aom_times(aom_times_conjugate(first->value, second->value), part);
    *value = aom_plus(*value, aom_scaled(part, -1));
    return (first->weight > 0 || first->state == AOM_GAIN_MIXED) &&
           (second->weight > 0 || second->state == AOM_GAIN_MIXED) && !are_apart(first, second) &&
           is_finite(*value);
}

static void treat_row(const job *self, size_t row, const aom_gain *solutions)
{
    const aom_baseline *baseline = &self->target->baselines[row];
    size_t sample = row * self->target->channels * AOM_PRODUCTS;
    for (size_t channel = 0; channel < self->target->channels; channel++) {
        const aom_gain *band = solutions + self->bands[channel] * self->table->antennas * 2;
        for (size_t product = 0; product < AOM_PRODUCTS; product++, sample++) {
            const aom_gain *a = &band[2 * (size_t)self->antennas[baseline->first] + product / 2];
            const aom_gain *b = &band[2 * (size_t)self->antennas[baseline->second] + product % 2];
            aom_complex *value = &self->target->values[sample];
            float *weight = &self->target->weights[sample];
            bool good = self->action == APPLY     ? apply(a, b, value)
                        : self->action == CORRECT ? correct(a, b, value, weight)
                                                  : subtract(a, b, self->model, sample, value);
            if (!good) {
                *value = (aom_complex){0, 0};
                *weight = 0;
            }
        }
    }
}

static int find_bands(job *self, aom_error *error)
{
    const aom_gain_grid *grid = &self->table->grids[self->direction];
    for (size_t i = 0; i < self->observation->channels; i++) {
        bool covered;
        double frequency = self->observation->frequencies[i];
        self->bands[i] = aom_gain_grid_frequency(self->table, self->direction, frequency, &covered);
        if (!covered)
            return aom_fail(error, EINVAL,
                            "the gains do not cover channel %zu, at %.10g Hz; the nearest are at "
                            "%.10g Hz",
                            i + 1, frequency,
                            grid->at[self->bands[i] * self->table->antennas * 2].frequency);
    }
    return 0;
}

/* Without `treat` it only checks, so that a refusal leaves the visibilities as they were. */
static int walk_rows(const job *self, bool treat, aom_error *error)
{
    const aom_gain_grid *grid = &self->table->grids[self->direction];
    for (size_t row = 0; row < self->target->rows; row++) {
        bool covered;
        double time = self->observation->date + self->target->baselines[row].time / AOM_DAY;
        size_t index = aom_gain_grid_time(self->table, self->direction, time, &covered);
        const aom_gain *solutions =
            &grid->at[index * grid->frequencies * self->table->antennas * 2];
        if (!covered)
            return aom_fail(error, EINVAL,
                            "the gains do not cover the modified Julian date %.13g; the nearest "
                            "are at %.13g",
                            time, solutions->time);
        if (treat)
            treat_row(self, row, solutions);
    }
    return 0;
}

static int work(job *self, aom_error *error)
{
    if (self->direction >= self->table->directions)
        return aom_fail(error, EINVAL, "the gains have no direction %zu, only %zu",
                        self->direction + 1, self->table->directions);
    int code = aom_observation_check(self->observation, error);
    if (code == 0)
        code = aom_visibilities_check(self->observation, self->target, error);
    if (code == 0)
        code = aom_gain_table_match(self->table, self->observation, self->antennas, error);
    if (code != 0)
        return code;
    self->bands = calloc(self->observation->channels, sizeof *self->bands);
    code = self->bands ? find_bands(self, error) : aom_fail_memory(error);
    if (code == 0)
        code = walk_rows(self, false, error);
    if (code == 0)
        code = walk_rows(self, true, error);
    free(self->bands);
    return code;
}

int aom_gain_table_apply(const aom_gain_table *table, size_t direction,
                         const aom_observation *observation, aom_visibilities *visibilities,
                         aom_error *error)
{
    return work(&(job){table, direction, observation, APPLY, .target = visibilities}, error);
}

int aom_gain_table_correct(const aom_gain_table *table, size_t direction,
                           const aom_observation *observation, aom_visibilities *visibilities,
                           aom_error *error)
{
    return work(&(job){table, direction, observation, CORRECT, .target = visibilities}, error);
}

int aom_gain_table_subtract(const aom_gain_table *table, size_t direction,
                            const aom_observation *observation, const aom_visibilities *model,
                            aom_visibilities *visibilities, aom_error *error)
{
    if (model->rows != visibilities->rows || model->channels != visibilities->channels)
        return aom_fail(error, EINVAL,
                        "the model has %zu rows of %zu channels, and the data %zu of %zu",
                        model->rows, model->channels, visibilities->rows, visibilities->channels);
    return work(&(job){table, direction, observation, SUBTRACT, model, .target = visibilities},
                error);
}
