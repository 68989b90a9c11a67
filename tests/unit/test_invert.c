/* Each method of inversion, against closed forms and a pseudo-inverse that shares no code. */
#include "support/inverting.h"

#include <errno.h>
#include <math.h>

#include "support/algebra.h"

/* float32's rounding, and a little more. */
#define CLOSE 2e-7

static void a_small_problem_has_its_known_answer(void **state)
{
    inverting *self = *state;
    int16_t response[] = {1, 0, 1, 1, 0, 2};
    self->mirrors->response.array = (aom_array){AOM_INT16, {2, {3, 2}}, response};
    self->mirrors->prior = table_operand(table_diagonal(1, 1));
    double truth[] = {6 / 17.0, 5 / 17.0, -2 / 17.0, -1 / 17.0, 2 / 17.0, 6 / 17.0};
    assert_tables(inverting_run(self), ((table){2, 3, truth}), CLOSE);
    assert_true(self->result.guessed);
}

/* Singular values fall evenly, on a logarithmic scale, from 3 to 3 * least. */
static table graded(size_t actuators, size_t slopes, double least, table *values)
{
    *values = table_diagonal(actuators, 0);
    for (size_t i = 0; i < actuators; i++)
        CELL(*values, i, i) = 3 * pow(least, (double)i / (double)(actuators - 1));
    table v = table_turned(table_cosines(0, actuators, actuators));
    return table_times(v, table_times(*values, table_cosines(1, actuators, slopes)));
}

static table graded_inverse(table values, size_t slopes, size_t kept, double lambda)
{
    table gains = table_diagonal(values.rows, 0);
    for (size_t i = 0; i < kept; i++)
        CELL(gains, i, i) = CELL(values, i, i) / (pow(CELL(values, i, i), 2) + 9 * lambda);
    table v = table_turned(table_cosines(0, values.rows, values.rows));
    return table_times(v, table_times(gains, table_cosines(1, values.rows, slopes)));
}

static void the_report_gives_the_spectrum_and_the_noise(void **state)
{
    inverting *self = *state;
    table values;
    self->mirrors->response = table_operand(graded(21, 50, 1e-2, &values));
    const double lambdas[] = {0, 1e-3};
    for (size_t i = 0; i < COUNT(lambdas); i++) {
        double lambda = self->mirrors->lambda = lambdas[i];
        table truth = graded_inverse(values, 50, 21, lambda);
        assert_tables(inverting_run(self), truth, CLOSE);
        const aom_inversion *found = &self->result;
        assert_int_equal(found->rank, 21);
        assert_int_equal(found->kept, 21);
        assert_true(fabs(found->condition - 100) < 1e-8);
        assert_true(fabs(found->regularised_condition - sqrt((1 + lambda) / (1e-4 + lambda))) <
                    1e-8);
        double noise = pow(algebra_norm(truth.at, truth.rows * truth.columns), 2) / 21;
        assert_true(fabs(found->noise_propagation / noise - 1) < 1e-6);
        for (size_t k = 0; k < 21; k++)
            assert_true(fabs(((double *)found->singular_values.data)[k] - CELL(values, k, k)) <
                        1e-11);
    }
}

static void masked_and_dead_parts_get_zeros_and_noise_weighs_the_rest(void **state)
{
    inverting *self = *state;
    table response = table_random(9, 30), noise = table_random(1, 30);
    table sensor = table_random(1, 30), mirror = table_random(1, 9);
    table weights = table_diagonal(30, 0), live = table_diagonal(9, 1);
    sensor.at[4] = sensor.at[29] = mirror.at[0] = 0;
    for (size_t i = 0; i < 30; i++) {
        noise.at[i] = sensor.at[i] != 0 ? exp(3 * noise.at[i]) : 0;
        CELL(weights, i, i) = sensor.at[i] != 0 ? 1 / sqrt(noise.at[i]) : 0;
        CELL(response, 3, i) = i == 4; /* seen only where the sensor is masked */
        CELL(response, 7, i) *= 1e-8;
    }
    CELL(live, 0, 0) = CELL(live, 3, 3) = CELL(live, 7, 7) = 0;
    self->mirrors->response = table_operand(response);
    self->mirrors->mask = table_operand(mirror);
    self->problem.sensor_mask = table_operand(sensor);
    self->problem.noise = table_operand(noise);

    table found = inverting_run(self);
    table white = table_inverse(table_times(live, table_times(response, weights)));
    assert_tables(found, table_times(white, weights), CLOSE);
    assert_tables(table_times(live, found), found, 0);
    assert_true(CELL(found, 1, 4) == 0 && CELL(found, 8, 29) == 0);
    assert_int_equal(self->result.dead_count, 2);
    assert_true(self->result.dead[0] == 3 && self->result.dead[1] == 7);
    assert_int_equal(self->result.rank, 6);
    assert_int_equal(self->result.slopes_used, 28);
    double variance = pow(algebra_norm(white.at, white.rows * white.columns), 2) / 6;
    assert_true(fabs(self->result.noise_propagation / variance - 1) < 1e-6);
}

static void overlapping_mirrors_share_the_work_as_they_are_regularised(void **state)
{
    inverting *self = *state;
    table tweeter = table_random(12, 40), woofer = table_times(table_cosines(0, 3, 12), tweeter);
    table both = table_above(woofer, tweeter);
    self->problem.mirror_count = 2;
    self->mirrors[0].response = table_operand(woofer);
    self->mirrors[1].response = table_operand(tweeter);
    if (self->options.method != AOM_INVERT_SVD)
        assert_refused(self, EDOM, "rank 12 for 15 unknowns");
    else
        assert_tables(inverting_run(self), table_inverse(both), CLOSE);

    self->mirrors[0].lambda = 1e-5;
    self->mirrors[1].lambda = 1e-2;
    table root = table_diagonal(15, 0);
    double largest = table_largest_eigenvalue(both);
    for (size_t i = 0; i < 15; i++)
        CELL(root, i, i) = sqrt(largest * self->mirrors[i >= 3].lambda);
    table found = inverting_run(self);
    assert_tables(found, table_damped_inverse(both, root), 1e-6);
    assert_true(self->result.actuators[0] == 3 && self->result.actuators[1] == 12);
    /* What both can do goes to the one that is cheaper. */
    table commands = table_times(found, table_turned(woofer));
    assert_tables(table_rows(commands, 0, 3), table_diagonal(3, 1), 0.01);
}

static void a_prior_may_be_a_matrix_or_a_diagonal(void **state)
{
    inverting *self = *state;
    table response = table_random(8, 6), root = table_random(8, 8);
    self->mirrors->response = table_operand(response);
    self->mirrors->prior = table_operand(table_times(root, table_turned(root)));
    assert_tables(inverting_run(self), table_damped_inverse(response, root), 1e-6);
    assert_int_equal(self->result.rank, 6);

    table diagonal = table_zeros(1, 8);
    root = table_diagonal(8, 0);
    for (size_t i = 0; i < 8; i++) {
        diagonal.at[i] = 0.1 + (double)i;
        CELL(root, i, i) = sqrt(diagonal.at[i]);
    }
    for (size_t i = 0; i < 6; i++)
        CELL(response, 2, i) = 0;
    self->mirrors->prior = table_operand(diagonal);
    assert_tables(inverting_run(self), table_damped_inverse(response, root), 1e-6);
}

static void check_pair(inverting *self, table truth, size_t modes)
{
    self->options.pair = true;
    assert_tables(inverting_run(self), truth, CLOSE);
    table modal = table_of(&self->result.modal), projection = table_of(&self->result.projection);
    assert_int_equal(modal.rows, modes);
    assert_tables(table_times(projection, modal), truth, 1e-6);
}

static void a_basis_serves_whether_actuators_or_its_modes_were_poked(void **state)
{
    inverting *self = *state;
    table response = table_random(10, 25), basis = table_random(4, 10);
    table modal = table_inverse(table_times(basis, response));
    table truth = table_times(table_turned(basis), modal);
    self->mirrors->response = table_operand(response);
    self->mirrors->basis = table_operand(table_turned(basis));
    self->mirrors->basis.orientation = AOM_ORIENTATION_AUTO;
    check_pair(self, truth, 4);
    assert_tables(table_of(&self->result.modal), modal, CLOSE);

    self->mirrors->response = table_operand(table_times(basis, response));
    check_pair(self, truth, 4);
    assert_tables(table_of(&self->result.projection), table_turned(basis), CLOSE);

    /* A dead actuator stays still, though the modes would move it. */
    for (size_t i = 0; i < 25; i++)
        CELL(response, 5, i) = 0;
    self->mirrors->response = table_operand(response);
    table still = table_plus(basis, 0, basis);
    for (size_t i = 0; i < 4; i++)
        CELL(still, i, 5) = 0;
    check_pair(self, table_times(table_turned(still), table_inverse(table_times(still, response))),
               4);
}

static void one_mirror_may_be_modal_and_the_other_not(void **state)
{
    inverting *self = *state;
    table first = table_random(5, 40), second = table_random(9, 40), basis = table_random(3, 9);
    self->problem.mirror_count = 2;
    self->mirrors[0].response = table_operand(first);
    self->mirrors[1].response = table_operand(second);
    self->mirrors[1].basis = table_operand(basis);
    table modal = table_inverse(table_above(first, table_times(basis, second)));
    check_pair(self,
               table_above(table_rows(modal, 0, 5),
                           table_times(table_turned(basis), table_rows(modal, 5, 3))),
               8);
}

static void without_a_basis_the_pair_is_in_singular_vectors(void **state)
{
    inverting *self = *state;
    table values;
    self->mirrors->response = table_operand(graded(7, 20, 0.1, &values));
    check_pair(self, graded_inverse(values, 20, 7, 0), 7);
    table overlap = table_times(table_cosines(0, 7, 7), table_of(&self->result.projection));
    for (size_t i = 0; i < 7; i++)
        assert_true(fabs(fabs(CELL(overlap, i, i)) - 1) < 1e-6);
}

/* Removes the span of the modes from what it multiplies. */
static table without(table modes)
{
    return table_plus(table_diagonal(modes.columns, 1), -1,
                      table_times(table_turned(modes), table_inverse(modes)));
}

static void filtered_modes_are_neither_commanded_nor_reacted_to(void **state)
{
    inverting *self = *state;
    table response = table_random(11, 30), modes = table_random(2, 11);
    self->mirrors->response = table_operand(response);
    /* One that the others span changes nothing. */
    self->problem.filter =
        table_operand(table_above(modes, table_times(table_random(1, 2), modes)));
    check_pair(self, table_times(without(modes), table_inverse(response)), 9);

    /* The same within a basis that holds them, poked or not. */
    table basis = table_above(modes, table_random(4, 11));
    table truth = table_times(without(modes), table_turned(basis));
    truth = table_times(truth, table_inverse(table_times(basis, response)));
    self->mirrors->basis = table_operand(basis);
    check_pair(self, truth, 6);
    self->mirrors->response = table_operand(table_times(basis, response));
    check_pair(self, truth, 6);
}

static void filtering_an_unseen_piston_makes_the_problem_regular(void **state)
{
    inverting *self = *state;
    table piston = table_cosines(0, 1, 12);
    table response = table_times(without(piston), table_random(12, 30));
    for (size_t i = 0; i < response.rows * response.columns; i++)
        response.at[i] = (float)(1e-9 * response.at[i]);
    self->mirrors->response = table_operand(response);
    if (self->options.method != AOM_INVERT_SVD)
        assert_refused(self, EDOM, "--modes K or --threshold T, or regularise with --lambda");
    self->problem.filter.array = (aom_array){AOM_FLOAT64, {2, {3, 4}}, piston.at};
    assert_tables(inverting_run(self), table_inverse(response), 1e-6);
}

static void modes_that_one_mirror_avoids_go_to_the_other(void **state)
{
    inverting *self = *state;
    table tweeter = table_random(12, 40), low = table_cosines(0, 3, 12);
    self->problem.mirror_count = 2;
    self->mirrors[0].response = table_operand(table_times(low, tweeter));
    self->mirrors[1].response = table_operand(tweeter);
    self->mirrors[1].avoid = table_operand(low);
    table alone = table_inverse(tweeter);
    check_pair(self, table_above(table_times(low, alone), table_times(without(low), alone)), 12);
}

static void svd_keeps_so_many_values_or_those_over_a_threshold(void **state)
{
    inverting *self = *state;
    table values;
    self->mirrors->response = table_operand(graded(21, 50, 1e-2, &values));
    self->options.modes = 8;
    check_pair(self, graded_inverse(values, 50, 8, 0), 8);
    assert_true(fabs(self->result.condition - pow(10, 0.7)) < 1e-9);
    self->mirrors->lambda = 0.01;
    check_pair(self, graded_inverse(values, 50, 8, 0.01), 8);
    self->options.modes = 0;
    self->options.threshold = 0.09;
    check_pair(self, graded_inverse(values, 50, 11, 0.01), 11);
    /* The same term, given as a prior. */
    self->mirrors->lambda = 0;
    self->mirrors->prior = table_operand(table_diagonal(1, 0.09));
    check_pair(self, graded_inverse(values, 50, 11, 0.01), 11);
}

static void svd_resolves_what_the_normal_equations_cannot(void **state)
{
    inverting *self = *state;
    table values;
    self->mirrors->response = table_operand(graded(25, 40, 1e-8, &values));
    self->options.threshold = 1e-9;
    assert_tables(inverting_run(self), graded_inverse(values, 40, 25, 0), 1e-6);
    assert_true(fabs(self->result.condition / 1e8 - 1) < 1e-6);

    self->mirrors->response = table_operand(graded(25, 40, 3e-9, &values));
    self->options.threshold = 0;
    assert_tables(inverting_run(self), graded_inverse(values, 40, 17, 0), CLOSE);
    assert_int_equal(self->result.rank, 17);
    self->options.modes = 18;
    assert_refused(self, EDOM, "18 modes were asked for, but the response has rank 17");

    /* With more actuators than slopes. */
    table wide = table_turned(graded(25, 40, 1e-5, &values));
    self->mirrors->response = table_operand(wide);
    self->options.modes = 0;
    assert_tables(inverting_run(self), table_turned(graded_inverse(values, 40, 25, 0)), CLOSE);
}

static void cg_starts_from_an_earlier_matrix(void **state)
{
    inverting *self = *state;
    table response = table_random(60, 90), noise = table_random(1, 90);
    for (size_t i = 0; i < 90; i++)
        noise.at[i] += 2;
    self->problem.noise = table_operand(noise);
    for (int modal = 0; modal < 2; modal++) {
        if (modal) {
            self->mirrors->basis = table_operand(table_random(40, 60));
            self->problem.filter = table_operand(table_random(2, 60));
        }
        self->mirrors->response = table_operand(response);
        self->problem.start = (aom_operand){0};
        self->options.tolerance = 1e-7;
        table earlier = inverting_run(self);
        self->mirrors->response = table_operand(table_plus(response, 1e-6, table_random(60, 90)));
        table cold = inverting_run(self);
        size_t iterations = self->result.iterations;
        self->problem.start = table_operand(earlier);
        assert_tables(inverting_run(self), cold, 2e-5);
        assert_true(self->result.iterations < iterations / 2);
        assert_true(self->result.residual <= 1e-7);
    }
    self->problem.start = (aom_operand){0};
    self->options.most_iterations = 3;
    assert_refused(self, ERANGE, "3 iterations");
}

/* Differences of neighbours, with both ends held: RtR is tridiag(-1, 2, -1). */
static void cg_takes_a_sparse_response(void **state)
{
    inverting *self = *state;
    table response = table_zeros(100, 101), truth = table_zeros(100, 101);
    for (size_t a = 0; a < 100; a++) {
        CELL(response, a, a) = 1;
        CELL(response, a, a + 1) = -1;
        for (size_t s = 0; s <= 100; s++)
            CELL(truth, a, s) = (s <= a) - (double)(a + 1) / 101;
    }
    self->mirrors->response = table_operand(response);
    assert_tables(inverting_run(self), truth, CLOSE);
}

#define EVERY_METHOD(test)                                                                         \
    inverting_test(test, cholesky), inverting_test(test, svd), inverting_test(test, cg),           \
        inverting_test(test, gpu_cholesky), inverting_test(test, gpu_svd),                         \
        inverting_test(test, gpu_cg)
#define BOTH_DEVICES(test, method) inverting_test(test, method), inverting_test(test, gpu_##method)

int main(void)
{
    const inverting_case cholesky = {"cpu", AOM_INVERT_CHOLESKY}, svd = {"cpu", AOM_INVERT_SVD},
                         cg = {"cpu", AOM_INVERT_CG},
                         gpu_cholesky = {"cuda:0", AOM_INVERT_CHOLESKY},
                         gpu_svd = {"cuda:0", AOM_INVERT_SVD}, gpu_cg = {"cuda:0", AOM_INVERT_CG};
    const struct CMUnitTest tests[] = {
        EVERY_METHOD(a_small_problem_has_its_known_answer),
        EVERY_METHOD(the_report_gives_the_spectrum_and_the_noise),
        EVERY_METHOD(masked_and_dead_parts_get_zeros_and_noise_weighs_the_rest),
        EVERY_METHOD(overlapping_mirrors_share_the_work_as_they_are_regularised),
        EVERY_METHOD(a_prior_may_be_a_matrix_or_a_diagonal),
        EVERY_METHOD(a_basis_serves_whether_actuators_or_its_modes_were_poked),
        EVERY_METHOD(one_mirror_may_be_modal_and_the_other_not),
        EVERY_METHOD(without_a_basis_the_pair_is_in_singular_vectors),
        EVERY_METHOD(filtered_modes_are_neither_commanded_nor_reacted_to),
        EVERY_METHOD(filtering_an_unseen_piston_makes_the_problem_regular),
        EVERY_METHOD(modes_that_one_mirror_avoids_go_to_the_other),
        BOTH_DEVICES(svd_keeps_so_many_values_or_those_over_a_threshold, svd),
        BOTH_DEVICES(svd_resolves_what_the_normal_equations_cannot, svd),
        BOTH_DEVICES(cg_starts_from_an_earlier_matrix, cg),
        BOTH_DEVICES(cg_takes_a_sparse_response, cg),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
