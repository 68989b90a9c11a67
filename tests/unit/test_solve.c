/* What must not change the gain solver's answer, and what it refuses. */
#include <errno.h>
#include <math.h>
#include <string.h>

#include "support/calibrating.h"
#include "support/computing.h"

#define USUAL ((aom_solve_options){.tolerance = 1e-6})

static void a_barely_polarised_direction_converges_beside_a_polarised_one(void **state)
{
    (void)state;
    for (int exponent = 0; exponent > -24; exponent -= 2) {
        calibration *self = calibration_create((calibration_shape){
            .antennas = 10, .channels = 16, .directions = 2, .cross = 0.5, .seed = 8});
        for (size_t i = 0; i < self->data.rows * calibration_row_samples(self); i++)
            if (i % 4 == AOM_XY || i % 4 == AOM_YX)
                self->models[1].values[i] =
                    parts_of(ldexp(1, exponent) * complex_of(self->models[1].values[i]));
        calibration_observe(self);
        const aom_gain_fit *fit = calibration_solve(self, (aom_solve_options){0});
        assert_true(fit->outcome == AOM_FIT_CONVERGED && calibration_miss(self) < 1e-4);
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
        for (size_t i = 0; i < self->data.rows * calibration_row_samples(self); i++) {
            self->data.weights[i] = (float)scales[k][2];
            for (size_t d = 0; d < 2; d++)
                self->models[d].values[i] =
                    parts_of(scales[k][1] * complex_of(self->models[d].values[i]));
        }
        calibration_observe(self);
        assert_int_equal(calibration_solve(self, USUAL)->outcome, AOM_FIT_CONVERGED);
        assert_true(calibration_miss(self) < 1e-4);
        calibration_free(self);
    }
}

static void a_gains_weight_is_the_inverse_of_its_variance(void **state)
{
    (void)state;
    calibration *self = calibration_create(
        (calibration_shape){.antennas = 30, .channels = 40, .block_channels = 2, .seed = 10});
    calibration_add_noise(self, 0.05);
    for (size_t i = 0; i < self->data.rows * calibration_row_samples(self); i++)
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
    assert_true(calibration_miss(self) < 1e-4);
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

/* Blocks are iterated together, and differ in how long they take. One has no data. */
static void a_block_stops_at_its_own_iteration_in_a_batch_of_any_size(void **state)
{
    (void)state;
    calibration *self = calibration_create((calibration_shape){.antennas = 40,
                                                               .channels = 46,
                                                               .block_channels = 2,
                                                               .directions = 2,
                                                               .cross = 0.2,
                                                               .seed = 13});
    for (size_t i = 0; i < self->data.rows * calibration_row_samples(self); i++)
        self->data.weights[i] = (float)(i % calibration_row_samples(self) / AOM_PRODUCTS / 2 != 3);
    self->computing.threads = 16;
    calibration_solve(self, (aom_solve_options){0});
    aom_gain_solution together = self->solution;
    self->solution = (aom_gain_solution){0};
    self->computing.memory = 2 << 20;
    const aom_gain_fit *fits = calibration_solve(self, (aom_solve_options){0});
    bool differ = false;
    for (size_t i = 0; i < together.blocks; i++) {
        assert_int_equal(fits[i].outcome, i == 3 ? AOM_FIT_EMPTY : AOM_FIT_CONVERGED);
        assert_int_equal(fits[i].iterations, together.fits[i].iterations);
        assert_true(fits[i].misfit == together.fits[i].misfit);
        assert_true(fits[i].misfit <= 1e-8 * fits[i].power);
        differ |= i != 3 && fits[i].iterations != fits->iterations;
    }
    assert_true(differ && fits[3].iterations == 0);
    size_t count = 0;
    const aom_gain *one = aom_gain_table_gains(together.table, &count);
    const aom_gain *other = aom_gain_table_gains(self->solution.table, &count);
    for (size_t i = 0; i < count; i++)
        assert_true(one[i].state == AOM_GAIN_DEAD
                        ? other[i].state == AOM_GAIN_DEAD
                        : complex_of(one[i].value) == complex_of(other[i].value));
    aom_gain_solution_free(&together);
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
    assert_true(calibration_miss(self) < 1e-4);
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
        assert_true((fit->outcome == AOM_FIT_CONVERGED) == (calibration_miss(self) < 1e-4));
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
        cmocka_unit_test(a_barely_polarised_direction_converges_beside_a_polarised_one),
        cmocka_unit_test(units_do_not_matter),
        cmocka_unit_test(a_gains_weight_is_the_inverse_of_its_variance),
        cmocka_unit_test(neither_order_nor_autocorrelations_nor_threads_matter),
        cmocka_unit_test(a_block_stops_at_its_own_iteration_in_a_batch_of_any_size),
        cmocka_unit_test(a_start_from_the_solution_needs_one_iteration),
        cmocka_unit_test(a_symmetry_that_traps_the_iteration_is_never_called_converged),
        cmocka_unit_test(what_cannot_be_solved_is_refused),
    };
    return computing_run_on_each(tests);
}
