/* The gain solver against published values, and against its method as plain loops in double. */
#include <math.h>

#include "support/calibrating.h"
#include "support/computing.h"
#include "support/tracked.h"

/* One sample a baseline, whose model is the identity. */
static calibration *point_source(size_t antennas, uint64_t seed)
{
    calibration *self = calibration_create((calibration_shape){.antennas = antennas, .seed = seed});
    for (size_t i = 0; i < self->data.rows * AOM_PRODUCTS; i++)
        self->models[0].values[i] = (aom_complex){i % 4 == AOM_XX || i % 4 == AOM_YY, 0};
    return self;
}

static calibration *triangle(double complex v01, double complex v02, double complex v12)
{
    calibration *self = point_source(3, 1);
    const double complex seen[] = {v01, v02, v12};
    for (size_t i = 0; i < COUNT(seen) * AOM_PRODUCTS; i++)
        self->data.values[i] = parts_of(seen[i / 4] * self->models[0].values[i].re);
    return self;
}

/* Phases are (0.03, 0.12, -0.15), of which a table keeps the differences: their mean is 0. */
static void one_phase_only_iteration_on_three_antennas(void **state)
{
    (void)state;
    calibration *self = triangle(cexp(-0.3 * I), cexp(0.6 * I), cexp(0.9 * I));
    const aom_gain_fit *fit = calibration_solve(
        self, (aom_solve_options){.iterations = 1, .phase_only = true, .zero_mean = true});
    const double truth[] = {0.03, 0.12, -0.15};
    for (size_t i = 0; i < 6; i++) {
        assert_near(calibration_phase(self, i / 2, i % 2), truth[i / 2], 1e-7);
        assert_near(cabs(complex_of(calibration_gain(self, i / 2, i % 2)->value)), 1, 1e-15);
    }
    assert_near(fit->change, 2 * (sin(0.015) + sin(0.06) + sin(0.075)) / 3 / 0.2, 1e-6);
    assert_true(fit->outcome == AOM_FIT_UNFINISHED && fit->iterations == 1);
    calibration_free(self);
}

static void amplitudes_of_three_antennas_after_one_iteration_and_at_the_limit(void **state)
{
    (void)state;
    calibration *self = triangle(2, 3, 6);
    calibration_solve(self, (aom_solve_options){.iterations = 1});
    const double first[] = {1.3, 1.6, 1.7};
    for (size_t i = 0; i < 6; i++)
        assert_near(calibration_gain(self, i / 2, i % 2)->value.re, first[i / 2], 1e-7);

    const aom_gain_fit *fit = calibration_solve(self, (aom_solve_options){0});
    assert_int_equal(fit->outcome, AOM_FIT_CONVERGED);
    assert_near((double)fit->iterations, 284, 1); /* s is then within a float's rounding */
    calibration_solve(self, (aom_solve_options){.iterations = 284});
    for (size_t a = 0; a < 3; a++)
        for (size_t p = 0; p < 2; p++)
            assert_near(cabs(complex_of(calibration_gain(self, a, p)->value) - (double)(a + 1)), 0,
                        3e-4);
    calibration_free(self);
}

static void a_closure_phase_is_shared_among_the_baselines(void **state)
{
    (void)state;
    calibration *self = triangle(cexp(0.3 * I), 1, 1);
    const aom_gain_fit *fit = calibration_solve(self, (aom_solve_options){.phase_only = true});
    const double truth[] = {0, -0.2, -0.1};
    for (size_t i = 0; i < 6; i++)
        assert_near(calibration_phase(self, i / 2, i % 2), truth[i / 2], 2e-5);
    assert_near(fit->power, 6, 1e-6);
    assert_near(fit->misfit, 6 * (2 - 2 * cos(0.1)), 1e-6);
    calibration_free(self);
}

static void check_fifty_antennas(bool own_intervals)
{
    calibration_shape shape = {.antennas = 50,
                               .directions = 3,
                               .times = 50,
                               .channels = 16,
                               .block_channels = 4,
                               .cross = 0.1,
                               .seed = 1};
    if (own_intervals) {
        shape.intervals[1] = 25;
        shape.intervals[2] = 10;
    }
    calibration *self = calibration_create(shape);
    for (int plain = 0; plain < 2; plain++) {
        const aom_gain_fit *fit = calibration_solve(
            self, (aom_solve_options){.step = 0.2, .iterations = 100, .plain = plain});
        double off = calibration_error(self, self->solution.table, self->truth, true);
        print_message("%s: %.2g of 1e-4 after %zu iterations, with s at %.2g\n",
                      plain ? "plain" : "turning", off, fit->iterations, fit->change);
        assert_near(off, 0, 1e-4);
    }
    assert_int_equal(
        calibration_solve(self, (aom_solve_options){.step = 1, .iterations = 100})->outcome,
        AOM_FIT_DIVERGED);
    calibration_free(self);
}

static void fifty_antennas_in_three_directions_meet_the_published_tolerance(void **state)
{
    (void)state;
    check_fifty_antennas(false);
}

static void the_same_with_their_own_intervals(void **state)
{
    (void)state;
    check_fifty_antennas(true);
}

static void draw_phases(calibration *self)
{
    for (size_t a = 0; a < self->shape.antennas; a++)
        self->truth[2 * a] = self->truth[2 * a + 1] = cexp(I * M_PI * calibration_random(self));
    calibration_observe(self);
}

typedef struct trials {
    double iterations, failures; /* the mean of those that converged; and the others' share */
} trials;

static trials try_phases(size_t antennas, double step)
{
    enum {
        TRIALS = 200
    };
    calibration *self = point_source(antennas, 7);
    double iterations = 0, converged = 0;
    for (int i = 0; i < TRIALS; i++) {
        draw_phases(self);
        const aom_gain_fit *fit = calibration_solve(
            self, (aom_solve_options){.step = step, .iterations = 200, .phase_only = true});
        converged += fit->outcome == AOM_FIT_CONVERGED;
        iterations += fit->outcome == AOM_FIT_CONVERGED ? (double)fit->iterations : 0;
    }
    calibration_free(self);
    return (trials){iterations / converged, 1 - converged / TRIALS};
}

static void the_step_sets_how_soon_phases_settle(void **state)
{
    (void)state;
    const double steps[] = {0.2, 0.5, 0.75}, iterations[] = {40, 12, 4};
    for (size_t i = 0; i < COUNT(steps); i++) {
        trials found = try_phases(4, steps[i]);
        assert_near(found.iterations, iterations[i], 1.5);
        assert_true(found.failures == 0);
    }
    assert_true(try_phases(2, 1).failures == 1);
    assert_true(try_phases(3, 1).failures > 0.1);
}

/* Each of many channels is a trial. */
static void zero_mean_phases_have_the_variance_of_least_squares(void **state)
{
    (void)state;
    enum {
        TRIALS = 1500
    };
    const double sigma = 0.05;
    for (size_t n = 3; n <= 6; n += 3) {
        calibration *self = calibration_create(
            (calibration_shape){.antennas = n, .channels = TRIALS, .block_channels = 1, .seed = n});
        for (size_t i = 0; i < self->data.rows * TRIALS * AOM_PRODUCTS; i++)
            self->data.values[i] = (aom_complex){0, 0};
        calibration_add_noise(self, sigma);
        for (size_t i = 0; i < self->data.rows * TRIALS * AOM_PRODUCTS; i++) {
            double parallel = i % 4 == AOM_XX || i % 4 == AOM_YY;
            self->models[0].values[i] = (aom_complex){parallel, 0};
            self->data.values[i] = parts_of(parallel * cexp(I * self->data.values[i].re));
        }
        calibration_solve(self,
                          (aom_solve_options){.step = 0.5, .phase_only = true, .zero_mean = true});
        size_t count = 0;
        const aom_gain *gains = aom_gain_table_gains(self->solution.table, &count);
        double variance = 0;
        for (size_t i = 0; i < count; i++)
            variance += pow(carg(complex_of(gains[i].value)), 2) / (double)count;
        assert_near(variance / (sigma * sigma * (double)(n - 1) / (double)(n * n)), 1, 0.06);
        calibration_free(self);
    }
}

/* With noise, so that weights and flags decide the answer. Sizes lie on both sides of a vector's,
 * and there are fewer samples than directions in some cells. */
static void every_iteration_is_that_of_plain_loops(void **state)
{
    (void)state;
    static const calibration_shape shapes[] = {
        {.antennas = 3, .times = 4, .channels = 3},
        {.antennas = 8, .times = 3, .channels = 5, .block_channels = 2, .directions = 2},
        {.antennas = 9, .times = 7, .channels = 2, .directions = 3, .intervals = {0, 3, 2}},
        {.antennas = 17, .times = 2, .channels = 2, .directions = 4, .intervals = {1, 2, 1, 2}},
        {.antennas = 70, .times = 1, .channels = 2, .directions = 2},
        {.antennas = 137, .times = 1, .channels = 2},
    };
    for (size_t i = 0; i < 4 * COUNT(shapes); i++) {
        calibration_shape shape = shapes[i / 4];
        shape.cross = 0.3;
        shape.seed = i + 1;
        calibration *self = calibration_create(shape);
        calibration_add_noise(self, 0.3);
        for (size_t k = 0; k < self->data.rows * self->data.channels * AOM_PRODUCTS; k++)
            self->data.weights[k] = (float)(1.7 + 2 * calibration_random(self));
        self->data.values[5].re = NAN;
        self->data.weights[6] = INFINITY;
        self->models[0].values[16].im = INFINITY;
        self->models[self->shape.directions - 1].weights[23] = 0;
        aom_solve_options options = {.step = 0.2,
                                     .tolerance = 1e-30,
                                     .iterations = i % 2 ? 12 : 1,
                                     .phase_only = i / 2 % 2,
                                     .plain = true};
        double change = 0;
        double complex *expected = calibration_iterate(self, &options, &change);
        const aom_gain_fit *fit = calibration_solve(self, options);
        assert_near(calibration_error(self, self->solution.table, expected, false), 0, 2e-5);
        if (self->blocks == 1)
            assert_near(fit->change / change, 1, 1e-4);
        free(expected);
        calibration_free(self);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_phase_only_iteration_on_three_antennas),
        cmocka_unit_test(amplitudes_of_three_antennas_after_one_iteration_and_at_the_limit),
        cmocka_unit_test(a_closure_phase_is_shared_among_the_baselines),
        cmocka_unit_test(fifty_antennas_in_three_directions_meet_the_published_tolerance),
        cmocka_unit_test(the_same_with_their_own_intervals),
        cmocka_unit_test(the_step_sets_how_soon_phases_settle),
        cmocka_unit_test(zero_mean_phases_have_the_variance_of_least_squares),
        cmocka_unit_test(every_iteration_is_that_of_plain_loops),
    };
    return computing_run_on_each(tests);
}
