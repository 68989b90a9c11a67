/* Putting a table's gains into visibilities, and taking them out. */
#include <errno.h>
#include <math.h>
#include <string.h>

#include "support/calibrating.h"
#include "support/testing.h"

enum {
    ANTENNAS = 4,
    GAINS = 2 * 2 * ANTENNAS * 2
};

/* Two intervals of two times, and two blocks of three channels. */
static calibration *some_problem(aom_gain gains[GAINS])
{
    calibration *self = calibration_create((calibration_shape){.antennas = ANTENNAS,
                                                               .times = 4,
                                                               .channels = 6,
                                                               .intervals = {2},
                                                               .block_channels = 3,
                                                               .cross = 0.5,
                                                               .seed = 1});
    for (uint32_t i = 0; i < GAINS; i++)
        gains[i] = (aom_gain){.time = 60000 + (i / 16 ? 24.0 : 8.0) / 86400,
                              .interval = 16,
                              .frequency = i / 8 % 2 ? 154e6 : 151e6,
                              .bandwidth = 3e6,
                              .value = parts_of(self->truth[i]),
                              .weight = 1,
                              .antenna = i / 2 % ANTENNAS,
                              .polarisation = i % 2};
    return self;
}

static const aom_gain_table *take(calibration *self, const aom_gain *gains, size_t count)
{
    aom_error error;
    aom_gain_solution_free(&self->solution);
    assert_ok(aom_gain_table_create(gains, count, &self->solution.table, &error));
    return self->solution.table;
}

static size_t samples(const calibration *self)
{
    return self->data.rows * calibration_row_samples(self);
}

static void applying_correcting_and_subtracting_follow_the_measurement_equation(void **state)
{
    (void)state;
    aom_error error;
    aom_gain gains[GAINS];
    calibration *self = some_problem(gains), *other = some_problem(gains);
    const aom_gain_table *table = take(self, gains, GAINS);
    assert_ok(aom_gain_table_apply(table, 0, &self->observation, other->models, &error));
    assert_ok(aom_gain_table_correct(table, 0, &self->observation, &other->data, &error));
    for (size_t i = 0; i < samples(self); i++) {
        double complex seen = complex_of(self->data.values[i]),
                       model = complex_of(self->models->values[i]);
        assert_true(cabs(complex_of(other->models->values[i]) - seen) < 1e-14);
        assert_true(cabs(complex_of(other->data.values[i]) - model) < 1e-14);
        assert_true(fabs(other->data.weights[i] / pow(cabs(seen / model), 2) - 1) < 1e-6);
    }
    assert_ok(
        aom_gain_table_subtract(table, 0, &self->observation, self->models, &self->data, &error));
    for (size_t i = 0; i < samples(self); i++)
        assert_true(cabs(complex_of(self->data.values[i])) < 1e-14 && self->data.weights[i] == 1);
    calibration_free(self);
    calibration_free(other);
}

/* The second antenna's Y is unsolved, and the last antenna is in a group of its own. */
static void samples_without_gains_of_one_group_are_flagged(void **state)
{
    (void)state;
    for (int action = 0; action < 3; action++) {
        aom_error error;
        aom_gain gains[GAINS];
        calibration *self = some_problem(gains);
        for (size_t i = 0; i < GAINS; i++) {
            gains[i].weight = i % 8 != 3;
            gains[i].group = gains[i].antenna == 3 ? 2 : 1;
        }
        const aom_gain_table *table = take(self, gains, GAINS);
        aom_visibilities *data = &self->data;
        assert_ok(action == 0   ? aom_gain_table_apply(table, 0, &self->observation, data, &error)
                  : action == 1 ? aom_gain_table_correct(table, 0, &self->observation, data, &error)
                                : aom_gain_table_subtract(table, 0, &self->observation,
                                                          self->models, data, &error));
        for (size_t i = 0; i < samples(self); i++) {
            const aom_baseline *row = &data->baselines[i / calibration_row_samples(self)];
            bool bad = (row->first == 1 && i % 4 >= AOM_YX) || (row->second == 1 && i % 2) ||
                       (action > 0 && row->second == 3);
            assert_true(bad ? data->weights[i] == 0 && complex_of(data->values[i]) == 0
                            : data->weights[i] > 0);
        }
        calibration_free(self);
    }
}

static void check_refused(calibration *self, size_t direction, const char *part)
{
    aom_error error;
    double complex first = complex_of(self->data.values[0]);
    assert_int_equal(aom_gain_table_apply(self->solution.table, direction, &self->observation,
                                          &self->data, &error),
                     EINVAL);
    assert_contains(error.message, part);
    assert_true(complex_of(self->data.values[0]) == first);
}

static void a_table_that_falls_short_changes_nothing(void **state)
{
    (void)state;
    aom_gain gains[GAINS];
    calibration *self = some_problem(gains);
    take(self, gains, GAINS / 2);
    check_refused(self, 0, "do not cover the modified Julian date 60000.00023");
    take(self, gains, GAINS / 4);
    check_refused(self, 0, "do not cover channel 4");
    take(self, gains, 6);
    check_refused(self, 0, "for 3 antennas, and the array has 4");
    const aom_gain_table *table = take(self, gains, GAINS);
    check_refused(self, 1, "no direction 2");
    assert_true(aom_gain_table_find(table, 0, 3, 7e4, 1)[1].value.re == gains[23].value.re);
    assert_true(!aom_gain_table_find(table, 0, ANTENNAS, 0, 0) &&
                !aom_gain_table_find(table, 1, 0, 0, 0));

    aom_error error;
    aom_gain_table *none = NULL;
    gains[6].value.im = NAN;
    assert_int_equal(aom_gain_table_create(gains, GAINS, &none, &error), EINVAL);
    assert_contains(error.message, "gain 7: the gain is not finite");
    assert_int_equal(aom_gain_table_create(gains, AOM_MAX_GAINS + 1, &none, &error), EFBIG);
    calibration_free(self);
}

static void names_find_their_antennas_in_any_order(void **state)
{
    static const char text[] = "T4 7 0\nspare 11 0\nT2 3 0\nT1 2 0\nT3 5 0\n";
    aom_error error;
    test_path path = path_in(*state, "gains.txt");
    write_file(path.text, text, strlen(text));
    calibration *self = calibration_create((calibration_shape){.antennas = ANTENNAS});
    assert_ok(aom_gain_table_load(path.text, &self->solution.table, &error));
    for (size_t i = 0; i < samples(self); i++)
        self->data.values[i] = (aom_complex){1, 0};
    assert_ok(
        aom_gain_table_apply(self->solution.table, 0, &self->observation, &self->data, &error));
    const double products[] = {6, 10, 14, 15, 21, 35};
    for (size_t i = 0; i < samples(self); i++)
        assert_true(self->data.values[i].re == products[i / AOM_PRODUCTS]);
    self->antennas[2].name[0] = 'U';
    check_refused(self, 0, "none for antenna 3, \"U3\"");
    calibration_free(self);
}

static void numbers_are_names_first_and_otherwise_places(void **state)
{
    static const char text[] = "2 3 0\n1 2 0\n4 7 0\n3 5 0\n";
    aom_error error;
    test_path path = path_in(*state, "gains.txt");
    write_file(path.text, text, strlen(text));
    calibration *self = calibration_create((calibration_shape){.antennas = ANTENNAS});
    assert_ok(aom_gain_table_load(path.text, &self->solution.table, &error));
    const double products[2][6] = {{6, 10, 14, 15, 21, 35}, {10, 15, 35, 6, 14, 21}};
    for (size_t named = 0; named < 2; named++) {
        for (size_t a = 0; named && a < ANTENNAS; a++)
            memcpy(self->antennas[a].name, (char[]){"3124"[a], '\0'}, 2);
        for (size_t i = 0; i < samples(self); i++)
            self->data.values[i] = (aom_complex){1, 0};
        assert_ok(
            aom_gain_table_apply(self->solution.table, 0, &self->observation, &self->data, &error));
        for (size_t i = 0; i < samples(self); i++)
            assert_true(self->data.values[i].re == products[named][i / AOM_PRODUCTS]);
    }
    calibration_free(self);
}

/* A hundredth of these intervals is less than a date in a double can tell. */
static void solutions_of_microseconds_cover_their_own_rows(void **state)
{
    (void)state;
    aom_error error;
    calibration *self =
        calibration_create((calibration_shape){.antennas = 5, .times = 40, .intervals = {2}});
    for (size_t row = 0; row < self->data.rows; row++) {
        self->data.baselines[row].time *= 0.37e-6;
        self->data.baselines[row].duration = 0;
    }
    calibration_solve(self, (aom_solve_options){0});
    assert_ok(aom_gain_table_subtract(self->solution.table, 0, &self->observation, self->models,
                                      &self->data, &error));
    for (size_t i = 0; i < samples(self); i++)
        assert_true(cabs(complex_of(self->data.values[i])) < 1e-2 && self->data.weights[i] == 1);
    calibration_free(self);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(applying_correcting_and_subtracting_follow_the_measurement_equation),
        cmocka_unit_test(samples_without_gains_of_one_group_are_flagged),
        cmocka_unit_test(a_table_that_falls_short_changes_nothing),
        scratch_test(names_find_their_antennas_in_any_order),
        scratch_test(numbers_are_names_first_and_otherwise_places),
        cmocka_unit_test(solutions_of_microseconds_cover_their_own_rows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
