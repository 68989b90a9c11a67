#include "recon/cg/check.h"

#include <limits.h>

static int check_options(const aom_cg_options *options, aom_error *error)
{
    if (!(options->tolerance >= 0 && options->tolerance < 1))
        return aom_fail(error, EINVAL, "the tolerance must be between 0 and 1, not %g",
                        options->tolerance);
    if (options->history > AOM_CG_MOST_HISTORY)
        return aom_fail(error, EINVAL, "the history holds at most %d directions, not %zu",
                        AOM_CG_MOST_HISTORY, options->history);
    return 0;
}

static int check_form(const aom_cg_operator *a, bool gpu, bool jacobi, aom_error *error)
{
    switch (a->form) {
    case AOM_CG_DENSE:
        if (!a->values)
            return aom_fail(error, EINVAL, "the dense operator has no values");
        if (a->stride != 0 && (a->stride < a->order || a->stride > INT_MAX))
            return aom_fail(error, EINVAL, "A's stride must be from its order, %zu, to %d, not %zu",
                            a->order, INT_MAX, a->stride);
        return 0;
    case AOM_CG_SPARSE:
        if (!a->values || !a->starts || !a->columns)
            return aom_fail(error, EINVAL, "the sparse operator needs values, starts and columns");
        if (gpu && a->starts[a->order] > INT_MAX)
            return aom_fail(error, EINVAL, "on a GPU, A may have at most %d entries, not %zu",
                            INT_MAX, a->starts[a->order]);
        return 0;
    case AOM_CG_MATRIX_FREE:
        if (!a->apply)
            return aom_fail(error, EINVAL, "the matrix-free operator has no function to apply");
        if (gpu)
            return aom_fail(error, EINVAL, "a matrix-free operator runs on the CPU only");
        if (jacobi && !a->diagonal)
            return aom_fail(error, EINVAL, "Jacobi's preconditioner needs the operator's diagonal");
        return 0;
    }
    return aom_fail(error, EINVAL, "%d is no form of operator", (int)a->form);
}

/* Whether so many points and so many systems ever move by the same distance. */
static bool collides(aom_cg_strides strides, size_t length, size_t systems)
{
    size_t divisor = strides.point;
    for (size_t other = strides.system; other != 0;) {
        size_t rest = divisor % other;
        divisor = other;
        other = rest;
    }
    return strides.system / divisor < length && strides.point / divisor < systems;
}

static int check_component(const aom_cg_component *component, size_t systems, aom_error *error)
{
    if (component->length == 0)
        return 0;
    if (!component->b || !component->x)
        return aom_fail(error, EINVAL, "it needs both b and x");
    aom_cg_strides b = aom_cg_strides_or_default(component->b_strides, component->length);
    aom_cg_strides x = aom_cg_strides_or_default(component->x_strides, component->length);
    if (collides(x, component->length, systems))
        return aom_fail(error, EINVAL, "x's strides, %zu and %zu, put two values in one place",
                        x.point, x.system);
    if (component->x == component->b && (x.point != b.point || x.system != b.system))
        return aom_fail(error, EINVAL, "x is b, so their strides must be the same");
    return 0;
}

static int check_components(const aom_cg_problem *problem, aom_error *error)
{
    if (!problem->components || problem->component_count == 0)
        return aom_fail(error, EINVAL, "the problem has no components");
    double points = 0;
    for (size_t c = 0; c < problem->component_count; c++) {
        int code = check_component(&problem->components[c], problem->systems, error);
        if (code != 0)
            return aom_fail_within(error, code, "component %zu", c);
        points += (double)problem->components[c].length;
    }
    if (points != (double)problem->a.order)
        return aom_fail(error, EINVAL, "the components have %.0f points, and A's order is %zu",
                        points, problem->a.order);
    return 0;
}

int aom_cg_check_shape(const aom_compute *compute, const aom_cg_problem *problem,
                       const aom_cg_options *options, aom_error *error)
{
    if (problem->a.order == 0 || problem->a.order > INT_MAX)
        return aom_fail(error, EINVAL, "A's order must be from 1 to %d, not %zu", INT_MAX,
                        problem->a.order);
    if (problem->systems == 0)
        return aom_fail(error, EINVAL, "the problem has no systems");
    int code = check_options(options, error);
    if (code == 0)
        code = check_components(problem, error);
    return code != 0
               ? code
               : check_form(&problem->a, aom_compute_gpus(compute) > 0, options->jacobi, error);
}

/* In the order of memory. */
static int check_finite(const char *name, const double *values, aom_cg_strides strides,
                        size_t length, size_t systems, aom_error *error)
{
    strides = aom_cg_strides_or_default(strides, length);
    bool by_point = strides.point > strides.system;
    for (size_t outer = 0; outer < (by_point ? length : systems); outer++) {
        for (size_t inner = 0; inner < (by_point ? systems : length); inner++) {
            size_t i = by_point ? outer : inner, s = by_point ? inner : outer;
            double value = values[i * strides.point + s * strides.system];
            if (!isfinite(value))
                return aom_fail(error, EINVAL, "%s is %g at point %zu of system %zu", name, value,
                                i, s);
        }
    }
    return 0;
}

static int check_values(const aom_cg_component *component, size_t systems, bool warm,
                        aom_error *error)
{
    size_t length = component->length;
    for (size_t i = 0; component->weights && i < length; i++)
        if (!(component->weights[i] > 0 && isnormal(component->weights[i])))
            return aom_fail(error, EINVAL, "weight %zu is %g, and must be positive and finite", i,
                            component->weights[i]);
    int code = check_finite("b", component->b, component->b_strides, length, systems, error);
    if (code != 0 || !warm)
        return code;
    return check_finite("the starting x", component->x, component->x_strides, length, systems,
                        error);
}

int aom_cg_check_vectors(const aom_cg_problem *problem, bool warm, aom_error *error)
{
    for (size_t c = 0; c < problem->component_count; c++) {
        int code = check_values(&problem->components[c], problem->systems, warm, error);
        if (code != 0)
            return aom_fail_within(error, code, "component %zu", c);
    }
    return 0;
}
