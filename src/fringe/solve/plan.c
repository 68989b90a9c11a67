#include "fringe/solve/plan.h"

#include <math.h>
#include <stdlib.h>

#include "base/memory.h"
#include "fringe/gains/table.h"
#include "fringe/visibility.h"
#include "recon/compute.h"

/* Enough that handing a piece over, and adding its sums, cost little. */
#define LEAST_TILES 128

typedef struct moment {
    double time, duration;
    size_t slot;
} moment;

typedef struct timeline {
    moment *at;
    size_t count;
} timeline;

int aom_solve_require(const aom_compute *compute, double bytes, double gpu_bytes, aom_error *error)
{
    return bytes < 1 << 20 ? 0 : aom_compute_require_reusing(compute, bytes, gpu_bytes, error);
}

static int check_problem(const aom_gain_problem *problem, aom_error *error)
{
    if (!problem->observation || !problem->data || !problem->models || problem->data->rows == 0 ||
        !problem->data->baselines || !problem->data->values || !problem->data->weights)
        return aom_fail(error, EINVAL,
                        "solving needs an observation, data with weights, and models");
    if (problem->directions < 1 || problem->directions > AOM_MAX_DIRECTIONS)
        return aom_fail(error, EINVAL, "there must be from 1 to %d directions, not %zu",
                        AOM_MAX_DIRECTIONS, problem->directions);
    const aom_visibilities *data = problem->data, *models = problem->models;
    for (size_t d = 0; d < problem->directions; d++)
        if (models[d].rows != data->rows || models[d].channels != data->channels ||
            !models[d].values)
            return aom_fail(error, EINVAL,
                            "model %zu has %zu rows of %zu channels, and the data %zu of %zu",
                            d + 1, models[d].values ? models[d].rows : 0, models[d].channels,
                            data->rows, data->channels);
    int code = aom_observation_check(problem->observation, error);
    if (code == 0 && problem->observation->antenna_count < 2)
        return aom_fail(error, EINVAL, "solving needs two antennas or more");
    return code != 0 ? code : aom_visibilities_check(problem->observation, data, error);
}

static int settle_options(aom_solve_plan *self, aom_error *error)
{
    aom_solve_options *options = &self->options;
    options->step = options->step != 0 ? options->step : AOM_SOLVE_STEP;
    options->tolerance = options->tolerance != 0 ? options->tolerance : AOM_SOLVE_TOLERANCE;
    options->iterations = options->iterations ? options->iterations : AOM_SOLVE_ITERATIONS;
    if (!(options->step > 0 && options->step <= 1))
        return aom_fail(error, EINVAL, "the step must be above 0 and at most 1, not %g",
                        options->step);
    if (!(options->tolerance > 0) || isinf(options->tolerance))
        return aom_fail(error, EINVAL, "the tolerance must be positive, not %g",
                        options->tolerance);
    if (options->iterations > AOM_SOLVE_MOST_ITERATIONS)
        return aom_fail(error, EINVAL, "there may be %d iterations, not %zu",
                        AOM_SOLVE_MOST_ITERATIONS, options->iterations);
    if (options->reference > self->antennas)
        return aom_fail(error, EINVAL, "the reference is antenna %zu, of %zu", options->reference,
                        self->antennas);
    if (options->reference && options->zero_mean)
        return aom_fail(error, EINVAL, "phases have a reference or a zero mean, not both");
    if (!options->start)
        return 0;
    if (options->start->directions != self->directions)
        return aom_fail(error, EINVAL, "the gains to start from have %zu directions, not %zu",
                        options->start->directions, self->directions);
    int code = aom_gain_table_match(options->start, self->problem->observation,
                                    self->start_antennas, error);
    return code != 0 ? aom_fail_within(error, code, "the start") : 0;
}

static void lay_tiles(aom_solve_plan *self)
{
    self->padded = aom_round_up(self->antennas, AOM_SOLVE_LANES);
    size_t least = self->padded > LEAST_TILES ? self->padded : LEAST_TILES;
    for (size_t a = 0; a + 1 < self->antennas; a++) {
        self->tiles += (self->padded - aom_solve_first_partner(a)) / AOM_SOLVE_LANES;
        self->first_tile[a + 1] = self->tiles;
        if (a + 2 == self->antennas ||
            self->tiles - self->first_tile[self->first_antenna[self->strips]] >= least)
            self->first_antenna[++self->strips] = a + 1;
    }
}

static int compare_moments(const void *one, const void *other)
{
    const moment *a = one, *b = other;
    return (a->time > b->time) - (a->time < b->time);
}

static int list_times(const aom_visibilities *data, timeline *times, aom_error *error)
{
    moment *at = times->at = malloc(data->rows * sizeof *at);
    if (!at)
        return aom_fail_memory(error);
    size_t runs = 0;
    for (const aom_baseline *row = data->baselines; row < data->baselines + data->rows; row++)
        if (runs == 0 || row->time != at[runs - 1].time)
            at[runs++] =
                (moment){row->time, isfinite(row->duration) ? fmax(row->duration, 0) : 0, 0};
    qsort(at, runs, sizeof *at, compare_moments);
    times->count = 1;
    for (size_t i = 1; i < runs; i++)
        if (at[i].time != at[times->count - 1].time)
            at[times->count++] = at[i];
    return 0;
}

/* No extent reaches more than half-way to the next time, so that each row finds its own. */
static aom_solve_span make_span(const aom_solve_plan *self, const timeline *times, size_t direction,
                                size_t begin)
{
    size_t end = aom_min_size(begin + self->intervals[direction], times->count);
    const moment *first = &times->at[begin], *last = &times->at[end - 1];
    double before = begin > 0 ? first->time - first[-1].time : INFINITY;
    double after = end < times->count ? last[1].time - last->time : INFINITY;
    double from = first->time - fmin(first->duration, before) / 2;
    double to = last->time + fmin(last->duration, after) / 2;
    return (aom_solve_span){direction, first->slot, last->slot + 1,
                            self->problem->observation->date + (from + to) / 2 / AOM_DAY,
                            to - from};
}

static int lay_spans(aom_solve_plan *self, timeline *times, aom_error *error)
{
    for (size_t d = 0; d < self->directions; d++) {
        size_t wanted = self->problem->intervals ? self->problem->intervals[d] : 0;
        self->intervals[d] = wanted == 0 ? times->count : aom_min_size(wanted, times->count);
    }
    size_t spans = 0;
    for (size_t t = 0; t < times->count; t++) {
        size_t before = spans;
        for (size_t d = 0; d < self->directions; d++)
            spans += t % self->intervals[d] == 0;
        self->slots += spans > before;
        times->at[t].slot = self->slots - 1;
    }
    self->spans = calloc(spans + 1, sizeof *self->spans);
    self->span_of = calloc(self->slots * self->directions + 1, sizeof *self->span_of);
    if (!self->spans || !self->span_of)
        return aom_fail_memory(error);
    for (size_t d = 0; d < self->directions; d++) {
        for (size_t t = 0; t < times->count; t += self->intervals[d], self->span_count++) {
            aom_solve_span span = self->spans[self->span_count] = make_span(self, times, d, t);
            for (size_t slot = span.first_slot; slot < span.end_slot; slot++)
                self->span_of[slot * self->directions + d] = self->span_count;
        }
    }
    return 0;
}

static size_t cell_of(const aom_solve_plan *self, const timeline *times, const aom_baseline *row)
{
    const moment *at =
        bsearch(&(moment){.time = row->time}, times->at, times->count, sizeof *at, compare_moments);
    size_t a = aom_min_size(row->first, row->second), b = row->first + row->second - a;
    return (at->slot * self->tiles + self->first_tile[a]) * AOM_SOLVE_LANES + b -
           aom_solve_first_partner(a);
}

static int sort_rows(aom_solve_plan *self, const aom_compute *compute, const timeline *times,
                     aom_error *error)
{
    const aom_visibilities *data = self->problem->data;
    size_t cells = self->slots * self->tiles * AOM_SOLVE_LANES;
    int code = aom_solve_require(compute, (double)(cells + data->rows) * sizeof(size_t), 0, error);
    if (code != 0)
        return code;
    size_t *first = self->first_row = calloc(cells + 2, sizeof *first);
    self->rows = malloc(data->rows * sizeof *self->rows);
    if (!first || !self->rows)
        return aom_fail_memory(error);
    for (size_t i = 0; i < data->rows; i++)
        if (data->baselines[i].first != data->baselines[i].second)
            first[cell_of(self, times, &data->baselines[i]) + 2]++;
    for (size_t cell = 0; cell < cells; cell++)
        first[cell + 2] += first[cell + 1];
    for (size_t i = 0; i < data->rows; i++)
        if (data->baselines[i].first != data->baselines[i].second)
            self->rows[first[cell_of(self, times, &data->baselines[i]) + 1]++] = i;
    return 0;
}

static int compare_channels(const void *one, const void *other, void *frequencies)
{
    size_t a = *(const size_t *)one, b = *(const size_t *)other;
    const double *at = frequencies;
    return at[a] != at[b] ? (at[a] > at[b]) - (at[a] < at[b]) : (a > b) - (a < b);
}

static int lay_blocks(aom_solve_plan *self, aom_error *error)
{
    const aom_observation *observation = self->problem->observation;
    size_t count = observation->channels, wanted = self->problem->block_channels;
    self->block_channels = wanted == 0 ? count : aom_min_size(wanted, count);
    self->blocks = (count + self->block_channels - 1) / self->block_channels;
    double gains = 2.0 * (double)(self->blocks * self->antennas) * (double)self->span_count;
    if (gains > (double)AOM_MAX_GAINS)
        return aom_fail(error, EFBIG,
                        "that would be %.0f gains at once, and the limit is %zu; put more channels "
                        "or times into a solution",
                        gains, AOM_MAX_GAINS);
    if (!(self->channels = calloc(count, sizeof *self->channels)))
        return aom_fail_memory(error);
    for (size_t i = 0; i < count; i++)
        self->channels[i] = i;
    qsort_r(self->channels, count, sizeof *self->channels, compare_channels,
            (void *)observation->frequencies);
    return 0;
}

int aom_solve_plan_make(aom_solve_plan *plan, const aom_compute *compute,
                        const aom_gain_problem *problem, const aom_solve_options *options,
                        aom_error *error)
{
    *plan = (aom_solve_plan){.problem = problem, .directions = problem->directions};
    int code = check_problem(problem, error);
    if (code != 0)
        return code;
    if (options)
        plan->options = *options;
    plan->antennas = problem->observation->antenna_count;
    lay_tiles(plan);
    timeline times = {0};
    code = settle_options(plan, error);
    if (code == 0)
        code = list_times(problem->data, &times, error);
    if (code == 0)
        code = lay_spans(plan, &times, error);
    if (code == 0)
        code = lay_blocks(plan, error);
    if (code == 0)
        code = sort_rows(plan, compute, &times, error);
    free(times.at);
    return code;
}

void aom_solve_plan_free(aom_solve_plan *plan)
{
    free(plan->spans);
    free(plan->span_of);
    free(plan->rows);
    free(plan->first_row);
    free(plan->channels);
}
