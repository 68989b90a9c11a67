/* What the gain solver says of gains that the data cannot fix. */
#include <math.h>
#include <string.h>

#include "support/calibrating.h"
#include "support/computing.h"

#define USUAL ((aom_solve_options){.tolerance = 1e-6})

/* Flags the baselines between antennas of different letters, and all of those marked '-'. */
static void divide(calibration *self, const char *letters)
{
    for (size_t row = 0; row < self->data.rows; row++) {
        const aom_baseline *pair = &self->data.baselines[row];
        if (letters[pair->first] != letters[pair->second] || letters[pair->first] == '-')
            memset(self->data.weights + row * calibration_row_samples(self), 0,
                   calibration_row_samples(self) * sizeof(float));
    }
}

/* The largest sample that the gains leave of the data, which are lost. */
static double subtract_all(calibration *self)
{
    aom_error error;
    for (size_t d = 0; d < self->shape.directions; d++)
        assert_ok(aom_gain_table_subtract(self->solution.table, d, &self->observation,
                                          &self->models[d], &self->data, &error));
    double worst = 0;
    size_t good = 0;
    for (size_t i = 0; i < self->data.rows * calibration_row_samples(self); i++) {
        good += self->data.weights[i] > 0;
        if (self->data.weights[i] > 0)
            worst = fmax(worst, cabs(complex_of(self->data.values[i])));
    }
    return good > 0 ? worst : INFINITY;
}

static void antennas_without_data_are_dead_and_spoil_no_other(void **state)
{
    (void)state;
    calibration *self = calibration_create(
        (calibration_shape){.antennas = 10, .channels = 8, .directions = 2, .seed = 1});
    for (size_t d = 0; d < 2; d++)
        self->truth[calibration_index(self, d, 0, 0, 7, 1)] = 0;
    calibration_observe(self);
    divide(self, "aaa-aaaaaa");
    for (size_t d = 0; d < 2; d++) {
        self->truth[calibration_index(self, d, 0, 0, 7, 1)] = NAN;
        for (size_t p = 0; p < 2; p++)
            self->truth[calibration_index(self, d, 0, 0, 3, p)] = NAN;
    }
    aom_solve_options options = {.tolerance = 1e-6, .reference = 4};
    assert_int_equal(calibration_solve(self, options)->outcome, AOM_FIT_CONVERGED);
    assert_true(calibration_miss(self) < 1e-4);
    const aom_gain *dead = calibration_gain(self, 3, 0);
    assert_true(isnan(dead->value.re) && dead->weight == 0 && !dead->converged && dead->group == 0);
    assert_true(calibration_gain(self, 5, 0)->reference == 1 && calibration_phase(self, 0, 0) == 0);

    divide(self, "----------");
    assert_int_equal(calibration_solve(self, USUAL)->outcome, AOM_FIT_EMPTY);
    assert_int_equal(calibration_gain(self, 0, 0)->state, AOM_GAIN_DEAD);
    calibration_free(self);
}

static void an_antenna_that_gives_only_noise_is_faint_and_no_reference(void **state)
{
    (void)state;
    calibration *self =
        calibration_create((calibration_shape){.antennas = 8, .channels = 16, .seed = 2});
    self->truth[0] = self->truth[1] = 0;
    calibration_observe(self);
    calibration_add_noise(self, 0.1);
    assert_int_equal(calibration_solve(self, (aom_solve_options){0})->outcome, AOM_FIT_CONVERGED);
    for (size_t i = 0; i < 16; i++) {
        const aom_gain *gain = calibration_gain(self, i / 2, i % 2);
        assert_int_equal(gain->state, i < 2 ? AOM_GAIN_FAINT : AOM_GAIN_SOLVED);
        assert_int_equal(gain->reference, 2);
    }
    calibration_free(self);
}

static void phases_do_not_depend_on_the_flux_of_the_model(void **state)
{
    (void)state;
    const double factors[] = {1, 0.02, 1e-4, 1e-10, 1e6};
    double weight = 0;
    for (size_t i = 0; i < COUNT(factors); i++) {
        calibration *self = calibration_create(
            (calibration_shape){.antennas = 8, .channels = 4, .cross = 0.01, .seed = 9});
        for (size_t k = 0; k < self->gain_count; k++)
            self->truth[k] *= (k % 2 ? I : 1) / cabs(self->truth[k]);
        calibration_observe(self);
        double power = 0;
        for (size_t k = 0; k < self->data.rows * calibration_row_samples(self); k++) {
            power += pow(cabs(complex_of(self->data.values[k])), 2);
            self->data.values[k] = parts_of(factors[i] * complex_of(self->data.values[k]));
        }
        const aom_gain_fit *fit = calibration_solve(self, (aom_solve_options){.phase_only = true});
        assert_true(fit->outcome == AOM_FIT_CONVERGED && fit->tied &&
                    calibration_miss(self) < 1e-4);
        double misfit = pow(1 - factors[i], 2);
        assert_true(fabs(fit->misfit / power - misfit) < 1e-5 * (1 + misfit));
        for (size_t k = 0; k < self->gain_count; k++)
            assert_int_equal(calibration_gain(self, k / 2, k % 2)->state, AOM_GAIN_SOLVED);
        weight = i == 0 ? calibration_gain(self, 3, 0)->weight : weight;
        assert_true(fabs(calibration_gain(self, 3, 0)->weight / weight - 1) < 1e-5);
        calibration_free(self);
    }
}

static void each_disconnected_group_has_a_number_and_a_reference(void **state)
{
    (void)state;
    calibration *self =
        calibration_create((calibration_shape){.antennas = 9, .channels = 4, .seed = 3});
    divide(self, "bacbaabca");
    calibration_solve(self, (aom_solve_options){.tolerance = 1e-6, .reference = 5});
    const size_t groups[] = {2, 1, 3, 2, 1, 1, 2, 3, 1}, references[] = {0, 5, 1, 3};
    for (size_t i = 0; i < 18; i++) {
        const aom_gain *gain = calibration_gain(self, i / 2, i % 2);
        size_t reference = references[groups[i / 2]];
        double complex zero = self->truth[2 * (reference - 1) + i % 2];
        assert_true(gain->group == groups[i / 2] && gain->reference == reference);
        assert_int_equal(gain->state, gain->group == 3 ? AOM_GAIN_AMBIGUOUS : AOM_GAIN_SOLVED);
        if (gain->group != 3)
            assert_true(cabs(complex_of(gain->value) - self->truth[i] * cabs(zero) / zero) < 1e-4);
    }
    /* A lone pair shares the one product that it measures. */
    for (size_t a = 2; a < 9; a += 5)
        assert_true(fabs(cabs(complex_of(calibration_gain(self, a, 0)->value)) -
                         sqrt(cabs(self->truth[4] * self->truth[14]))) < 1e-4);
    assert_true(subtract_all(self) < 1e-4);
    calibration_free(self);
}

static void proportional_models_are_mixed_and_their_sum_is_right(void **state)
{
    (void)state;
    calibration *self = calibration_create(
        (calibration_shape){.antennas = 8, .channels = 8, .directions = 3, .seed = 4});
    for (size_t i = 0; i < self->data.rows * calibration_row_samples(self); i++)
        self->models[2].values[i] = parts_of(0.5 * complex_of(self->models[1].values[i]));
    memcpy(self->truth + 32, self->truth + 16, 16 * sizeof *self->truth);
    calibration_observe(self);
    assert_true(calibration_solve(self, USUAL)->likeness == 1);
    for (size_t d = 0; d < 3; d++) {
        const aom_gain *gain = calibration_found(self, self->solution.table, d, 0, 0, 4);
        assert_int_equal(gain->state, d ? AOM_GAIN_MIXED : AOM_GAIN_SOLVED);
        assert_true((gain->weight == 0) == (d > 0));
    }
    assert_true(subtract_all(self) < 1e-2); /* of about 10; such a fit settles slowly */
    calibration_free(self);

    /* Six baselines cannot fix twelve gains. */
    self = calibration_create((calibration_shape){.antennas = 4, .directions = 3, .seed = 5});
    calibration_solve(self, USUAL);
    assert_int_equal(calibration_gain(self, 0, 0)->state, AOM_GAIN_MIXED);
    calibration_free(self);
}

static void models_that_are_nearly_alike_do_not_converge_to_wrong_gains(void **state)
{
    (void)state;
    calibration *self = calibration_create(
        (calibration_shape){.antennas = 8, .channels = 8, .directions = 2, .seed = 10});
    for (size_t i = 0; i < self->data.rows * calibration_row_samples(self); i++)
        self->models[1].values[i] = parts_of(complex_of(self->models[0].values[i]) +
                                             0.015 * complex_of(self->models[1].values[i]));
    for (size_t k = 0; k < self->gain_count; k++)
        self->truth[k] = k < 16 ? 1 + 0.05 * calibration_random(self) : 2 - self->truth[k - 16];
    calibration_observe(self);
    const aom_gain_fit *fit = calibration_solve(self, (aom_solve_options){0});
    assert_true(fit->likeness > 0.999 && fit->likeness < 0.9999 && calibration_miss(self) > 0.02);
    assert_true(fit->outcome == AOM_FIT_UNFINISHED && fit->change > AOM_SOLVE_TOLERANCE);
    calibration_free(self);
}

/* Leaves the first antenna only its baselines to so many others, in each time. */
static void starve(calibration *self, const char *partners)
{
    size_t pairs = self->data.rows / strlen(partners);
    for (size_t row = 0; row < self->data.rows; row++) {
        const aom_baseline *pair = &self->data.baselines[row];
        if (pair->first == 0 && (int)pair->second > partners[row / pairs] - '0')
            memset(self->data.weights + row * calibration_row_samples(self), 0,
                   calibration_row_samples(self) * sizeof(float));
    }
}

static void an_antenna_with_fewer_samples_than_gains_is_mixed_and_no_reference(void **state)
{
    (void)state;
    const struct {
        size_t intervals[2];
        bool phase_only;
        const char *partners, *states[2]; /* by time: solved, mixed or dead */
    } cases[] = {
        {{1, 1}, false, "190299", {"msdsss", "msdsss"}},
        {{1, 1}, true, "190299", {"msdsss", "msdsss"}},
        {{1, 6}, false, "190111", {"ssdsss", "ssssss"}},
        {{1, 6}, false, "110111", {"mmdmmm", "mmmmmm"}},
        {{2, 3}, false, "001099", {"ddmmss", "mmmsss"}},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        calibration *self = calibration_create(
            (calibration_shape){.antennas = 20,
                                .times = 6,
                                .directions = 2,
                                .seed = 8,
                                .intervals = {cases[i].intervals[0], cases[i].intervals[1]}});
        for (size_t k = 0; cases[i].phase_only && k < self->gain_count; k++)
            self->truth[k] /= cabs(self->truth[k]);
        calibration_observe(self);
        starve(self, cases[i].partners);
        calibration_solve(self, (aom_solve_options){.tolerance = 1e-6,
                                                    .reference = 1,
                                                    .phase_only = cases[i].phase_only});
        for (size_t k = 0; k < 12; k++) {
            char due = cases[i].states[k / 6][k % 6];
            const aom_gain *gains =
                calibration_found(self, self->solution.table, k / 6, k % 6, 0, 0);
            for (size_t p = 0; p < 2; p++) {
                assert_int_equal(gains[p].state, due == 's'   ? AOM_GAIN_SOLVED
                                                 : due == 'm' ? AOM_GAIN_MIXED
                                                              : AOM_GAIN_DEAD);
                assert_true((gains[p].weight > 0) == (due == 's'));
                const aom_gain *other = &gains[2 + p];
                assert_true(other->state == AOM_GAIN_SOLVED &&
                            other->reference == 1 + (due != 's'));
                double complex truth = self->truth[calibration_index(self, k / 6, k % 6, 0, 1, p)];
                assert_true(fabs(cabs(complex_of(other->value)) - cabs(truth)) < 1e-3);
            }
        }
        calibration_free(self);
    }
}

static void running_out_and_diverging_are_told_apart(void **state)
{
    (void)state;
    calibration *self = calibration_create(
        (calibration_shape){.antennas = 12, .channels = 8, .directions = 3, .seed = 6});
    const aom_gain_fit *fit = calibration_solve(self, (aom_solve_options){.iterations = 5});
    const aom_gain *gain = calibration_gain(self, 1, 0);
    assert_true(fit->outcome == AOM_FIT_UNFINISHED && fit->change > 1e-2);
    assert_true(!gain->converged && gain->iterations == 5 && gain->weight > 0);

    fit = calibration_solve(self, (aom_solve_options){.step = 1});
    gain = calibration_gain(self, 1, 0);
    assert_true(fit->outcome == AOM_FIT_DIVERGED && gain->state == AOM_GAIN_DIVERGED);
    assert_true(!gain->converged && gain->weight == 0 && isnan(gain->value.re));
    calibration_free(self);
}

static void cross_hands_fix_y_against_x_unless_noise_hides_them(void **state)
{
    (void)state;
    for (int i = 0; i < 4; i++) {
        const double crosses[] = {0.3, 1e-3, 0, 1e-3};
        calibration *self = calibration_create(
            (calibration_shape){.antennas = 8, .channels = 8, .cross = crosses[i], .seed = 7});
        for (size_t a = 0; a < 8; a++)
            self->truth[2 * a + 1] *= cexp(2.5 * I);
        calibration_observe(self);
        calibration_add_noise(self, i == 3 ? 0.1 : 0);
        const aom_gain_fit *fit = calibration_solve(self, (aom_solve_options){.reference = 3});
        assert_true(fit->outcome == AOM_FIT_CONVERGED && fit->iterations < 150);
        assert_true(fit->tied == (i < 2) && calibration_phase(self, 2, 0) == 0);
        assert_true(fabs(calibration_phase(self, 2, 1) -
                         (i < 2 ? carg(self->truth[5] / self->truth[4]) : 0)) < 1e-4);
        calibration_free(self);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(antennas_without_data_are_dead_and_spoil_no_other),
        cmocka_unit_test(an_antenna_that_gives_only_noise_is_faint_and_no_reference),
        cmocka_unit_test(phases_do_not_depend_on_the_flux_of_the_model),
        cmocka_unit_test(each_disconnected_group_has_a_number_and_a_reference),
        cmocka_unit_test(proportional_models_are_mixed_and_their_sum_is_right),
        cmocka_unit_test(models_that_are_nearly_alike_do_not_converge_to_wrong_gains),
        cmocka_unit_test(an_antenna_with_fewer_samples_than_gains_is_mixed_and_no_reference),
        cmocka_unit_test(running_out_and_diverging_are_told_apart),
        cmocka_unit_test(cross_hands_fix_y_against_x_unless_noise_hides_them),
    };
    return computing_run_on_each(tests);
}
