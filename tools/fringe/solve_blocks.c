/* Each period is solved alone, so no gain depends on the size of a block. Blocks are longer only so
 * that a sky is read less often. */
#include "fringe/solve_blocks.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "fringe/gains/save.h"
#include "fringe/predict/predict.h"
#include "fringe/solve/solve.h"
#include "recon/compute.h"

#define USUAL_BLOCK_BYTES (64.0 * 1048576)
/* The solver's lists of a row's time and cell. */
#define SORTING_ROW_BYTES 32

typedef struct work {
    const solve_job *job;
    aom_compute *compute;
    solve_outputs *outputs;
    solve_findings *findings;

    size_t begin, end; /* the block's times */
    aom_visibilities data, models[AOM_MAX_DIRECTIONS], spare;
    aom_gain_solution last;
} work;

static size_t most_rows(const solve_times *times, size_t length)
{
    size_t most = 1;
    for (size_t begin = 0; begin < times->count; begin += length) {
        size_t rows = solve_times_rows(times, begin, aom_min_size(begin + length, times->count));
        most = rows > most ? rows : most;
    }
    return most;
}

static double row_bytes(const solve_job *job, bool spare)
{
    size_t each = sizeof(aom_baseline) +
                  job->observation->channels * AOM_PRODUCTS * (sizeof(aom_complex) + sizeof(float));
    return (double)(each * (job->directions + 1 + spare) + SORTING_ROW_BYTES);
}

/* *gpu_bytes is for a GPU, which keeps the solver's memory on the host while the next block is
 * predicted. */
static double working_bytes(const solve_job *job, const aom_compute *compute, size_t rows,
                            double *gpu_bytes)
{
    size_t slots = 0;
    for (size_t t = 0; t < job->period; t++) {
        bool begins = false;
        for (size_t d = 0; d < job->directions; d++)
            begins |= t % job->intervals[d] == 0;
        slots += begins;
    }
    double gains = solve_job_gains(job, job->period);
    size_t channels = job->observation->channels;
    double solving =
        aom_solve_bytes(compute, job->observation->antenna_count, job->directions, slots, gains);
    double predicting = 0;
    for (const solve_model *model = job->models; model < job->models + job->directions; model++)
        if (model->sky)
            predicting = fmax(predicting, aom_predict_bytes(compute, model->sky, &job->prediction,
                                                            rows, channels));
    *gpu_bytes = fmax(solving, predicting > 0 ? aom_predict_gpu_bytes(rows, channels) : 0);
    double both = aom_compute_gpus(compute) > 0 ? solving + predicting : fmax(solving, predicting);
    return both + gains * sizeof(aom_gain) + (double)job->times.room * sizeof(solve_streak);
}

int solve_blocks_plan(const solve_job *job, const offline_run *run, size_t *times, aom_error *error)
{
    double each = row_bytes(job, kit_option_text(&run->arguments, "corrected"));
    double periods = fmin(USUAL_BLOCK_BYTES / (each * (double)most_rows(&job->times, job->period)),
                          ceil((double)job->times.count / (double)job->period));
    for (size_t count = (size_t)fmax(periods, 1);; count /= 2) {
        *times = count * job->period;
        size_t rows = most_rows(&job->times, *times);
        double gpu_bytes = 0, working = working_bytes(job, run->compute, rows, &gpu_bytes);
        int code =
            aom_compute_require(run->compute, each * (double)rows + working, gpu_bytes, error);
        if (code == 0)
            return 0;
        if (count == 1 && job->period == 1)
            return aom_fail_within(error, code, "for one time of the data and the models");
        if (count == 1)
            return aom_fail_within(error, code, "--interval puts %zu times in memory at once",
                                   job->period);
    }
}

/* Progress counts rows. Half of a block's is for its models, and half for solving. */
static aom_stretch stretch_of(const work *self, double from, double share)
{
    double rows = (double)self->data.rows;
    return (aom_stretch){"solving",
                         (double)solve_times_rows(&self->job->times, 0, self->begin) + from * rows,
                         share * rows, aom_uvfits_rows(self->job->data)};
}

static int predict(work *self, size_t direction, aom_stretch stretch, aom_error *error)
{
    const solve_job *job = self->job;
    const solve_model *model = &job->models[direction];
    const aom_sky_info *sky = aom_sky_describe(model->sky);
    aom_visibilities *block = &self->models[direction];
    size_t *below = &self->findings->below[direction];
    memcpy(block->baselines, self->data.baselines, block->rows * sizeof *block->baselines);
    *below = 0;
    int code = aom_predict_within(self->compute, job->observation, model->sky, &job->prediction,
                                  stretch, block, below, error);
    if (code == 0 && *below > 0 && *below == sky->points + sky->gaussians + sky->shapelets)
        return aom_fail(error, EDOM, "all of %s is below the horizon at the start of %s",
                        model->path, job->path);
    return code;
}

/* A time at once, so that Ctrl-C is heeded in a long period. */
static int read_rows(const work *self, aom_uvfits *file, const aom_visibilities *block,
                     aom_stretch stretch, aom_error *error)
{
    const solve_times *times = &self->job->times;
    int code = 0;
    for (size_t t = self->begin; code == 0 && t < self->end; t++) {
        size_t before = solve_times_rows(times, self->begin, t);
        aom_visibilities rest = solve_rows_of(block, before, block->rows - before);
        code =
            aom_stretch_report(self->compute, &stretch, (double)before, (double)block->rows, error);
        if (code == 0)
            code = solve_times_read(times, t, t + 1, file, &rest, error);
    }
    return code;
}

static int load_block(work *self, aom_error *error)
{
    const solve_job *job = self->job;
    self->data.rows = solve_times_rows(&job->times, self->begin, self->end);
    int code = read_rows(self, job->data, &self->data, stretch_of(self, 0, 0), error);
    for (size_t d = 0; code == 0 && d < job->directions; d++) {
        double share = 0.5 / (double)job->directions;
        aom_stretch stretch = stretch_of(self, (double)d * share, share);
        self->models[d].rows = self->data.rows;
        code = job->models[d].sky
                   ? predict(self, d, stretch, error)
                   : read_rows(self, job->models[d].file, &self->models[d], stretch, error);
    }
    return code;
}

static int write_corrected(work *self, const aom_visibilities *data, size_t begin, size_t end,
                           aom_error *error)
{
    const solve_job *job = self->job;
    aom_visibilities copy = solve_rows_of(&self->spare, 0, data->rows);
    size_t samples = data->rows * data->channels * AOM_PRODUCTS;
    memcpy(copy.baselines, data->baselines, data->rows * sizeof *copy.baselines);
    memcpy(copy.values, data->values, samples * sizeof *copy.values);
    memcpy(copy.weights, data->weights, samples * sizeof *copy.weights);
    int code = aom_gain_table_correct(self->last.table, job->corrected_direction, job->observation,
                                      &copy, error);
    return code != 0
               ? code
               : solve_times_write(&job->times, begin, end, self->outputs->corrected, &copy, error);
}

/* The data become the residual. On the way, they hold only the direction that is corrected. */
static int write_data(work *self, aom_visibilities *data, const aom_visibilities *models,
                      size_t begin, size_t end, aom_error *error)
{
    const solve_job *job = self->job;
    size_t kept = job->corrected_direction;
    int code = 0;
    for (size_t d = 0; code == 0 && d < job->directions; d++)
        if (d != kept)
            code = aom_gain_table_subtract(self->last.table, d, job->observation, &models[d], data,
                                           error);
    if (code == 0 && self->outputs->corrected)
        code = write_corrected(self, data, begin, end, error);
    if (code != 0 || !self->outputs->residual)
        return code;
    code = aom_gain_table_subtract(self->last.table, kept, job->observation, &models[kept], data,
                                   error);
    return code != 0
               ? code
               : solve_times_write(&job->times, begin, end, self->outputs->residual, data, error);
}

static int solve_period(work *self, size_t begin, size_t end, aom_error *error)
{
    const solve_job *job = self->job;
    size_t first = solve_times_rows(&job->times, self->begin, begin),
           rows = solve_times_rows(&job->times, begin, end);
    aom_visibilities data = solve_rows_of(&self->data, first, rows), models[AOM_MAX_DIRECTIONS];
    for (size_t d = 0; d < job->directions; d++) {
        models[d] = solve_rows_of(&self->models[d], first, rows);
        models[d].weights = job->models[d].sky ? NULL : models[d].weights;
    }
    aom_gain_problem problem = {job->observation, &data,          models,
                                job->directions,  job->intervals, job->block_channels};
    aom_solve_options options = job->options;
    if (job->propagate && self->last.table)
        options.start = self->last.table;
    double each = 0.5 / (double)self->data.rows;
    aom_gain_solution solution;
    int code = aom_solve_within(self->compute, &problem, &options,
                                stretch_of(self, 0.5 + each * (double)first, each * (double)rows),
                                &solution, error);
    if (code != 0)
        return code;
    aom_gain_solution_free(&self->last);
    self->last = solution;
    solve_findings_add(self->findings, &solution, &data, job->observation->antenna_count);
    code = aom_gain_draft_rows(&self->outputs->gains, solution.table, job->observation->antennas,
                               error);
    if (code == 0 && (self->outputs->corrected || self->outputs->residual))
        code = write_data(self, &data, models, begin, end, error);
    return code;
}

int solve_blocks_run(const solve_job *job, aom_compute *compute, size_t times,
                     solve_outputs *outputs, solve_findings *findings, aom_error *error)
{
    work self = {job, compute, outputs, .findings = findings};
    size_t rows = most_rows(&job->times, times), channels = job->observation->channels;
    int code = aom_visibilities_create(rows, channels, &self.data, error);
    for (size_t d = 0; code == 0 && d < job->directions; d++)
        code = aom_visibilities_create(rows, channels, &self.models[d], error);
    if (code == 0 && outputs->corrected)
        code = aom_visibilities_create(most_rows(&job->times, job->period), channels, &self.spare,
                                       error);
    for (; code == 0 && self.begin < job->times.count; self.begin = self.end) {
        self.end = aom_min_size(self.begin + times, job->times.count);
        code = load_block(&self, error);
        for (size_t t = self.begin; code == 0 && t < self.end; t += job->period)
            code = solve_period(&self, t, aom_min_size(t + job->period, self.end), error);
    }
    aom_gain_solution_free(&self.last);
    aom_visibilities_free(&self.spare);
    for (size_t d = 0; d < job->directions; d++)
        aom_visibilities_free(&self.models[d]);
    aom_visibilities_free(&self.data);
    return code;
}
