/* Lattices' sizes and generating vectors, and which lattice a refinement goes to. */
#include <errno.h>
#include <math.h>
#include <string.h>

#include "recon/lattice/refine.h"
#include "recon/lattice/sizes.h"
#include "support/integrating.h"

static bool is_prime(size_t number)
{
    for (size_t factor = 2; factor * factor <= number; factor++)
        if (number % factor == 0)
            return false;
    return true;
}

static void sizes_are_primes_a_tenth_apart(void **state)
{
    (void)state;
    size_t size = aom_lattice_size(0);
    assert_int_equal(size, 1021);
    assert_int_equal(aom_lattice_size_within(1020), 0);
    for (size_t next; (next = aom_lattice_size(size + 1)) != 0; size = next) {
        assert_true(is_prime(next));
        assert_about((double)next / (double)size, 1.10, 0.02);
        assert_int_equal(aom_lattice_size(next), next);
        assert_int_equal(aom_lattice_size_within(next), next);
        assert_int_equal(aom_lattice_size_within(next - 1), size);
    }
    assert_int_equal(size, (1 << 30) - 35);
    assert_int_equal(aom_lattice_size_within(UINT64_MAX), size);
    assert_int_equal(aom_lattice_size(SIZE_MAX), 0);
    assert_int_equal(aom_lattice_size(4000), 4093);
}

/* The definition, of the first `used` components. */
static double merit_of(size_t n, const uint32_t *vector, int used, int dimensions)
{
    long double sum = 0;
    for (size_t k = 0; k < n; k++) {
        double product = 1;
        for (int j = 0; j < used; j++) {
            double x = (double)(k * vector[j] % n) / (double)n;
            product *= 1 + 2 * M_PI * M_PI * (x * x - x + 1.0 / 6) / dimensions;
        }
        sum += product - 1;
    }
    return (double)(sum / n);
}

static void vectors_reach_the_known_optima(void **state)
{
    (void)state;
    const struct {
        size_t points;
        uint32_t vector[4];
        double merit, slack;
    } known[] = {{1021, {1, 374, 154, 420}, 7.785014e-4, 5e-11},
                 {8191, {1, 2431, 3799, 1570}, 2.932647e-5, 5e-12},
                 {65521, {1, 18303, 27193, 16899}, 9.72330e-7, 5e-13}};
    aom_error error;
    integrator it = integrator_open((aom_compute_options){0});
    for (size_t i = 0; i < COUNT(known); i++) {
        uint32_t vector[4];
        double merit = 0;
        assert_ok(aom_lattice_vector(it.lattice, known[i].points, 4, vector, &merit, &error));
        assert_about(merit, known[i].merit, known[i].slack);
        assert_about(merit_of(known[i].points, vector, 4, 4), known[i].merit, known[i].slack);
        assert_about(merit_of(known[i].points, known[i].vector, 4, 4), merit, 1e-15);
    }
    integrator_close(it);
}

/* Half of 2039 - 1 is a prime, and 1129 is not near a power of two. */
static void each_component_is_the_smallest_of_the_best(void **state)
{
    (void)state;
    const struct {
        size_t points;
        int dimensions;
    } cases[] = {{1021, 1}, {2039, 2}, {1129, 5}};
    aom_error error;
    integrator it = integrator_open((aom_compute_options){0});
    for (size_t i = 0; i < COUNT(cases); i++) {
        size_t n = cases[i].points;
        int dimensions = cases[i].dimensions;
        uint32_t vector[5], tried[5] = {1};
        double merit = 0;
        assert_ok(aom_lattice_vector(it.lattice, n, dimensions, vector, &merit, &error));
        assert_int_equal(vector[0], 1);
        assert_about(merit, merit_of(n, vector, dimensions, dimensions), 1e-15);
        for (int j = 1; j < dimensions; j++) {
            double best = merit_of(n, vector, j + 1, dimensions);
            for (tried[j] = 1; tried[j] < n; tried[j]++) {
                double margin = tried[j] < vector[j] ? 1e-14 : -1e-14;
                assert_true(merit_of(n, tried, j + 1, dimensions) > best + margin);
            }
            tried[j] = vector[j];
        }
    }
    integrator_close(it);
}

static bool spend_report(void *context, const char *stage, aom_progress progress)
{
    (void)stage, (void)progress;
    int *left = context;
    return --*left > 0;
}

static void a_vector_is_made_once_and_can_be_cancelled(void **state)
{
    (void)state;
    enum {
        DIMENSIONS = 20
    };
    aom_error error;
    uint32_t vector[DIMENSIONS], again[DIMENSIONS];
    int left = 3;
    integrator it =
        integrator_open((aom_compute_options){.progress = spend_report, .context = &left});
    assert_int_equal(aom_lattice_vector(it.lattice, 65521, DIMENSIONS, vector, NULL, &error),
                     ECANCELED);
    assert_contains(error.message, "constructing a lattice");
    left = DIMENSIONS + 1;
    assert_ok(aom_lattice_vector(it.lattice, 65521, DIMENSIONS, vector, NULL, &error));
    assert_int_equal(left, 1);
    assert_ok(aom_lattice_vector(it.lattice, 65000, DIMENSIONS, again, NULL, &error));
    assert_int_equal(left, 1);
    assert_memory_equal(vector, again, sizeof vector);
    integrator_close(it);
}

static void impossible_vectors_are_refused(void **state)
{
    (void)state;
    aom_error error;
    uint32_t vector[2];
    integrator it = integrator_open((aom_compute_options){.memory = 64 << 20});
    assert_int_equal(aom_lattice_vector(it.lattice, 1021, 0, vector, NULL, &error), EINVAL);
    assert_contains(error.message, "dimensions must be from 1 to 100");
    assert_int_equal(aom_lattice_vector(it.lattice, 1 << 30, 2, vector, NULL, &error), EINVAL);
    assert_contains(error.message, "at most 1073741789");
    assert_int_equal(aom_lattice_vector(it.lattice, 1 << 29, 2, vector, NULL, &error), ENOMEM);
    assert_contains(error.message, "64 MiB are available");
    integrator_close(it);
}

static void refinement_takes_the_cheaper_step_that_fits(void **state)
{
    (void)state;
    const size_t n = 8191, largest = aom_lattice_size_within(UINT64_MAX);
    const uint64_t ample = UINT64_C(1) << 50;
    const struct {
        size_t points;
        double ratio;
        uint64_t left;
        aom_refinement step;
    } cases[] = {
        {n, 1.25, ample, {n, 19}},                    /* 32 * 1.25^2 + 1 - 32 */
        {n, 4, ample, {aom_lattice_size(46336), 32}}, /* n * 4^1.25 */
        {n, 1e9, ample, {aom_lattice_size(346438), 32}},
        {n, 4, 32 * 16381 + 31, {16381, 32}},
        {n, 4, 32 * n + 31, {n, 32}},
        {n, 4, 3 * n, {n, 3}},
        {n, 4, n - 1, {n, 0}},
        {largest, 2, ample, {largest, 97}},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        aom_integral integral = {.value = -2,
                                 .error = cases[i].ratio,
                                 .points = cases[i].points,
                                 .shifts = 32,
                                 .evaluations = 32 * cases[i].points};
        aom_lattice_options options = {.shifts = 32,
                                       .absolute = 0.25,
                                       .relative = 0.5,
                                       .budget = integral.evaluations + cases[i].left};
        aom_refinement step = aom_refine(&options, &integral);
        assert_int_equal(step.points, cases[i].step.points);
        assert_int_equal(step.shifts, cases[i].step.shifts);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sizes_are_primes_a_tenth_apart),
        cmocka_unit_test(vectors_reach_the_known_optima),
        cmocka_unit_test(each_component_is_the_smallest_of_the_best),
        cmocka_unit_test(a_vector_is_made_once_and_can_be_cancelled),
        cmocka_unit_test(impossible_vectors_are_refused),
        cmocka_unit_test(refinement_takes_the_cheaper_step_that_fits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
