/* What the gain solver makes of awkward data, and what it says of them. */
#include <errno.h>
#include <math.h>
#include <string.h>

#include "support/calibrating.h"
#include "support/testing.h"

#define USUAL ((aom_solve_options){.tolerance = 1e-6})

static size_t row_samples(const calibration *self)
{
    return self->data.channels * AOM_PRODUCTS;
}

static double error_of(const calibration *self)
{
    return calibration_error(self, self->solution.table, self->truth, false);
}

static double phase(const calibration *self, size_t antenna, size_t polarisation)
{
    return carg(complex_of(calibration_gain(self, antenna, polarisation)->value));
}

/* Flags the baselines between antennas of different letters, and all of those marked '-'. */
static void divide(calibration *self, const char *letters)
{
    for (size_t row = 0; row < self->data.rows; row++) {
        const aom_baseline *pair = &self->data.baselines[row];
        if (letters[pair->first] != letters[pair->second] || letters[pair->first] == '-')
            memset(self->data.weights + row * row_samples(self), 0,
                   row_samples(self) * sizeof(float));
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
    for (size_t i = 0; i < self->data.rows * row_samples(self); i++) {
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
    assert_true(error_of(self) < 1e-4);
    const aom_gain *dead = calibration_gain(self, 3, 0);
    assert_true(isnan(dead->value.re) && dead->weight == 0 && !dead->converged && dead->group == 0);
    assert_true(calibration_gain(self, 5, 0)->reference == 1 && phase(self, 0, 0) == 0);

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
    for (size_t i = 0; i < self->data.rows * row_samples(self); i++)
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
        assert_true(fit->tied == (i < 2) && phase(self, 2, 0) == 0);
        assert_true(fabs(phase(self, 2, 1) - (i < 2 ? carg(self->truth[5] / self->truth[4]) : 0)) <
                    1e-4);
        calibration_free(self);
    }
}

static void a_barely_polarised_direction_converges_beside_a_polarised_one(void **state)
{
    (void)state;
    for (int exponent = 0; exponent > -24; exponent -= 2) {
        calibration *self = calibration_create((calibration_shape){
            .antennas = 10, .channels = 16, .directions = 2, .cross = 0.5, .seed = 8});
        for (size_t i = 0; i < self->data.rows * row_samples(self); i++)
            if (i % 4 == AOM_XY || i % 4 == AOM_YX)
                self->models[1].values[i] =
                    parts_of(ldexp(1, exponent) * complex_of(self->models[1].values[i]));
        calibration_observe(self);
        const aom_gain_fit *fit = calibration_solve(self, (aom_solve_options){0});
        assert_true(fit->outcome == AOM_FIT_CONVERGED && error_of(self) < 1e-4);
        calibration_free(self);
    }
}

static void units_do_not_matter(void **state)
{
    (void)state;
    const double scales[][3] = {
        {1e8, 1, 1}, {1e-12, 1, 1}, {1e-26, 1e-26, 1}, {1, 1e9, 1e20}, {1e15, 1e15, 1e-30}};
    for (size_t k = 0; k < COUNT(scales); k++) {
        calibration *self = calibration_create((calibration_shape){
            .antennas = 9, .channels = 8, .directions = 2, .cross = 0.1, .seed = 9});
        for (size_t i = 0; i < self->gain_count; i++)
            self->truth[i] *= sqrt(scales[k][0] / scales[k][1]);
        for (size_t i = 0; i < self->data.rows * row_samples(self); i++) {
            self->data.weights[i] = (float)scales[k][2];
            for (size_t d = 0; d < 2; d++)
                self->models[d].values[i] =
                    parts_of(scales[k][1] * complex_of(self->models[d].values[i]));
        }
        calibration_observe(self);
        assert_int_equal(calibration_solve(self, USUAL)->outcome, AOM_FIT_CONVERGED);
        assert_true(error_of(self) < 1e-4);
        calibration_free(self);
    }
}

static void a_gains_weight_is_the_inverse_of_its_variance(void **state)
{
    (void)state;
    calibration *self = calibration_create(
        (calibration_shape){.antennas = 30, .channels = 40, .block_channels = 2, .seed = 10});
    calibration_add_noise(self, 0.05);
    for (size_t i = 0; i < self->data.rows * row_samples(self); i++)
        self->data.weights[i] = 1 / (0.05F * 0.05F);
    calibration_solve(self, USUAL);
    size_t count = 0;
    const aom_gain *gains = aom_gain_table_gains(self->solution.table, &count);
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += pow(cabs(complex_of(gains[i].value)) - cabs(self->truth[i]), 2) * gains[i].weight;
    assert_true(fabs(sum / (double)count - 1) < 0.15);
    calibration_free(self);
}

static void exchange(void *one, void *other, size_t bytes)
{
    char spare[256];
    assert_true(bytes <= sizeof spare);
    memcpy(spare, one, bytes);
    memmove(one, other, bytes);
    memcpy(other, spare, bytes);
}

static void shuffle(aom_visibilities *rows, uint64_t seed)
{
    size_t samples = rows->channels * AOM_PRODUCTS;
    for (size_t row = 0; row < rows->rows; row++) {
        size_t other = random_next(&seed) % rows->rows;
        aom_complex *values = rows->values + row * samples;
        exchange(&rows->baselines[row], &rows->baselines[other], sizeof(aom_baseline));
        exchange(values, rows->values + other * samples, samples * sizeof *values);
        exchange(&rows->baselines[row].first, &rows->baselines[row].second, sizeof(uint32_t));
        for (size_t i = 0; i < samples; i++) {
            if (i % 4 == AOM_XY)
                exchange(&values[i], &values[i + 1], sizeof *values);
            values[i].im = -values[i].im;
        }
    }
}

static void neither_order_nor_autocorrelations_nor_threads_matter(void **state)
{
    (void)state;
    calibration *self = calibration_create((calibration_shape){.antennas = 70,
                                                               .times = 3,
                                                               .channels = 4,
                                                               .block_channels = 2,
                                                               .directions = 2,
                                                               .intervals = {2, 1},
                                                               .cross = 0.2,
                                                               .seed = 11});
    shuffle(&self->data, 1);
    shuffle(&self->models[0], 1);
    shuffle(&self->models[1], 1);
    self->data.baselines[9].second = self->data.baselines[9].first;
    self->computing.threads = 1;
    calibration_solve(self, (aom_solve_options){0});
    assert_true(error_of(self) < 1e-4);
    aom_gain_solution alone = self->solution;
    self->solution = (aom_gain_solution){0};
    self->computing.threads = 3;
    calibration_solve(self, (aom_solve_options){0});
    size_t count = 0;
    const aom_gain *one = aom_gain_table_gains(alone.table, &count);
    const aom_gain *other = aom_gain_table_gains(self->solution.table, &count);
    for (size_t i = 0; i < count; i++)
        assert_true(complex_of(one[i].value) == complex_of(other[i].value));
    aom_gain_solution_free(&alone);
    calibration_free(self);
}

static void a_start_from_the_solution_needs_one_iteration(void **state)
{
    (void)state;
    calibration *self = calibration_create((calibration_shape){
        .antennas = 9, .channels = 8, .directions = 2, .cross = 0.1, .seed = 12});
    assert_true(calibration_solve(self, USUAL)->iterations > 50);
    aom_solve_options again = {.start = self->solution.table};
    assert_int_equal(calibration_solve(self, again)->iterations, 1);
    assert_true(error_of(self) < 1e-4);
    calibration_free(self);
}

/* Half the gains are -1. From gains of 1 all antennas move alike, until rounding parts them. */
static void a_symmetry_that_traps_the_iteration_is_never_called_converged(void **state)
{
    (void)state;
    for (size_t i = 0; i < 8; i++) {
        size_t count = 2 + i / 2 * 2;
        calibration *self = calibration_create((calibration_shape){.antennas = count});
        for (size_t k = 0; k < self->data.rows * AOM_PRODUCTS; k++)
            self->models[0].values[k] = (aom_complex){k % 4 == AOM_XX || k % 4 == AOM_YY, 0};
        for (size_t k = 0; k < 2 * count; k++)
            self->truth[k] = k < count ? 1 : -1;
        calibration_observe(self);
        const aom_gain_fit *fit = calibration_solve(self, (aom_solve_options){.phase_only = i % 2});
        assert_true((fit->outcome == AOM_FIT_CONVERGED) == (error_of(self) < 1e-4));
        calibration_free(self);
    }
}

static bool refuse(void *context, const char *stage, aom_progress progress)
{
    (void)context;
    assert_string_equal(stage, "solving");
    return progress.total != 1;
}

static void check_refused(calibration *self, aom_solve_options options, int code, const char *part)
{
    aom_error error;
    assert_int_equal(calibration_try(self, options, &error), code);
    assert_contains(error.message, part);
    assert_true(!self->solution.table && !self->solution.fits);
}

static void what_cannot_be_solved_is_refused(void **state)
{
    (void)state;
    calibration *self = calibration_create((calibration_shape){.antennas = 128, .directions = 2});
    check_refused(self, (aom_solve_options){.step = 1.5}, EINVAL, "at most 1, not 1.5");
    check_refused(self, (aom_solve_options){.tolerance = NAN}, EINVAL, "tolerance");
    check_refused(self, (aom_solve_options){.iterations = 1000001}, EINVAL, "iterations");
    check_refused(self, (aom_solve_options){.reference = 129}, EINVAL, "antenna 129, of 128");
    check_refused(self, (aom_solve_options){.reference = 1, .zero_mean = true}, EINVAL, "not both");
    self->computing = (aom_compute_options){.memory = 1 << 20};
    check_refused(self, USUAL, ENOMEM, "this job needs");
    self->computing = (aom_compute_options){.progress = refuse};
    check_refused(self, USUAL, ECANCELED, "stopped while solving");
    self->data.baselines[2].second = 128;
    check_refused(self, USUAL, EINVAL, "row 3");
    self->models[1].rows--;
    check_refused(self, USUAL, EINVAL, "model 2 has 8127 rows");
    self->problem.directions = AOM_MAX_DIRECTIONS + 1;
    check_refused(self, USUAL, EINVAL, "from 1 to 64 directions");
    calibration_free(self);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(antennas_without_data_are_dead_and_spoil_no_other),
        cmocka_unit_test(an_antenna_that_gives_only_noise_is_faint_and_no_reference),
        cmocka_unit_test(each_disconnected_group_has_a_number_and_a_reference),
        cmocka_unit_test(proportional_models_are_mixed_and_their_sum_is_right),
        cmocka_unit_test(running_out_and_diverging_are_told_apart),
        cmocka_unit_test(cross_hands_fix_y_against_x_unless_noise_hides_them),
        cmocka_unit_test(a_barely_polarised_direction_converges_beside_a_polarised_one),
        cmocka_unit_test(units_do_not_matter),
        cmocka_unit_test(a_gains_weight_is_the_inverse_of_its_variance),
        cmocka_unit_test(neither_order_nor_autocorrelations_nor_threads_matter),
        cmocka_unit_test(a_start_from_the_solution_needs_one_iteration),
        cmocka_unit_test(a_symmetry_that_traps_the_iteration_is_never_called_converged),
        cmocka_unit_test(what_cannot_be_solved_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
