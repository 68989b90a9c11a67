/* Modes on a mask. They are constant over each cell of a grid, so the 4-D integral over the pupil
 * is a sum of those over pairs of cells, which depend only on their separation. */
#include <stdlib.h>

#include "base/memory.h"
#include "recon/optics/covariance.h"
#include "recon/optics/kernel.h"
#include "recon/optics/sheet.h"
#include "recon/optics/sweep.h"

#define FEWEST_CELLS 128
#define MOST_CELLS 256 /* across; a finer mask is averaged */
/* How far from orthonormal one pass may leave the modes for a second to mend it. */
#define MENDABLE 1e-3

typedef struct masked {
    const aom_covariance_job *job;
    aom_grid grid;
    double radius;
    aom_integrator integrator;
    aom_kernel kernel;
    double worst; /* error of the kernel's values */
    size_t count; /* of modes, with piston first */
    aom_mode mode[AOM_MAX_ZERNIKE_MODES + 1];
    double *modes; /* [cell][mode], times the root of the cell's weight */
} masked;

static double root_weight(const masked *self, size_t cell)
{
    return sqrt(((const double *)self->grid.map.data)[cell]);
}

/* The radius scales the modes only by adding earlier ones, so it changes nothing but rounding. */
static void sample_modes(const void *context, size_t cell, double *column, double *scratch)
{
    (void)scratch;
    const masked *self = context;
    double x = aom_grid_position(&self->grid, cell % self->grid.across);
    double y = aom_grid_position(&self->grid, cell / self->grid.across);
    double r = hypot(x, y) / self->radius, angle = atan2(y, x), root = root_weight(self, cell);
    for (size_t i = 0; root > 0 && i < self->count; i++) {
        aom_mode mode = self->mode[i];
        column[i] = root * (mode.sine ? sin(mode.order * angle) : cos(mode.order * angle)) *
                    aom_radial_at(&self->integrator.tables->radial, mode.order, mode.rank, r);
    }
}

/* Gram and Schmidt's result, by Cholesky's factor of the modes' products. False if the modes are
 * dependent, or if they were not nearly orthonormal already and should have been. */
static bool orthonormalise(aom_algebra *algebra, aom_dense modes, bool again)
{
    double diagonal[AOM_MAX_ZERNIKE_MODES + 1] = {0};
    aom_dense products = aom_dense_create(algebra, modes.rows, modes.rows);
    aom_dense_gram(algebra, products, 1, modes);
    bool sound = aom_dense_cholesky(algebra, products);
    aom_dense_get(algebra, diagonal, aom_dense_diagonal(products));
    for (size_t i = 0; again && i < modes.rows; i++)
        sound &= fabs(diagonal[i] - 1) < MENDABLE;
    if (sound)
        aom_dense_divide(algebra, products, modes);
    aom_dense_free(algebra, &products);
    return sound;
}

static int make_modes(masked *self, aom_error *error)
{
    aom_sweep sweep = {self->job->compute,
                       "sampling modes",
                       sample_modes,
                       self,
                       self->count,
                       aom_grid_cells(&self->grid),
                       0};
    self->modes = malloc(sweep.rows * sweep.columns * sizeof *self->modes);
    if (!self->modes)
        return aom_fail_memory(error);
    for (size_t i = 0; i < self->count; i++)
        self->mode[i] = aom_mode_of_noll((int)i + 1);
    aom_algebra *algebra = NULL;
    aom_dense modes = {0};
    int code = aom_algebra_open(sweep.compute, &algebra, error);
    if (code == 0)
        code = aom_sweep_to_device(&sweep, algebra, &modes, error);
    if (code == 0) {
        aom_algebra_stage(algebra, "orthonormalising");
        bool sound = orthonormalise(algebra, modes, false) && orthonormalise(algebra, modes, true);
        aom_dense_get(algebra, self->modes, modes);
        code = aom_algebra_status(algebra, error);
        if (code == 0 && !sound)
            code = aom_fail(error, EDOM, "the mask cannot tell %zu modes apart; ask for fewer",
                            self->count - 1);
    }
    aom_algebra_close(algebra);
    return code;
}

static void covariances_of(const void *context, size_t index, double *column, double *scratch)
{
    const masked *self = context;
    size_t cells = aom_grid_cells(&self->grid);
    double *image = scratch + aom_kernel_scratch(&self->grid);
    for (size_t i = 0; i < cells; i++)
        image[i] = root_weight(self, i) * self->modes[i * self->count + index + 1];
    aom_kernel_apply(&self->kernel, image, scratch);
    for (size_t i = 0; i < cells; i++) {
        const double *modes = self->modes + i * self->count + 1;
        double value = root_weight(self, i) * image[i];
        for (size_t j = 0; value != 0 && j <= index; j++)
            column[j] += value * modes[j];
    }
}

/* The lower triangle, for the first so many modes. */
static int multiply(const masked *self, size_t modes, double *matrix, aom_error *error)
{
    size_t scratch = aom_kernel_scratch(&self->grid) + aom_grid_cells(&self->grid);
    aom_sweep sweep = {
        self->job->compute, "assembling", covariances_of, self, modes, modes, scratch};
    return aom_sweep_to_host(&sweep, matrix, error);
}

/* Replaces the kernel's values at the cells' centres by means over the cells. */
static int integrate_cells(masked *self, aom_sheet *sheet, aom_error *error)
{
    int code = multiply(self, 1, &self->integrator.cell_unit, error);
    if (code == 0)
        code = aom_sheets_fill(&self->integrator, sheet, 1, true, error);
    if (code != 0)
        return code;
    size_t across = self->grid.across;
    const uint32_t *offsets = aom_sheet_line(sheet, 0);
    for (size_t i = 0; i < across * across; i++) {
        size_t entry = offsets[i / across] * sheet->count + offsets[i % across];
        self->kernel.values[i] = sheet->value[entry];
        self->worst = fmax(self->worst, sheet->error[entry]);
    }
    aom_kernel_update(&self->kernel);
    return 0;
}

/* No mode's mean modulus is over 1, so no covariance's error is over the worst of the cells'. */
static int write_result(const masked *self, aom_error *error)
{
    size_t modes = self->count - 1;
    double *value = self->job->result->value.data, *errors = self->job->result->error.data;
    int code = multiply(self, modes, value, error);
    for (size_t i = 0; i < modes; i++) {
        for (size_t j = 0; j <= i; j++) {
            value[j * modes + i] = value[i * modes + j];
            errors[j * modes + i] = errors[i * modes + j] = self->worst;
        }
    }
    return code;
}

static int prepare(masked *self, aom_sheet *sheet, aom_error *error)
{
    const aom_covariance_job *job = self->job;
    size_t pixels = job->pupil->mask_size;
    size_t across = aom_min_size(aom_round_up(FEWEST_CELLS, pixels), MOST_CELLS);
    self->grid = (aom_grid){.across = across, .pitch = job->pupil->diameter / (double)across};
    int code = aom_grid_light(&self->grid, job->pupil, 0, error);
    if (code == 0)
        code = aom_sheet_plan(sheet, error);
    if (code != 0)
        return code;
    if (self->grid.valid < self->count)
        return aom_fail(error, EDOM, "the mask is too dark for %zu modes", self->count - 1);
    aom_grid_normalise(&self->grid);
    self->radius = aom_grid_radius(&self->grid);
    double doubles = (double)(self->count * (aom_grid_cells(&self->grid) + self->count));
    size_t scratch = aom_kernel_scratch(&self->grid);
    double bytes = (doubles + 3.0 * (double)scratch) * sizeof(double) +
                   aom_sweep_bytes(job->compute, self->count, 2 * scratch) +
                   aom_sheets_bytes(sheet, 1, 1, true);
    code = aom_algebra_require(job->compute, doubles, bytes + aom_covariance_bytes(job), error);
    return code != 0 ? code : aom_covariance_allocate(job, 0, error);
}

int aom_zernike_of_mask(const aom_covariance_job *job, aom_error *error)
{
    masked self = {.job = job, .count = job->rows + 1};
    aom_sheet sheet = {.form = AOM_FORM_CELLS, .first = &self.grid, .second = &self.grid};
    int code = prepare(&self, &sheet, error);
    if (code == 0)
        code = aom_integrator_open(&self.integrator, job->compute, &job->optics,
                                   job->options.tolerance, job->options.seed, error);
    if (code == 0)
        code = make_modes(&self, error);
    if (code == 0)
        code = aom_kernel_open(&self.kernel, &self.grid, &job->optics.telescope.atmosphere, error);
    if (code == 0)
        code = integrate_cells(&self, &sheet, error);
    if (code == 0)
        code = write_result(&self, error);
    job->result->effort = self.integrator.effort;
    aom_kernel_close(&self.kernel);
    aom_integrator_close(&self.integrator);
    aom_sheet_free(&sheet);
    aom_array_free(&self.grid.map);
    free(self.modes);
    return code;
}
