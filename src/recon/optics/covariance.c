/* Tables of separations, written out as whole matrices. */
#include "recon/optics/covariance.h"

#include <stdlib.h>

#include "recon/optics/kernel.h"
#include "recon/optics/statistics.h"
#include "recon/optics/sweep.h"

#define USUAL_MODES 20
#define MODE_TOLERANCE 1e-6
#define AREA_TOLERANCE 1e-4

typedef struct writer {
    const aom_covariance_job *job;
    double *value, *error;
    aom_statistics statistics;
    /* For the phase with itself. */
    aom_kernel kernel;
    size_t *points; /* the cell of each */
    double *piston; /* what to take off for each cell, once as a row and once as a column */
} writer;

int aom_covariance_allocate(const aom_covariance_job *job, double beside, aom_error *error)
{
    aom_shape shape = {2, {job->rows, job->columns}};
    int code = aom_compute_require(job->compute, aom_covariance_bytes(job) + beside, 0, error);
    if (code == 0)
        code = aom_array_create(AOM_FLOAT64, &shape, &job->result->value, error);
    return code != 0 ? code : aom_array_create(AOM_FLOAT64, &shape, &job->result->error, error);
}

static void write_slopes(const void *context, size_t index, double *column, double *scratch)
{
    (void)column, (void)scratch;
    const writer *self = context;
    const aom_optics *optics = &self->job->optics;
    const aom_site *a = &optics->slope[index];
    for (const aom_site *b = optics->slope; b < optics->slope + optics->slopes; b++) {
        size_t at = a->place * self->job->columns + b->place;
        self->value[at] = aom_statistics_slopes(&self->statistics, a, b, false);
        self->error[at] = aom_statistics_slopes(&self->statistics, a, b, true);
    }
}

/* Piston's value is taken off, and its error added. */
static void write_phase_slopes(const void *context, size_t index, double *column, double *image)
{
    (void)column;
    const writer *self = context;
    const aom_covariance_job *job = self->job;
    const aom_grid *grid = &job->optics.geometry.phase;
    const aom_site *slope = &job->optics.slope[index];
    for (int errors = 0; errors < 2; errors++) {
        aom_statistics_phase(&self->statistics, slope, job->options.target, errors, image);
        double piston = job->options.keep_piston ? 0 : aom_grid_mean(grid, image);
        double *to = (errors ? self->error : self->value) + slope->place;
        for (size_t i = 0, row = 0; i < aom_grid_cells(grid); i++)
            if (aom_grid_has(grid, i))
                to[row++ * job->columns] = errors ? image[i] + piston : image[i] - piston;
    }
}

static size_t distance(size_t a, size_t b)
{
    return a > b ? a - b : b - a;
}

static void write_phase(const void *context, size_t index, double *column, double *scratch)
{
    (void)column, (void)scratch;
    const writer *self = context;
    size_t across = self->kernel.across, count = self->job->columns, a = self->points[index];
    for (size_t i = 0; i < count; i++) {
        size_t b = self->points[i];
        size_t apart = distance(a / across, b / across) * across + distance(a % across, b % across);
        self->value[index * count + i] =
            self->kernel.values[apart] - (self->piston[a] + self->piston[b]);
    }
}

static int write_all(writer *self, aom_sweep sweep, aom_error *error)
{
    self->value = self->job->result->value.data;
    self->error = self->job->result->error.data;
    sweep.compute = self->job->compute;
    sweep.stage = "assembling";
    sweep.context = self;
    return aom_sweep_to_host(&sweep, NULL, error);
}

static int of_slopes(const aom_covariance_job *job, bool with_phase, aom_error *error)
{
    const aom_covariance_options *options = &job->options;
    aom_sweep sweep = {.make = with_phase ? write_phase_slopes : write_slopes,
                       .columns = job->optics.slopes,
                       .scratch = with_phase ? aom_grid_cells(&job->optics.geometry.phase) : 0};
    double scratch = aom_sweep_bytes(job->compute, 0, sweep.scratch);
    aom_statistics_request request = {.slopes = !with_phase,
                                      .first_target = options->target,
                                      .targets = with_phase,
                                      .four_dimensional = options->four_dimensional,
                                      .errors = true,
                                      .tolerance = options->tolerance,
                                      .seed = options->seed,
                                      .host_bytes = aom_covariance_bytes(job) + scratch};
    writer self = {.job = job};
    int code = aom_covariance_allocate(job, scratch, error);
    if (code == 0)
        code = aom_statistics_open(&self.statistics, job->compute, &job->optics, &request, error);
    if (code == 0)
        code = write_all(&self, sweep, error);
    job->result->effort = self.statistics.effort;
    aom_statistics_close(&self.statistics);
    return code;
}

static int list_points(writer *self, aom_error *error)
{
    const aom_grid *grid = &self->job->optics.geometry.phase;
    const aom_atmosphere *air = &self->job->optics.telescope.atmosphere;
    self->piston = aom_kernel_with_piston(&self->kernel, grid);
    self->points = malloc(grid->valid * sizeof *self->points);
    if (!self->piston || !self->points)
        return aom_fail_memory(error);
    double of_itself = aom_grid_mean(grid, self->piston);
    double variance = aom_structure_function(INFINITY, air->r0, air->outer_scale) / 2;
    for (size_t i = 0, count = 0; i < aom_grid_cells(grid); i++) {
        self->piston[i] =
            self->job->options.keep_piston ? -variance / 2 : self->piston[i] - of_itself / 2;
        if (aom_grid_has(grid, i))
            self->points[count++] = i;
    }
    return 0;
}

static int of_phase(const aom_covariance_job *job, aom_error *error)
{
    const aom_grid *grid = &job->optics.geometry.phase;
    writer self = {.job = job};
    int code = aom_covariance_allocate(job, 3.0 * (double)aom_kernel_scratch(grid) * sizeof(double),
                                       error);
    if (code == 0)
        code = aom_kernel_open(&self.kernel, grid, &job->optics.telescope.atmosphere, error);
    if (code == 0)
        code = list_points(&self, error);
    if (code == 0)
        code = write_all(&self, (aom_sweep){.make = write_phase, .columns = grid->valid}, error);
    aom_kernel_close(&self.kernel);
    free(self.points);
    free(self.piston);
    return code;
}

static int settle(aom_covariance_options *options, aom_covariance_kind kind,
                  const aom_telescope *telescope, aom_error *error)
{
    if ((unsigned)kind > AOM_COVARIANCE_ZERNIKE)
        return aom_fail(error, EINVAL, "%d is no kind of covariance", (int)kind);
    if (options->modes == 0)
        options->modes = USUAL_MODES;
    if (options->modes < 1 || options->modes > AOM_MAX_ZERNIKE_MODES)
        return aom_fail(error, EINVAL, "modes must be from 1 to %d, not %d", AOM_MAX_ZERNIKE_MODES,
                        options->modes);
    if (options->target < 0 || options->target >= telescope->science.targets)
        return aom_fail(error, EINVAL, "target must be from 0 to %d, not %d",
                        telescope->science.targets - 1, options->target);
    if (options->keep_piston && isinf(telescope->atmosphere.outer_scale))
        return aom_fail(error, EINVAL,
                        "piston cannot be kept without an outer scale: its variance is infinite");
    if (options->four_dimensional && kind != AOM_COVARIANCE_SLOPES)
        return aom_fail(error, EINVAL, "only slopes have a four-dimensional form");
    double usual = options->four_dimensional ? AREA_TOLERANCE : AOM_EDGE_TOLERANCE;
    return aom_tolerance_settle(&options->tolerance,
                                kind == AOM_COVARIANCE_ZERNIKE ? MODE_TOLERANCE : usual, error);
}

static int run(aom_covariance_job *job, aom_covariance_kind kind, aom_error *error)
{
    size_t slopes = job->optics.geometry.slopes, points = job->optics.geometry.phase.valid;
    if (kind == AOM_COVARIANCE_ZERNIKE) {
        job->rows = job->columns = (size_t)job->options.modes;
        return (job->pupil->mask ? aom_zernike_of_mask : aom_zernike_of_annulus)(job, error);
    }
    job->rows = kind == AOM_COVARIANCE_SLOPES ? slopes : points;
    job->columns = kind == AOM_COVARIANCE_PHASE ? points : slopes;
    if (kind == AOM_COVARIANCE_PHASE)
        return of_phase(job, error);
    return of_slopes(job, kind == AOM_COVARIANCE_PHASE_SLOPES, error);
}

int aom_covariance_compute(aom_compute *compute, const aom_telescope *telescope,
                           aom_covariance_kind kind, const aom_covariance_options *options,
                           aom_covariance *covariance, aom_error *error)
{
    *covariance = (aom_covariance){0};
    aom_covariance_job job = {compute, &telescope->pupil, .result = covariance,
                              .options = options ? *options : (aom_covariance_options){0}};
    aom_party_begin(aom_compute_party(compute));
    int code = aom_optics_open(&job.optics, telescope, error);
    if (code == 0)
        code = settle(&job.options, kind, telescope, error);
    if (code == 0)
        code = run(&job, kind, error);
    aom_optics_close(&job.optics);
    code = aom_party_end(aom_compute_party(compute), code, error);
    if (code != 0)
        aom_covariance_free(covariance);
    return code;
}

void aom_covariance_free(aom_covariance *covariance)
{
    aom_array_free(&covariance->value);
    aom_array_free(&covariance->error);
    *covariance = (aom_covariance){0};
}
