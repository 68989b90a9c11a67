#include "recon/optics/integrator.h"

#include <stdlib.h>

#define FINEST_TOLERANCE 1e-14
#define COARSEST_TOLERANCE 0.01

#define BLOCK(name, function, dimensions)                                                          \
    static void function##_block(const void *data, size_t member, const double *const *x,          \
                                 size_t count, double *values)                                     \
    {                                                                                              \
        aom_integral_job job = *aom_job_in(data, member);                                          \
        for (size_t i = 0; i < count; i++) {                                                       \
            double u[dimensions];                                                                  \
            for (int j = 0; j < (dimensions); j++)                                                 \
                u[j] = x[j][i];                                                                    \
            values[i] = job.scale * function(data, &job, u);                                       \
        }                                                                                          \
    }
AOM_EACH_FORM(BLOCK)

#define INTEGRAND(name, function, count) {.dimensions = (count), .block = function##_block},
static const aom_integrand integrands[AOM_FORMS] = {AOM_EACH_FORM(INTEGRAND)};

/* The areas' integrand has a pole inside the cube, and a transform's weight only adds to that. */
static const aom_lattice_options methods[AOM_FORMS] = {
    [AOM_FORM_PARALLEL] = {AOM_TRANSFORM_KOROBOV, 3, 4093, 8, .budget = 1 << 25},
    [AOM_FORM_CROSSED] = {AOM_TRANSFORM_KOROBOV, 3, 4093, 8, .budget = 1 << 25},
    [AOM_FORM_PARALLEL_AREAS] = {AOM_TRANSFORM_NONE, 0, 4093, 16, .budget = 1 << 25},
    [AOM_FORM_CROSSED_AREAS] = {AOM_TRANSFORM_NONE, 0, 4093, 16, .budget = 1 << 25},
    [AOM_FORM_PHASE] = {AOM_TRANSFORM_KOROBOV, 3, 1021, 8, .budget = 1 << 23},
    [AOM_FORM_CELLS] = {AOM_TRANSFORM_KOROBOV, 3, 1021, 4, .budget = 1 << 23},
    [AOM_FORM_MODES] = {AOM_TRANSFORM_KOROBOV, 2, 8191, 16, .budget = 1 << 27},
};

int aom_tolerance_settle(double *tolerance, double usual, aom_error *error)
{
    if (*tolerance == 0)
        *tolerance = usual;
    if (*tolerance >= FINEST_TOLERANCE && *tolerance <= COARSEST_TOLERANCE)
        return 0;
    return aom_fail(error, EINVAL, "tolerance must be from %g to %g, not %g", FINEST_TOLERANCE,
                    COARSEST_TOLERANCE, *tolerance);
}

static double side_of(const aom_grid *grid)
{
    return (double)grid->across * grid->pitch;
}

/* More than any distance between two rays. */
static double reach_of(const aom_optics *optics)
{
    const aom_telescope *telescope = &optics->telescope;
    double side = side_of(&optics->geometry.phase), angle = 0, height = 0;
    for (int i = 0; i < telescope->sensors; i++) {
        side = fmax(side, side_of(&optics->geometry.sensor[i]));
        angle = fmax(angle, hypot(telescope->sensor[i].star.x, telescope->sensor[i].star.y));
    }
    for (int i = 0; i < telescope->science.targets; i++) {
        aom_direction direction = telescope->science.target[i].direction;
        angle = fmax(angle, hypot(direction.x, direction.y));
    }
    for (int i = 0; i < telescope->atmosphere.layers; i++)
        height = fmax(height, fabs(telescope->atmosphere.layer[i].height));
    return 2 * (side + height * angle * AOM_ARCSECOND);
}

int aom_integrator_open(aom_integrator *integrator, aom_compute *compute, const aom_optics *optics,
                        double tolerance, uint64_t seed, aom_error *error)
{
    const aom_atmosphere *air = &optics->telescope.atmosphere;
    *integrator = (aom_integrator){compute, air, tolerance, seed,
                                   .tables = calloc(1, sizeof(aom_form_tables))};
    if (!integrator->tables)
        return aom_fail_memory(error);
    aom_structure_tabulate(&integrator->tables->structure, air->r0, air->outer_scale,
                           reach_of(optics));
    aom_radial_tabulate(&integrator->tables->radial, optics->telescope.pupil.obstruction);
    return aom_lattice_create(compute, &integrator->lattice, error);
}

void aom_integrator_close(aom_integrator *integrator)
{
    aom_lattice_destroy(integrator->lattice);
    free(integrator->tables);
}

static int prepare(aom_integrator *self, aom_form form, const aom_integral_job *jobs, size_t count,
                   aom_integrand *integrand, aom_error *error)
{
    *integrand = integrands[form];
    integrand->data_size = sizeof *self->tables + count * sizeof *jobs;
    aom_form_tables *tables = realloc(self->tables, integrand->data_size);
    if (!tables)
        return aom_fail_memory(error);
    integrand->data = self->tables = tables;
    memcpy(tables + 1, jobs, count * sizeof *jobs);
    if (aom_compute_gpus(self->compute) == 0)
        return 0;
    const void *launchers = NULL;
    int code = aom_compute_symbol(self->compute, AOM_FORMS_SYMBOL, &launchers, error);
    if (code == 0)
        integrand->launch = ((aom_form_launcher *const *)launchers)[form];
    return code;
}

int aom_integrator_run(aom_integrator *integrator, aom_form form, const aom_integral_job *jobs,
                       size_t count, aom_integral *results, aom_error *error)
{
    aom_lattice_options options = methods[form];
    options.absolute = integrator->tolerance;
    options.seed = integrator->seed;
    aom_integrand integrand;
    int code = prepare(integrator, form, jobs, count, &integrand, error);
    if (code != 0)
        return code;
    code = aom_lattice_integrate(integrator->lattice, &integrand, count, &options, results, error);
    if (code == ERANGE)
        return aom_fail_within(error, code, "the tolerance of %g is out of reach; raise it",
                               integrator->tolerance);
    for (size_t i = 0; code == 0 && i < count; i++) {
        results[i].value /= jobs[i].scale;
        results[i].error /= jobs[i].scale;
        integrator->effort.integrals++;
        integrator->effort.evaluations += results[i].evaluations;
    }
    return code;
}
