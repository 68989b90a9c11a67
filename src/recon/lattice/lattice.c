#include "recon/lattice/lattice.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "recon/compute.h"
#include "recon/lattice/sizes.h"

#define DEFAULT_ORDER 3
#define DEFAULT_POINTS 8191
#define DEFAULT_SHIFTS 32
#define DEFAULT_ABSOLUTE 1e-7
#define DEFAULT_RELATIVE 0.01
#define DEFAULT_BUDGET 1000000

int aom_lattice_create(aom_compute *compute, aom_lattice **lattice, aom_error *error)
{
    *lattice = NULL;
    aom_lattice *self = malloc(sizeof *self);
    if (!self)
        return aom_fail_memory(error);
    self->compute = compute;
    self->generators = NULL;
    int code = aom_queue_create(compute, &self->queue, error);
    if (code == 0)
        *lattice = self;
    else
        free(self);
    return code;
}

void aom_lattice_destroy(aom_lattice *lattice)
{
    if (!lattice)
        return;
    aom_queue_destroy(lattice->queue);
    aom_generator_free_list(lattice->generators);
    free(lattice);
}

static int check_lattice(size_t points, int dimensions, aom_error *error)
{
    if (dimensions < 1 || dimensions > AOM_LATTICE_MAX_DIMENSIONS)
        return aom_fail(error, EINVAL, "dimensions must be from 1 to %d, not %d",
                        AOM_LATTICE_MAX_DIMENSIONS, dimensions);
    if (aom_lattice_size(points) == 0)
        return aom_fail(error, EINVAL, "points must be at most %zu, not %zu",
                        aom_lattice_size_within(points), points);
    return 0;
}

static int check_options(const aom_lattice_options *options, aom_error *error)
{
    if ((unsigned)options->transform > AOM_TRANSFORM_BAKER)
        return aom_fail(error, EINVAL, "there is no transform number %d", (int)options->transform);
    if (options->order < 0 || options->order > AOM_LATTICE_MAX_ORDER)
        return aom_fail(error, EINVAL, "a transform's order must be from 1 to %d, not %d",
                        AOM_LATTICE_MAX_ORDER, options->order);
    if (options->shifts < 0 || options->shifts == 1)
        return aom_fail(error, EINVAL, "an error estimate needs at least 2 shifts, not %d",
                        options->shifts);
    if (!(options->absolute >= 0))
        return aom_fail(error, EINVAL, "the absolute goal must be 0 or more, not %g",
                        options->absolute);
    if (!(options->relative >= 0) || isinf(options->relative))
        return aom_fail(error, EINVAL, "the relative goal must be finite and 0 or more, not %g",
                        options->relative);
    return 0;
}

int aom_lattice_settle(const aom_integrand *integrand, const aom_lattice_options *given,
                       aom_lattice_options *options, aom_error *error)
{
    *options = given ? *given : (aom_lattice_options){0};
    int code = check_lattice(options->points, integrand->dimensions, error);
    if (code == 0)
        code = check_options(options, error);
    if (code != 0)
        return code;
    options->order = options->order > 0 ? options->order : DEFAULT_ORDER;
    options->points = aom_lattice_size(options->points > 0 ? options->points : DEFAULT_POINTS);
    options->shifts = options->shifts > 0 ? options->shifts : DEFAULT_SHIFTS;
    if (options->absolute == 0 && options->relative == 0) {
        options->absolute = DEFAULT_ABSOLUTE;
        options->relative = DEFAULT_RELATIVE;
    }
    size_t first = options->points * (size_t)options->shifts;
    if (options->budget == 0)
        options->budget = first > DEFAULT_BUDGET ? first : DEFAULT_BUDGET;
    if (options->budget < first)
        return aom_fail(error, EINVAL,
                        "a budget of %zu evaluations is less than the first lattice takes, with %d "
                        "shifts of %zu points; raise it, or lower those",
                        (size_t)options->budget, options->shifts, options->points);
    return 0;
}

int aom_lattice_plan(aom_lattice *lattice, const aom_integrand *integrand,
                     const aom_lattice_options *options, size_t points, aom_pass *pass,
                     aom_error *error)
{
    const aom_generator *generator = NULL;
    int code = aom_generator_find(&lattice->generators, lattice->compute, points,
                                  integrand->dimensions, &generator, error);
    if (code != 0)
        return code;
    *pass = (aom_pass){.integrand = integrand, .sums = lattice->sums};
    aom_rule_make(&pass->rule, options, points, integrand->dimensions, generator->vector);
    return 0;
}

int aom_lattice_vector(aom_lattice *lattice, size_t points, int dimensions, uint32_t *vector,
                       double *merit, aom_error *error)
{
    const aom_generator *generator = NULL;
    int code = check_lattice(points, dimensions, error);
    if (code == 0)
        code = aom_generator_find(&lattice->generators, lattice->compute, aom_lattice_size(points),
                                  dimensions, &generator, error);
    if (code != 0)
        return code;
    memcpy(vector, generator->vector, (size_t)dimensions * sizeof *vector);
    if (merit)
        *merit = generator->merit;
    return 0;
}

/* The host lays the points out again, and gets the bits that any device got. */
static int export_points(aom_compute *compute, const aom_pass *pass, double *x, aom_error *error)
{
    aom_strip *strip = aom_strip_create(pass);
    int code = strip ? 0 : aom_fail_memory(error);
    for (size_t number = 0; code == 0 && number < pass->rule.strips; number++) {
        aom_strip_export(strip, pass, number, x);
        code = aom_compute_report(compute, "listing points", number + 1, pass->rule.strips, error);
    }
    free(strip);
    return code;
}

int aom_lattice_sample(aom_lattice *lattice, const aom_integrand *integrand, size_t member,
                       const aom_lattice_options *options, uint64_t shift, double *values,
                       double *x, aom_error *error)
{
    aom_lattice_options settled;
    aom_pass pass;
    int code = aom_lattice_settle(integrand, options, &settled, error);
    if (code == 0)
        code = aom_queue_load(lattice->queue, integrand, 0, error);
    if (code == 0)
        code = aom_lattice_plan(lattice, integrand, &settled, settled.points, &pass, error);
    if (code != 0)
        return code;
    pass.first_shift = shift;
    pass.shifts = pass.member_count = 1;
    pass.members = &member;
    pass.samples = values;
    aom_effort effort = {.stage = "sampling", .total = settled.points};
    code = aom_queue_run(lattice->queue, &pass, (aom_portion){0, aom_pass_pairs(&pass)}, &effort,
                         error);
    return code == 0 && x ? export_points(lattice->compute, &pass, x, error) : code;
}
