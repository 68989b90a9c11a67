/* The lattice integrator on several ranks. Each test runs on all of them at once. */
#include <errno.h>
#include <math.h>
#include <stdatomic.h>

#include "base/clock.h"
#include "support/integrating.h"
#include "support/ranked.h"

static int integrate(aom_compute_options computing, bool shared, aom_integrand integrand,
                     size_t count, aom_lattice_options options, aom_integral *integrals,
                     aom_error *error)
{
    integrator self = integrator_open(computing);
    aom_compute_attach(self.compute, shared ? ranked_party() : NULL);
    int code = aom_lattice_integrate(self.lattice, &integrand, count, &options, integrals, error);
    integrator_close(self);
    return code;
}

static void test_a_refined_family_has_the_bits_of_one_rank(void **state)
{
    (void)state;
    const double corners[] = {0.9, 0.5, 0.1, 0.02, 0.3};
    aom_integrand family = integrand_named(INTEGRAND_CORNER);
    family.data = corners;
    family.data_size = sizeof corners;
    aom_lattice_options options = {
        .points = 1021, .shifts = 8, .relative = 2e-4, .budget = 1 << 28};
    aom_compute_options computing = {.devices = ranked_devices(), .threads = 1 + ranked_rank()};
    aom_integral together[COUNT(corners)], alone[COUNT(corners)];
    aom_error error;
    assert_ok(integrate(computing, true, family, COUNT(corners), options, together, &error));
    assert_ok(integrate(computing, false, family, COUNT(corners), options, alone, &error));
    for (size_t i = 0; i < COUNT(corners); i++) {
        double truth = corners[i] * corners[i] * (1 - log(corners[i]));
        assert_true(fabs(together[i].value - truth) <= 2e-3 * truth);
        assert_true(together[i].value == alone[i].value && together[i].error == alone[i].error);
        assert_int_equal(together[i].evaluations, alone[i].evaluations);
    }
    assert_true(together[3].iterations > 1);
}

static void test_ranks_may_outnumber_the_strips(void **state)
{
    (void)state;
    aom_lattice_options options = {.points = 1021, .shifts = 2, .absolute = INFINITY};
    aom_integral integral;
    aom_error error;
    assert_ok(integrate((aom_compute_options){.devices = ranked_devices()}, true,
                        integrand_named(INTEGRAND_LINE), 1, options, &integral, &error));
    assert_true(fabs(integral.value - 0.5) < 1e-3);
}

static double count_call(const void *data, size_t member, const double *x)
{
    (void)member;
    atomic_fetch_add((atomic_size_t *)data, 1);
    return x[0];
}

static void test_each_rank_evaluates_its_share(void **state)
{
    (void)state;
    atomic_size_t calls = 0;
    aom_integrand counting = {1, &calls, .point = count_call};
    aom_lattice_options options = {.points = 1021, .shifts = 12, .absolute = INFINITY};
    aom_integral integrals[5];
    aom_error error;
    assert_ok(integrate((aom_compute_options){0}, true, counting, 5, options, integrals, &error));
    size_t shared = atomic_exchange(&calls, 0);
    assert_ok(integrate((aom_compute_options){0}, false, counting, 5, options, integrals, &error));
    assert_int_equal(shared * (size_t)aom_party_count(ranked_party()), atomic_load(&calls));
}

static double nan_on_last(const void *data, size_t member, const double *x)
{
    (void)data;
    return member == 1 && ranked_is_last() ? NAN : x[0];
}

static void test_nan_on_one_rank_reaches_all(void **state)
{
    (void)state;
    aom_integral integrals[2];
    aom_error error;
    assert_int_equal(integrate((aom_compute_options){0}, true,
                               (aom_integrand){1, .point = nan_on_last}, 2,
                               (aom_lattice_options){0}, integrals, &error),
                     EDOM);
    assert_int_equal(integrals[0].status, AOM_INTEGRAL_CONVERGED);
    assert_int_equal(integrals[1].status, AOM_INTEGRAL_NOT_FINITE);
}

static void test_another_seed_on_one_rank_is_refused(void **state)
{
    (void)state;
    aom_integral integral;
    aom_error error;
    assert_last_blamed(integrate((aom_compute_options){0}, true, integrand_named(INTEGRAND_LINE), 1,
                                 (aom_lattice_options){.seed = ranked_is_last()}, &integral,
                                 &error),
                       EPROTO, "differ in the integrals");
    assert_int_equal(integral.status, AOM_INTEGRAL_UNFINISHED);
}

static void dawdle(const void *data, size_t member, const double *const *x, size_t count,
                   double *values)
{
    (void)data, (void)member;
    aom_sleep(10 * AOM_MS);
    for (size_t i = 0; i < count; i++)
        values[i] = x[0][i];
}

/* The others' shares of the first pass alone would outlast the test's deadline. */
static void test_a_cancelled_rank_interrupts_the_others(void **state)
{
    (void)state;
    aom_compute_options cancelling = {
        .threads = 1, .progress = ranked_cancel_last, .context = &(int){4}};
    aom_lattice_options options = {.points = 8191, .shifts = 10000};
    aom_integral integral;
    aom_error error;
    assert_last_blamed(integrate(cancelling, true, (aom_integrand){1, .block = dawdle}, 1, options,
                                 &integral, &error),
                       ECANCELED, "stopped while");
}

static void test_a_waiting_rank_sleeps(void **state)
{
    (void)state;
    aom_error error;
    int64_t used = aom_clock_read(CLOCK_PROCESS_CPUTIME_ID);
    if (ranked_is_last())
        aom_sleep(AOM_SECOND);
    assert_ok(aom_party_compare(ranked_party(), "nothing", NULL, 0, &error));
    assert_true(aom_clock_read(CLOCK_PROCESS_CPUTIME_ID) - used < AOM_SECOND / 2);
}

int main(int argc, char **argv)
{
    (void)argc;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_another_seed_on_one_rank_is_refused),
        cmocka_unit_test(test_a_cancelled_rank_interrupts_the_others),
        cmocka_unit_test(test_nan_on_one_rank_reaches_all),
        cmocka_unit_test(test_a_refined_family_has_the_bits_of_one_rank),
        cmocka_unit_test(test_ranks_may_outnumber_the_strips),
        cmocka_unit_test(test_each_rank_evaluates_its_share),
        cmocka_unit_test(test_a_waiting_rank_sleeps),
    };
    return ranked_main(argv, tests);
}
