/* What a matrix K leaves of a target's variance V, in the terms of mmse.h:
 *
 *     total = V - 2 trace(K Bt) + trace(G K C Kt)
 *
 * A mirror that knew the phase would take inv(N) Ht W P phase. With A the covariance of those
 * projections, and since G = N - m mt - e, it would leave
 *
 *     fitting = V - trace(inv(N) A) - mt inv(N) A inv(N) m - e trace(inv(N) inv(N) A) */
#include <stdlib.h>

#include "recon/optics/kernel.h"
#include "recon/optics/mmse.h"

#define STAGE "predicting"

typedef struct accounts {
    const aom_mmse *mmse;
    const aom_matrix_view *matrix;
    aom_algebra *algebra;
    aom_kernel kernel;
    double *commands, *noise; /* K C Kt and K Cn Kt, on the host */
    double *terms;            /* room for two values for each slope or actuator */
    /* The target in hand. */
    aom_aim aim;
    const aom_footprint *footprint;
} accounts;

static double weight_of(const accounts *self, size_t actuator, size_t slope)
{
    const aom_optics *optics = &self->mmse->optics;
    const aom_matrix_view *view = self->matrix;
    return view->data[optics->actuator[actuator].place * view->row_stride +
                      optics->slope[slope].place * view->column_stride] /
           aom_mmse_unit(self->mmse);
}

static int check_matrix(const accounts *self, aom_error *error)
{
    const aom_optics *optics = &self->mmse->optics;
    const aom_matrix_view *view = self->matrix;
    if (view->rows != optics->geometry.commands || view->columns != optics->geometry.slopes)
        return aom_fail(
            error, EINVAL,
            "the matrix is %zu x %zu, but the telescope has %zu commands and %zu slopes",
            view->rows, view->columns, optics->geometry.commands, optics->geometry.slopes);
    for (size_t i = 0; i < optics->actuators; i++)
        for (size_t j = 0; j < optics->slopes; j++)
            if (!isfinite(weight_of(self, i, j)))
                return aom_fail(error, EINVAL, "the matrix has %s at [%zu, %zu]",
                                isnan(weight_of(self, i, j)) ? "NaN" : "infinity",
                                optics->actuator[i].place, optics->slope[j].place);
    return 0;
}

static double dot(const double *a, const double *b, size_t count)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += a[i] * b[i];
    return sum;
}

static double sum_of(const double *values, size_t count, size_t step)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += values[i * step];
    return sum;
}

/* With scratch for an image and a column. */
static aom_sweep sweep_of(const accounts *self,
                          void (*make)(const void *, size_t, double *, double *), size_t rows,
                          size_t columns)
{
    const aom_optics *optics = &self->mmse->optics;
    size_t scratch = aom_aim_scratch(optics) + optics->actuators;
    return (aom_sweep){self->mmse->compute, STAGE, make, self, rows, columns, scratch};
}

static void column_of_k(const void *context, size_t slope, double *column, double *scratch)
{
    (void)scratch;
    const accounts *self = context;
    for (size_t i = 0; i < self->mmse->optics.actuators; i++)
        column[i] = weight_of(self, i, slope);
}

static int propagate(accounts *self, aom_error *error)
{
    const aom_optics *optics = &self->mmse->optics;
    aom_algebra *algebra = self->algebra;
    aom_dense k, c;
    aom_sweep sweep = sweep_of(self, column_of_k, optics->actuators, optics->slopes);
    int code = aom_sweep_to_device(&sweep, algebra, &k, error);
    if (code == 0)
        code = aom_mmse_make_c(self->mmse, algebra, &c, error);
    if (code != 0)
        return code;
    aom_algebra_stage(algebra, STAGE);
    aom_dense kc = aom_dense_product(algebra, k, c);
    aom_dense_free(algebra, &c);
    aom_dense square = aom_dense_product(algebra, kc, aom_dense_t(k));
    aom_dense_free(algebra, &kc);
    aom_dense_get(algebra, self->commands, square);
    aom_dense_free(algebra, &square);

    for (size_t i = 0; i < optics->slopes; i++)
        self->terms[i] = self->mmse->noise[optics->slope[i].sensor];
    aom_dense_scale_columns(algebra, k, self->terms);
    square = aom_dense_create(algebra, k.rows, k.rows);
    aom_dense_gram(algebra, square, 1, k);
    aom_dense_get(algebra, self->noise, square);
    aom_dense_free(algebra, &square);
    aom_dense_free(algebra, &k);
    return aom_algebra_status(algebra, error);
}

static void column_of_a(const void *context, size_t actuator, double *column, double *scratch)
{
    const accounts *self = context;
    const aom_grid *grid = &self->mmse->optics.geometry.phase;
    double *image = scratch + aom_kernel_scratch(grid);
    aom_footprint_draw(self->footprint, actuator, image);
    aom_grid_weigh(grid, image);
    aom_kernel_apply(&self->kernel, image, scratch);
    aom_grid_weigh(grid, image);
    aom_footprint_project(self->footprint, image, 1, column, scratch);
}

static double trace(const accounts *self, aom_dense matrix)
{
    aom_dense_get(self->algebra, self->terms, aom_dense_diagonal(matrix));
    return sum_of(self->terms, matrix.rows, 1);
}

/* V less the fitting error. */
static int find_fitted(accounts *self, double *fitted, aom_error *error)
{
    const aom_optics *optics = &self->mmse->optics;
    aom_algebra *algebra = self->algebra;
    aom_sweep sweep = sweep_of(self, column_of_a, optics->actuators, optics->actuators);
    sweep.scratch += aom_kernel_scratch(&optics->geometry.phase);
    aom_dense factor, a;
    int code = aom_aim_factor_n(&self->aim, algebra, &factor, error);
    if (code == 0)
        code = aom_sweep_to_device(&sweep, algebra, &a, error);
    if (code != 0)
        return code;
    aom_algebra_stage(algebra, STAGE);
    aom_dense piston = aom_dense_create(algebra, a.rows, 1);
    aom_dense_put(algebra, piston, self->footprint->means);
    aom_dense_solve(algebra, factor, piston);
    aom_dense half = aom_dense_product(algebra, a, piston);
    aom_dense whole = aom_dense_product(algebra, aom_dense_t(piston), half);
    *fitted = trace(self, whole);
    aom_dense_solve(algebra, factor, a);
    *fitted += trace(self, a);
    aom_dense_solve(algebra, factor, a);
    *fitted += self->mmse->price * trace(self, a);
    aom_dense *all[] = {&factor, &a, &piston, &half, &whole};
    for (size_t i = 0; i < sizeof all / sizeof *all; i++)
        aom_dense_free(algebra, all[i]);
    return aom_algebra_status(algebra, error);
}

static void gain_of_slope(const void *context, size_t slope, double *term, double *scratch)
{
    const accounts *self = context;
    size_t count = self->mmse->optics.actuators;
    double *b = memset(scratch, 0, count * sizeof *b);
    aom_aim_b(&self->aim, slope, b, scratch + count);
    for (size_t i = 0; i < count; i++)
        *term += weight_of(self, i, slope) * b[i];
}

static void costs_of_actuator(const void *context, size_t actuator, double *terms, double *scratch)
{
    const accounts *self = context;
    size_t count = self->mmse->optics.actuators;
    double *g = memset(scratch, 0, count * sizeof *g);
    aom_aim_g(&self->aim, actuator, g, scratch + count);
    terms[0] = dot(g, self->commands + actuator * count, count);
    terms[1] = dot(g, self->noise + actuator * count, count);
}

/* `fitted` holds the previous target's, which a mirror on the ground leaves the same. */
static int account_for(accounts *self, int target, double variance, double *fitted,
                       aom_budget *budget, aom_error *error)
{
    const aom_optics *optics = &self->mmse->optics;
    const aom_telescope *telescope = &optics->telescope;
    self->aim = (aom_aim){.mmse = self->mmse};
    self->aim.weight[target] = 1;
    self->footprint = &self->mmse->footprint[target];
    int code = target == 0 || telescope->mirror.height != 0 ? find_fitted(self, fitted, error) : 0;
    aom_sweep sweep = sweep_of(self, gain_of_slope, 1, optics->slopes);
    if (code == 0)
        code = aom_sweep_to_host(&sweep, self->terms, error);
    double total = variance - 2 * sum_of(self->terms, optics->slopes, 1);
    sweep = sweep_of(self, costs_of_actuator, 2, optics->actuators);
    if (code == 0)
        code = aom_sweep_to_host(&sweep, self->terms, error);
    total += sum_of(self->terms, optics->actuators, 2);

    double scale = pow(telescope->atmosphere.wavelength / telescope->science.wavelength, 2);
    budget->uncorrected = scale * variance;
    /* Rounding may take a variance of nothing below 0. */
    budget->fitting = scale * fmax(variance - *fitted, 0);
    budget->total = scale * fmax(total, 0);
    budget->estimation = budget->total - budget->fitting;
    budget->noise = scale * sum_of(self->terms + 1, optics->actuators, 2);
    budget->strehl = exp(-budget->total);
    return code;
}

static int account_for_all(accounts *self, aom_budget *budgets, aom_error *error)
{
    const aom_optics *optics = &self->mmse->optics;
    double *piston = aom_kernel_with_piston(&self->kernel, &optics->geometry.phase);
    if (!piston)
        return aom_fail_memory(error);
    double variance = -aom_grid_mean(&optics->geometry.phase, piston), fitted = 0;
    free(piston);
    aom_budget found[AOM_MAX_TARGETS];
    int targets = optics->telescope.science.targets, code = propagate(self, error);
    for (int t = 0; code == 0 && t < targets; t++)
        code = account_for(self, t, variance, &fitted, &found[t], error);
    if (code == 0)
        memcpy(budgets, found, (size_t)targets * sizeof *found);
    return code;
}

int aom_mmse_budget(aom_mmse *mmse, const aom_matrix_view *matrix, aom_budget *budgets,
                    aom_error *error)
{
    const aom_optics *optics = &mmse->optics;
    accounts self = {.mmse = mmse, .matrix = matrix};
    int code = check_matrix(&self, error);
    if (code != 0)
        return code;
    size_t square = optics->actuators * optics->actuators;
    self.commands = calloc(2 * (square + optics->slopes + optics->actuators), sizeof(double));
    if (!self.commands)
        return aom_fail_memory(error);
    self.noise = self.commands + square;
    self.terms = self.noise + square;
    code = aom_algebra_open(mmse->compute, &self.algebra, error);
    if (code == 0)
        code = aom_kernel_open(&self.kernel, &optics->geometry.phase, &optics->telescope.atmosphere,
                               error);
    if (code == 0)
        code = account_for_all(&self, budgets, error);
    aom_kernel_close(&self.kernel);
    aom_algebra_close(self.algebra);
    free(self.commands);
    return code;
}
