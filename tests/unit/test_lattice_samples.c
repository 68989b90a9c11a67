/* Raw samples: the points, the transforms, and the estimates that are made of them. */
#include <math.h>
#include <string.h>

#include "support/integrating.h"

enum {
    POINTS = 4519
}; /* two strips, the second with padding */

static void sample_line(integrator it, aom_lattice_options options, uint64_t shift, double *values,
                        double *x)
{
    aom_error error;
    aom_integrand line = integrand_named(INTEGRAND_LINE);
    options.points = POINTS;
    assert_ok(aom_lattice_sample(it.lattice, &line, 0, &options, shift, values, x, &error));
}

static void samples_lie_on_the_shifted_lattice(void **state)
{
    enum {
        DIMENSIONS = AOM_LATTICE_MAX_DIMENSIONS,
        MEMBER = 77
    };
    aom_error error;
    integrator it = integrator_open((aom_compute_options){.devices = *state});
    aom_integrand integrand = integrand_named(INTEGRAND_COORDINATE);
    aom_lattice_options options = {.points = POINTS};
    uint32_t z[DIMENSIONS];
    double values[POINTS], (*x)[DIMENSIONS] = calloc(POINTS, sizeof *x);
    assert_non_null(x);
    assert_int_equal(aom_lattice_size(POINTS), POINTS);
    assert_ok(aom_lattice_vector(it.lattice, POINTS, DIMENSIONS, z, NULL, &error));
    assert_ok(aom_lattice_sample(it.lattice, &integrand, MEMBER, &options, 5, values, *x, &error));
    double mean_shift = 0;
    for (int j = 0; j < DIMENSIONS; j++) {
        mean_shift += x[0][j] / DIMENSIONS;
        for (size_t i = 0; i < POINTS; i++) {
            double unshifted = (double)(i * z[j] % POINTS) / POINTS;
            assert_about(x[i][j], fmod(unshifted + x[0][j], 1), 1e-15);
        }
    }
    assert_about(mean_shift, 0.5, 0.1);
    for (size_t i = 0; i < POINTS; i++)
        assert_true(values[i] == x[i][MEMBER]);
    free(x);
    integrator_close(it);
}

static long double density(aom_transform transform, int order, long double u)
{
    long double base = transform == AOM_TRANSFORM_SIDI ? sinl(M_PIl * u) : u * (1 - u), power = 1;
    while (order-- > 0)
        power *= base;
    return power;
}

/* By Boole's rule. */
static long double mass(aom_transform transform, int order, long double u)
{
    enum {
        STEPS = 1024
    };
    long double sum = 0;
    for (int i = 1; i <= STEPS; i++) {
        int factor = i == STEPS ? 7 : i % 2 == 1 ? 32 : i % 4 == 2 ? 12 : 14;
        sum += factor * density(transform, order, u * i / STEPS);
    }
    return sum * 2 * u / STEPS / 45;
}

/* Relative errors, since integrands may be singular at 0. */
static void check_smooth(integrator it, aom_transform transform, int order, const double *u)
{
    double values[POINTS], x[POINTS];
    sample_line(it, (aom_lattice_options){.transform = transform, .order = order}, 0, values, x);
    long double whole = mass(transform, order, 1);
    for (size_t i = 0; i < POINTS; i++) {
        assert_true(x[i] > 0 && x[i] < 1);
        double weight = (double)(density(transform, order, u[i]) / whole);
        assert_about(values[i] / x[i] / weight, 1, 1e-12);
        if (i % 256 == 0 || u[i] < 2.0 / POINTS)
            assert_about((double)(x[i] * whole / mass(transform, order, u[i])), 1, 1e-12);
    }
}

static void transforms_match_their_definitions(void **state)
{
    integrator it = integrator_open((aom_compute_options){.devices = *state});
    double values[POINTS], u[POINTS], x[POINTS];
    sample_line(it, (aom_lattice_options){0}, 0, values, u);
    assert_memory_equal(values, u, sizeof u);
    for (int order = 1; order <= AOM_LATTICE_MAX_ORDER; order++) {
        check_smooth(it, AOM_TRANSFORM_KOROBOV, order, u);
        check_smooth(it, AOM_TRANSFORM_SIDI, order, u);
    }

    sample_line(it, (aom_lattice_options){.transform = AOM_TRANSFORM_KOROBOV}, 0, values, x);
    for (size_t i = 0; i < POINTS; i++)
        assert_about(x[i], pow(u[i], 4) * (35 + u[i] * (-84 + u[i] * (70 - 20 * u[i]))), 1e-13);
    sample_line(it, (aom_lattice_options){.transform = AOM_TRANSFORM_SIDI, .order = 2}, 0, values,
                x);
    for (size_t i = 0; i < POINTS; i++)
        assert_about(x[i], u[i] - sin(2 * M_PI * u[i]) / (2 * M_PI), 2e-15);
    sample_line(it, (aom_lattice_options){.transform = AOM_TRANSFORM_BAKER}, 0, values, x);
    for (size_t i = 0; i < POINTS; i++)
        assert_about(values[i], 1 - fabs(2 * u[i] - 1), 1e-15);
    integrator_close(it);
}

static void check_against_samples(integrator it, const aom_integral *integral)
{
    double values[POINTS], means[16] = {0}, mean = 0, squares = 0;
    double shifts = (double)integral->shifts;
    assert_int_equal(integral->points, POINTS);
    assert_in_range(integral->shifts, 2, COUNT(means));
    for (size_t k = 0; k < integral->shifts; k++) {
        sample_line(it, (aom_lattice_options){.seed = 9}, k, values, NULL);
        for (size_t i = 0; i < POINTS; i++)
            means[k] += values[i] / POINTS;
        mean += means[k] / shifts;
    }
    for (size_t k = 0; k < integral->shifts; k++)
        squares += (means[k] - mean) * (means[k] - mean);
    assert_about(integral->value, mean, 1e-13);
    assert_about(integral->error, sqrt(squares / (shifts * (shifts - 1))), 1e-13);
}

static void estimates_are_those_of_the_samples_also_when_pooled(void **state)
{
    integrator it = integrator_open((aom_compute_options){.devices = *state});
    aom_integrand line = integrand_named(INTEGRAND_LINE);
    aom_lattice_options options = {.points = POINTS, .shifts = 8, .absolute = INFINITY, .seed = 9};
    aom_integral first = integrator_run(it, line, options);
    check_against_samples(it, &first);

    options.absolute = first.error / 1.1;
    aom_integral pooled = integrator_run(it, line, options);
    assert_true(pooled.iterations > 1 && pooled.shifts > first.shifts);
    assert_int_equal(pooled.evaluations, pooled.shifts * POINTS);
    check_against_samples(it, &pooled);
    integrator_close(it);
}

/* With one dimension, point i is i / n and a shift. */
static void samples_from_many_packages_find_their_places(void **state)
{
    aom_error error;
    integrator it = integrator_open((aom_compute_options){.devices = *state});
    aom_integrand line = integrand_named(INTEGRAND_LINE);
    aom_lattice_options options = {.points = aom_lattice_size(5000000)};
    size_t n = options.points;
    double *values = calloc(n, sizeof *values);
    assert_non_null(values);
    assert_ok(aom_lattice_sample(it.lattice, &line, 0, &options, 0, values, NULL, &error));
    for (size_t i = 0; i < n; i++) {
        double moved = values[0] + (double)i / (double)n;
        assert_about(values[i], moved < 1 ? moved : moved - 1, 1e-15);
    }
    free(values);
    integrator_close(it);
}

static void samples_need_not_be_finite(void **state)
{
    aom_error error;
    integrator it = integrator_open((aom_compute_options){.devices = *state});
    aom_integrand corner = integrand_named(INTEGRAND_CORNER);
    corner.data = (double[]){NAN};
    corner.data_size = sizeof(double);
    double values[1021];
    aom_lattice_options options = {.points = COUNT(values)};
    assert_ok(aom_lattice_sample(it.lattice, &corner, 0, &options, 0, values, NULL, &error));
    for (size_t i = 0; i < COUNT(values); i++)
        assert_true(isnan(values[i]));
    integrator_close(it);
}

#define TESTS(devices)                                                                             \
    computing_test(samples_lie_on_the_shifted_lattice, devices),                                   \
        computing_test(transforms_match_their_definitions, devices),                               \
        computing_test(estimates_are_those_of_the_samples_also_when_pooled, devices),              \
        computing_test(samples_from_many_packages_find_their_places, devices),                     \
        computing_test(samples_need_not_be_finite, devices)

int main(void)
{
    const struct CMUnitTest tests[] = {TESTS("cpu"), TESTS("cuda:0")};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
