/* How an inversion reads its operands, and what it refuses. */
#include "support/inverting.h"

#include <errno.h>
#include <math.h>
#include <string.h>

static aom_operand shaped(table values, aom_shape shape, const char *name)
{
    return (aom_operand){{AOM_FLOAT64, shape, values.at}, AOM_ORIENTATION_AUTO, name};
}

static aom_operand unoriented(table values, const char *name)
{
    return shaped(values, (aom_shape){2, {values.rows, values.columns}}, name);
}

static void a_response_is_read_the_way_round_that_fits(void **state)
{
    inverting *self = *state;
    table response = table_random(6, 20), truth = table_inverse(response);
    self->mirrors->response = shaped(response, (aom_shape){3, {6, 4, 5}}, NULL);
    assert_tables(inverting_run(self), truth, 2e-7);
    assert_true(self->result.matrix.shape.axes == 3 && self->result.matrix.shape.length[2] == 5);
    assert_false(self->result.guessed);

    self->mirrors->response = unoriented(table_turned(response), NULL);
    assert_tables(inverting_run(self), truth, 2e-7);
    assert_true(self->result.guessed);

    /* A mask says that the longer axis is the mirror's. */
    self->options.method = AOM_INVERT_SVD;
    self->mirrors->mask = unoriented(table_random(4, 5), NULL);
    assert_tables(inverting_run(self), table_turned(truth), 2e-7);
    assert_false(self->result.guessed);
}

static void nothing_square_is_guessed(void **state)
{
    inverting *self = *state;
    table response = table_random(5, 5), basis = table_random(5, 5);
    self->mirrors->response = unoriented(response, "r.fits");
    assert_refused(self, EINVAL, "response r.fits: shape (5, 5) is square");
    self->mirrors->response.orientation = AOM_OUTPUTS_FIRST;
    assert_tables(inverting_run(self), table_inverse(table_turned(response)), 2e-7);

    self->mirrors->response.orientation = AOM_INPUTS_FIRST;
    self->mirrors->basis = unoriented(basis, "b.fits");
    assert_refused(self, EINVAL, "basis b.fits: shape (5, 5) is square");
    self->mirrors->basis.orientation = AOM_INPUTS_FIRST;
    assert_refused(self, EINVAL, "say which of them were poked");
    self->mirrors->poked = AOM_POKED_ACTUATORS;
    assert_tables(inverting_run(self), table_inverse(response), 2e-7);
    self->mirrors->poked = AOM_POKED_MODES;
    assert_tables(inverting_run(self), table_times(table_turned(basis), table_inverse(response)),
                  2e-7);
}

static void shapes_that_do_not_fit_are_named(void **state)
{
    inverting *self = *state;
    const aom_invert_mirror sound = {
        .response = shaped(table_random(6, 20), (aom_shape){3, {6, 4, 5}}, "r.fits")};
    *self->mirrors = sound;
    self->problem.sensor_mask = unoriented(table_random(5, 4), "m.fits");
    assert_refused(self, EINVAL, "to sensor mask m.fits of shape (5, 4); the sizes agree but");
    /* Each mask in the other's place. */
    self->problem.sensor_mask = unoriented(table_random(2, 3), NULL);
    self->mirrors->mask = unoriented(table_random(4, 5), NULL);
    assert_refused(self, EINVAL, "response r.fits: shape (6, 4, 5) does not fit");
    *self->mirrors = sound;
    self->problem.sensor_mask = unoriented(table_random(4, 5), NULL);
    self->problem.noise = unoriented(table_random(1, 19), "n.fits");
    assert_refused(self, EINVAL, "noise n.fits: shape (1, 19) does not fit sensor mask");
    self->problem = (aom_invert_problem){.mirrors = self->mirrors, .mirror_count = 2};
    self->mirrors[1].response = unoriented(table_random(3, 21), "w.fits");
    assert_refused(self, EINVAL, "to the slopes of response r.fits of shape (4, 5)");
    self->problem.mirror_count = 1;

    self->mirrors->basis = unoriented(table_random(3, 7), NULL);
    assert_refused(self, EINVAL, "3 modes of 7 actuators, but the response is to 6 pokes");
    self->mirrors->basis = unoriented(table_random(6, 9), NULL);
    self->mirrors->mask = unoriented(table_random(3, 3), NULL);
    assert_refused(self, EINVAL, "other than those that were poked");
    *self->mirrors = sound;
    self->mirrors->prior = unoriented(table_random(1, 5), NULL);
    assert_refused(self, EINVAL, "shape (1, 5) is none of one number, (6,) and (6, 6)");
    *self->mirrors = sound;
    self->problem.filter = unoriented(table_random(2, 7), "f.fits");
    assert_refused(self, EINVAL, "filter f.fits: shape (2, 7) does not fit");
    self->problem.filter = (aom_operand){0};
    self->options.method = AOM_INVERT_CG;
    self->problem.start = unoriented(table_random(5, 20), "cm.fits");
    assert_refused(self, EINVAL, "start cm.fits: shape (5, 20) does not fit");
}

static void no_operand_may_hold_nan(void **state)
{
    inverting *self = *state;
    self->options.method = AOM_INVERT_CG;
    aom_invert_mirror *mirror = self->mirrors;
    aom_invert_problem *problem = &self->problem;
    aom_operand *operands[] = {&mirror->mask,   &mirror->basis,        &mirror->avoid,
                               &mirror->prior,  &problem->sensor_mask, &problem->noise,
                               &problem->start, &problem->filter,      &mirror->response};
    mirror->response = table_operand(table_random(3, 8));
    table bad = table_random(3, 8);
    CELL(bad, 2, 5) = NAN;
    for (size_t i = 0; i < COUNT(operands); i++) {
        *operands[i] = unoriented(bad, "bad.fits");
        assert_refused(self, EINVAL, "bad.fits: NaN at [2, 5]");
        *operands[i] = (aom_operand){0};
    }
    assert_refused(self, EINVAL, "no response");
}

static void values_that_make_no_problem_are_refused(void **state)
{
    inverting *self = *state;
    aom_invert_mirror *mirror = self->mirrors;
    table response = table_random(3, 8);
    mirror->response = table_operand(table_zeros(3, 8));
    assert_refused(self, EINVAL, "is zero wherever it is used");
    mirror->response = table_operand(table_times(table_diagonal(3, 1e200), response));
    assert_refused(self, EINVAL, "give it other units");
    mirror->response = table_operand(table_times(table_diagonal(3, 1e-45), response));
    assert_refused(self, ERANGE, "float32 cannot hold");
    mirror->response = table_operand(table_times(table_diagonal(3, 1e45), response));
    assert_refused(self, ERANGE, "float32 cannot hold");

    mirror->response = table_operand(response);
    self->problem.noise = table_operand(table_diagonal(1, -1));
    assert_refused(self, EINVAL, "noise variance of -1");
    self->problem.noise = (aom_operand){0};
    self->problem.sensor_mask = table_operand(table_zeros(1, 8));
    assert_refused(self, EINVAL, "sensor mask that was given is zero everywhere");
    self->problem.sensor_mask = (aom_operand){0};
    mirror->mask = table_operand(table_zeros(1, 3));
    assert_refused(self, EINVAL, "mirror mask that was given is zero everywhere");
    mirror->mask = (aom_operand){0};
    self->problem.filter = table_operand(table_random(3, 3));
    assert_refused(self, EDOM, "leave nothing to control");
    self->problem.filter = (aom_operand){0};

    table prior = table_diagonal(3, 1);
    mirror->prior = table_operand(prior);
    CELL(prior, 2, 0) = 100;
    assert_refused(self, EINVAL, "not symmetric at [2, 0]");
    CELL(prior, 0, 2) = 100;
    assert_refused(self, EDOM, "it is not positive");
    CELL(prior, 1, 1) = -1;
    assert_refused(self, EINVAL, "diagonal is negative at 1");
    mirror->prior = (aom_operand){0};

    mirror->lambda = NAN;
    assert_refused(self, EINVAL, "lambda");
    mirror->lambda = 1e-14;
    mirror->response = table_operand(table_above(response, table_rows(response, 0, 1)));
    assert_refused(self, EDOM, "singular even as it is regularised");
    self->options.modes = 2;
    assert_refused(self, EINVAL, "only the svd method");
}

static void a_job_too_large_is_refused_before_it_starts(void **state)
{
    inverting *self = *state;
    self->mirrors->response = table_operand(table_random(300, 1000));
    self->computing.memory = 1 << 20;
    assert_refused(self, ENOMEM, "MiB of host memory, and 1 MiB are available");
    self->mirrors->response = table_operand(table_random(23001, 2));
    assert_refused(self, EINVAL, "at most 23000 actuators or modes");
}

static bool count_down(void *context, const char *stage, aom_progress progress)
{
    assert_true(strlen(stage) > 0 && progress.done <= progress.total);
    return (*(int *)context)-- > 0;
}

static void it_can_be_stopped_at_every_report(void **state)
{
    inverting *self = *state;
    table response = table_random(8, 20);
    self->mirrors->response = table_operand(response);
    self->mirrors->lambda = 1e-3;
    self->mirrors->prior = table_operand(table_diagonal(8, 1));
    self->problem.filter = table_operand(table_random(1, 8));
    self->options.pair = true;
    int left = 0, allowed = 0, code;
    self->computing.progress = count_down;
    self->computing.context = &left;
    while ((code = inverting_try(self)) == ECANCELED) {
        assert_int_equal(left, -1);
        assert_null(self->result.matrix.data);
        left = ++allowed;
    }
    assert_int_equal(code, 0);
    assert_true(allowed > 5);
}

int main(void)
{
    const inverting_case cholesky = {"cpu", AOM_INVERT_CHOLESKY}, svd = {"cpu", AOM_INVERT_SVD},
                         cg = {"cpu", AOM_INVERT_CG}, gpu_svd = {"cuda:0", AOM_INVERT_SVD};
    const struct CMUnitTest tests[] = {
        inverting_test(a_response_is_read_the_way_round_that_fits, cholesky),
        inverting_test(nothing_square_is_guessed, cholesky),
        inverting_test(shapes_that_do_not_fit_are_named, cholesky),
        inverting_test(no_operand_may_hold_nan, cholesky),
        inverting_test(values_that_make_no_problem_are_refused, cholesky),
        inverting_test(a_job_too_large_is_refused_before_it_starts, cholesky),
        inverting_test(it_can_be_stopped_at_every_report, cholesky),
        inverting_test(it_can_be_stopped_at_every_report, svd),
        inverting_test(it_can_be_stopped_at_every_report, cg),
        inverting_test(it_can_be_stopped_at_every_report, gpu_svd),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
