/* Integrals against closed forms: their errors, their refinement and the ways in which they end. */
#include <errno.h>
#include <math.h>

#include "recon/lattice/pass.h"
#include "support/integrating.h"

static aom_integrand corners(const double *sizes, size_t count)
{
    aom_integrand corner = integrand_named(INTEGRAND_CORNER);
    corner.data = sizes;
    corner.data_size = count * sizeof *sizes;
    return corner;
}

static double corner_integral(double c)
{
    return c * c * (1 - log(c));
}

static void a_product_is_integrated_under_every_transform(void **state)
{
    const double limits[] = {[AOM_TRANSFORM_NONE] = 1e-4,
                             [AOM_TRANSFORM_KOROBOV] = 1e-10,
                             [AOM_TRANSFORM_SIDI] = 1e-10,
                             [AOM_TRANSFORM_BAKER] = 1e-7};
    integrator it = integrator_open((aom_compute_options){.devices = *state});
    for (aom_transform transform = 0; transform < COUNT(limits); transform++) {
        aom_integral integral = integrator_run(it, integrand_named(INTEGRAND_PRODUCT),
                                               (aom_lattice_options){.transform = transform});
        assert_true(integral.error > 0 && integral.error < limits[transform]);
        assert_about(integral.value, 0.125, fmin(4 * integral.error, limits[transform]));
        assert_int_equal(integral.points, 8191);
        assert_int_equal(integral.shifts, 32);
        assert_int_equal(integral.evaluations, 8191 * 32);
        assert_int_equal(integral.iterations, 1);
    }
    integrator_close(it);
}

/* Relative errors with 16 shifts. Their estimates scatter, and depend on the generating vector. */
static void turbulence_converges_as_it_is_known_to(void **state)
{
    const struct {
        integrand_name name;
        aom_transform transform;
        int order;
        size_t points;
        double error;
    } cases[] = {
        {INTEGRAND_SLOPE, AOM_TRANSFORM_NONE, 0, 4093, 1e-4},
        {INTEGRAND_SLOPE, AOM_TRANSFORM_NONE, 0, 65521, 2e-5},
        {INTEGRAND_SLOPE, AOM_TRANSFORM_KOROBOV, 3, 65521, 1e-4},
        {INTEGRAND_EDGES, AOM_TRANSFORM_KOROBOV, 3, 65521, 2e-13},
        {INTEGRAND_TILT, AOM_TRANSFORM_KOROBOV, 2, 8191, 1e-4},
        {INTEGRAND_TILT, AOM_TRANSFORM_KOROBOV, 2, 65521, 9e-7},
    };
    integrator it = integrator_open((aom_compute_options){.devices = *state});
    for (size_t i = 0; i < COUNT(cases); i++) {
        aom_lattice_options options = {.transform = cases[i].transform,
                                       .order = cases[i].order,
                                       .points = cases[i].points,
                                       .shifts = 16};
        aom_integral integral = integrator_run(it, integrand_named(cases[i].name), options);
        bool tilt = cases[i].name == INTEGRAND_TILT;
        double truth = tilt ? INTEGRAND_TILT_VARIANCE : INTEGRAND_SLOPE_VARIANCE;
        assert_true(integral.error < 2 * cases[i].error * truth);
        assert_about(integral.value, truth, 2.5 * integral.error + (tilt ? 5e-7 : 5e-8));
    }
    integrator_close(it);
}

static void a_family_is_integrated_in_one_call(void **state)
{
    aom_error error;
    integrator it = integrator_open((aom_compute_options){.devices = *state});
    aom_integrand edges = integrand_named(INTEGRAND_EDGES);
    aom_lattice_options options = {.transform = AOM_TRANSFORM_KOROBOV, .points = 1021, .shifts = 4};
    aom_integral integrals[INTEGRAND_ROW + 1];
    assert_ok(
        aom_lattice_integrate(it.lattice, &edges, COUNT(integrals), &options, integrals, &error));
    assert_about(integrals[0].value, INTEGRAND_SLOPE_VARIANCE, 1e-6);
    assert_about(integrals[1].value, 4.1947691, 1e-6);
    assert_about(integrals[INTEGRAND_ROW].value, 5.4489566, 1e-6);
    assert_ok(aom_lattice_integrate(it.lattice, &edges, 0, NULL, NULL, &error));
    integrator_close(it);
}

static void members_and_shifts_can_fill_several_passes(void **state)
{
    aom_error error;
    integrator it = integrator_open((aom_compute_options){.devices = *state});
    aom_integrand line = integrand_named(INTEGRAND_LINE);
    aom_lattice_options options = {.points = 1021, .shifts = 64};
    size_t count = AOM_PASS_MAX_PAIRS / 64 + 3;
    aom_integral *integrals = calloc(count, sizeof *integrals);
    assert_non_null(integrals);
    assert_ok(aom_lattice_integrate(it.lattice, &line, count, &options, integrals, &error));
    for (size_t i = 0; i < count; i++)
        assert_about(integrals[i].value / (double)(i + 1), integrals[0].value, 1e-14);
    free(integrals);

    /* One shift's estimate of this integral is uniform within 1 / points. */
    options.shifts = AOM_PASS_MAX_PAIRS + 4096;
    aom_integral integral = integrator_run(it, line, options);
    assert_about(integral.error * 1021 * sqrt(12.0 * options.shifts), 1, 0.004);
    assert_about(integral.value, 0.5, 4 * integral.error);
    integrator_close(it);
}

static void errors_are_one_standard_deviation(void **state)
{
    enum {
        SEEDS = 100
    };
    integrator it = integrator_open((aom_compute_options){.devices = *state});
    double size = 0.3, squares = 0;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        aom_lattice_options options = {.points = 1021, .shifts = 16, .seed = seed};
        aom_integral integral = integrator_run(it, corners(&size, 1), options);
        squares += pow((integral.value - corner_integral(size)) / integral.error, 2);
    }
    assert_about(sqrt(squares / SEEDS), 1.07, 0.25); /* Student's, for 15 degrees of freedom */
    integrator_close(it);
}

static void each_member_is_refined_as_if_it_were_alone(void **state)
{
    aom_error error;
    integrator it = integrator_open((aom_compute_options){.devices = *state});
    double sizes[24];
    aom_integral integrals[COUNT(sizes)];
    for (size_t i = 0; i < COUNT(sizes); i++)
        sizes[i] = (double)(i * 7 % COUNT(sizes) + 1) / 32;
    aom_integrand family = corners(sizes, COUNT(sizes));
    aom_lattice_options options = {.points = 1021, .shifts = 8, .absolute = 1e-4};
    assert_ok(
        aom_lattice_integrate(it.lattice, &family, COUNT(sizes), &options, integrals, &error));
    int at_once = 0, pooled = 0, enlarged = 0;
    for (size_t i = 0; i < COUNT(sizes); i++) {
        assert_true(integrals[i].error <= options.absolute);
        assert_about(integrals[i].value, corner_integral(sizes[i]), 5 * options.absolute);
        aom_integral alone = integrator_run(it, corners(&sizes[i], 1), options);
        assert_memory_equal(&alone, &integrals[i], sizeof alone);
        at_once += alone.iterations == 1;
        pooled += alone.shifts > 8;
        enlarged += alone.points > 1021;
    }
    assert_true(at_once > 0 && pooled > 0 && enlarged > 0);
    integrator_close(it);
}

static void a_missed_goal_and_nan_each_have_a_status(void **state)
{
    aom_error error;
    integrator it = integrator_open((aom_compute_options){.devices = *state});
    const double sizes[] = {2, 0.3, NAN, INFINITY, 1e307};
    aom_integrand family = corners(sizes, COUNT(sizes));
    aom_lattice_options options = {.relative = 1e-9};
    aom_integral integrals[COUNT(sizes)];
    assert_int_equal(aom_lattice_integrate(it.lattice, &family, 2, &options, integrals, &error),
                     ERANGE);
    assert_contains(error.message, "1 of 2 integrals, first number 1: the error is still");
    assert_int_equal(
        aom_lattice_integrate(it.lattice, &family, COUNT(sizes), &options, integrals, &error),
        EDOM);
    assert_contains(error.message, "3 of 5 integrals, first number 2");

    assert_int_equal(integrals[0].status, AOM_INTEGRAL_CONVERGED);
    assert_true(integrals[0].value == 2 && integrals[0].error == 0);
    assert_int_equal(integrals[1].status, AOM_INTEGRAL_MISSED);
    assert_about(integrals[1].value, corner_integral(0.3), 4 * integrals[1].error);
    assert_in_range(integrals[1].evaluations, 1000001 - integrals[1].points, 1000000);
    for (size_t i = 2; i < COUNT(sizes); i++) {
        assert_int_equal(integrals[i].status, AOM_INTEGRAL_NOT_FINITE);
        assert_true(isnan(integrals[i].value) && isnan(integrals[i].error));
        assert_int_equal(integrals[i].iterations, 1);
    }
    integrator_close(it);
}

static double scaled_singularity(const void *data, size_t member, const double *x)
{
    (void)member;
    return *(const double *)data / sqrt(x[0]);
}

static void neither_scale_nor_a_singular_edge_spoils_the_estimate(void **state)
{
    (void)state;
    integrator it = integrator_open((aom_compute_options){0});
    double scale = 1;
    aom_integrand integrand = {.dimensions = 1, .data = &scale, .point = scaled_singularity};
    aom_lattice_options options = {.transform = AOM_TRANSFORM_SIDI, .order = 4, .relative = 1e-6};
    aom_integral plain = integrator_run(it, integrand, options);
    assert_true(plain.error > 0 && plain.error < 1e-9);
    assert_about(plain.value, 2, 4 * plain.error);
    for (int exponent = -800; exponent <= 800; exponent += 1600) {
        scale = ldexp(1, exponent);
        aom_integral scaled = integrator_run(it, integrand, options);
        assert_true(scaled.value == plain.value * scale && scaled.error == plain.error * scale);
    }
    integrator_close(it);
}

static void check_refused(integrator it, aom_integrand integrand, aom_lattice_options options,
                          int code, const char *cause)
{
    aom_error error;
    aom_integral integral = {.status = AOM_INTEGRAL_CONVERGED};
    assert_int_equal(aom_lattice_integrate(it.lattice, &integrand, 1, &options, &integral, &error),
                     code);
    assert_contains(error.message, cause);
    assert_int_equal(integral.status, AOM_INTEGRAL_UNFINISHED);
    assert_int_equal(aom_lattice_sample(it.lattice, &integrand, 0, &options, 0, NULL, NULL, NULL),
                     code);
}

static void bad_requests_are_refused(void **state)
{
    (void)state;
    const struct {
        aom_lattice_options options;
        const char *cause;
    } cases[] = {
        {{.transform = 4}, "no transform"},
        {{.order = 9}, "order must be from 1 to 8"},
        {{.order = -1}, "order"},
        {{.points = SIZE_MAX}, "points must be at most"},
        {{.shifts = 1}, "at least 2 shifts"},
        {{.shifts = -2}, "at least 2 shifts"},
        {{.absolute = NAN}, "absolute goal"},
        {{.absolute = -1}, "absolute goal"},
        {{.relative = NAN}, "relative goal"},
        {{.relative = INFINITY}, "relative goal"},
        {{.budget = 1000}, "32 shifts of 8191 points"},
    };
    integrator it = integrator_open((aom_compute_options){.memory = 1 << 20});
    const aom_lattice_options usual = {0};
    for (size_t i = 0; i < COUNT(cases); i++)
        check_refused(it, integrand_named(INTEGRAND_LINE), cases[i].options, EINVAL,
                      cases[i].cause);
    check_refused(it, (aom_integrand){.dimensions = 101}, usual, EINVAL, "dimensions");
    check_refused(it, (aom_integrand){.dimensions = 1}, usual, ENOTSUP, "`point` or `block`");
    check_refused(it, integrand_named(INTEGRAND_COORDINATE), usual, ENOMEM, "host memory");
    integrator_close(it);
}

static void an_integrand_that_a_gpu_cannot_run_is_refused(void **state)
{
    integrator it = integrator_open((aom_compute_options){.devices = *state});
    const aom_lattice_options usual = {0};
    aom_integrand integrand = integrand_named(INTEGRAND_PRODUCT);
    integrand.dimensions = 2;
    check_refused(it, integrand, usual, EIO, "another number of dimensions");
    integrand.launch = NULL;
    check_refused(it, integrand, usual, ENOTSUP, "`launch`");
    check_refused(it, corners(&(double){1}, 0), usual, EINVAL, "`data_size`");
    integrator_close(it);
}

#define TESTS(devices)                                                                             \
    computing_test(a_product_is_integrated_under_every_transform, devices),                        \
        computing_test(turbulence_converges_as_it_is_known_to, devices),                           \
        computing_test(a_family_is_integrated_in_one_call, devices),                               \
        computing_test(members_and_shifts_can_fill_several_passes, devices),                       \
        computing_test(errors_are_one_standard_deviation, devices),                                \
        computing_test(each_member_is_refined_as_if_it_were_alone, devices),                       \
        computing_test(a_missed_goal_and_nan_each_have_a_status, devices)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TESTS("cpu"),
        cmocka_unit_test(neither_scale_nor_a_singular_edge_spoils_the_estimate),
        cmocka_unit_test(bad_requests_are_refused),
        TESTS("cuda:0"),
        computing_test(an_integrand_that_a_gpu_cannot_run_is_refused, "cuda:0"),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
