/* The conjugate gradient on several ranks. Each test runs on all of them at once. */
#include <errno.h>
#include <math.h>
#include <string.h>

#include "base/thread.h"
#include "recon/cg/memory.h"
#include "recon/compute.h"
#include "support/algebra.h"
#include "support/equations.h"
#include "support/ranked.h"

static aom_cg_problem pose(equations *self, aom_cg_form form)
{
    return equations_pose(self, (void *[]){&(equations_way){.form = form}});
}

static aom_compute *open_for(aom_cg_form form)
{
    return ranked_open((aom_compute_options){.devices = form == AOM_CG_MATRIX_FREE ? "cpu" : NULL});
}

/* Against Cholesky's method, against one rank, and to the bit among the ranks. */
static void check_solution(equations *self, aom_cg_problem problem, aom_cg_options options,
                           const double *truth)
{
    size_t count = self->order * self->systems;
    double *start = algebra_zeros(count), *shared = algebra_zeros(count);
    memcpy(start, self->x, count * sizeof *start);
    options.tolerance = 1e-12;
    aom_compute *compute = open_for(problem.a.form);
    aom_cg_report together = equations_solve(compute, problem, options);
    assert_at_most(equations_error(self, truth), 1e-10);
    aom_error error;
    assert_ok(aom_party_compare(ranked_party(), "x", self->x, count * sizeof *self->x, &error));
    assert_ok(aom_party_compare(ranked_party(), "reports", &together, sizeof together, &error));

    memcpy(shared, self->x, count * sizeof *shared);
    memcpy(self->x, start, count * sizeof *start);
    aom_compute_attach(compute, NULL);
    aom_cg_report alone = equations_solve(compute, problem, options);
    assert_at_most(equations_error(self, shared), 1e-11);
    assert_at_most(fabs((double)alone.iterations - (double)together.iterations), 2);
    aom_compute_destroy(compute);
    free(start);
    free(shared);
}

static void check_forms(equations self, aom_cg_options options)
{
    double *truth = equations_truth(&self);
    for (aom_cg_form form = AOM_CG_DENSE; form <= AOM_CG_MATRIX_FREE; form++) {
        for (size_t i = 0; i < self.order * self.systems; i++)
            self.x[i] = options.warm ? 0.9 * truth[i] : EQUATIONS_UNTOUCHED;
        check_solution(&self, pose(&self, form), options, truth);
    }
    free(truth);
    equations_free(&self);
}

static void test_every_form_agrees_with_one_rank(void **state)
{
    (void)state;
    check_forms(equations_random(101, 1, 2), (aom_cg_options){0});
    check_forms(equations_random(400, 70, 5), (aom_cg_options){.jacobi = true, .history = 3});
    check_forms(equations_random(50, 5, 49), (aom_cg_options){.warm = true, .history = 1});
}

static void test_ranks_may_outnumber_the_points(void **state)
{
    (void)state;
    check_forms(equations_random(1, 3, 1), (aom_cg_options){.jacobi = true});
    check_forms(equations_random(2, 1, 1), (aom_cg_options){0});
}

static void test_rows_may_reach_anywhere_or_nowhere(void **state)
{
    (void)state;
    check_forms(equations_random(31, 2, 0), (aom_cg_options){0});
    equations self = equations_random(90, 3, 0);
    uint64_t seed = 5;
    for (int link = 0; link < 40; link++) {
        size_t i = random_next(&seed) % 90, j = (i + 1 + random_next(&seed) % 89) % 90;
        self.a[i * 90 + j] = self.a[j * 90 + i] = -0.5;
        self.a[i * 90 + i] += 0.5;
        self.a[j * 90 + j] += 0.5;
    }
    check_forms(self, (aom_cg_options){.jacobi = true});
}

static void test_the_narrowest_batch_serves_all(void **state)
{
    (void)state;
    check_forms(equations_random(40, 7, 3), (aom_cg_options){.batch = 5 - (size_t)ranked_rank()});
}

/* Only the last rank's points set b's scale, which all must use. */
static void test_weighted_components_straddle_the_ranks(void **state)
{
    (void)state;
    equations self = equations_random(60, 2, 4);
    self.b[59] = 1e6;
    double weights[60], *truth = equations_truth(&self);
    for (size_t i = 0; i < 60; i++) {
        weights[i] = ldexp(1, (int)(i % 3));
        for (size_t j = 0; j < 60; j++)
            self.a[i * 60 + j] /= weights[i];
        self.b[i] /= weights[i];
        self.b[60 + i] /= weights[i];
    }
    const aom_cg_component parts[] = {{7, self.b, self.x, {1, 60}, {1, 60}, weights},
                                      {0},
                                      {53, self.b + 7, self.x + 7, {1, 60}, {1, 60}, weights + 7}};
    for (aom_cg_form form = AOM_CG_DENSE; form <= AOM_CG_MATRIX_FREE; form++) {
        aom_cg_problem problem = pose(&self, form);
        problem.components = parts;
        problem.component_count = COUNT(parts);
        check_solution(&self, problem, (aom_cg_options){.jacobi = true}, truth);
    }
    free(truth);
    equations_free(&self);
}

/* Spoils the other ranks' rows of A, once it has been checked and compared. */
static bool spoil_others(void *context, const char *stage, aom_progress progress)
{
    (void)progress;
    equations *self = context;
    aom_portion own = aom_party_share(ranked_party(), self->order);
    for (size_t i = 0; strcmp(stage, "iterating") == 0 && i < self->order; i++) {
        if (i >= own.first && i < own.end)
            continue;
        for (size_t j = 0; j < self->order; j++)
            self->a[i * self->order + j] = NAN;
        for (size_t k = self->starts[i]; k < self->starts[i + 1]; k++)
            self->values[k] = NAN;
    }
    return true;
}

static void test_a_rank_uses_only_its_own_rows(void **state)
{
    (void)state;
    for (aom_cg_form form = AOM_CG_DENSE; form <= AOM_CG_MATRIX_FREE; form++) {
        equations self = equations_random(64, 2, 3);
        double *truth = equations_truth(&self);
        aom_compute *compute =
            ranked_open((aom_compute_options){"cpu", .progress = spoil_others, .context = &self});
        equations_solve(compute, pose(&self, form), (aom_cg_options){0});
        assert_true(isnan(self.a[ranked_rank() == 0 ? 64 * 64 - 1 : 0]));
        assert_at_most(equations_error(&self, truth), 1e-8);
        aom_compute_destroy(compute);
        free(truth);
        equations_free(&self);
    }
}

static void test_ranks_divide_the_vectors_and_the_cores(void **state)
{
    (void)state;
    int ranks = aom_party_count(ranked_party()), cores = aom_thread_cores(NULL, 0);
    aom_compute *compute = ranked_open((aom_compute_options){.devices = "cpu"});
    aom_cg_options options = {.history = 32, .batch = 16};
    double shared = aom_cg_memory(compute, AOM_CG_SPARSE, 1000000, 5000000, 16, &options).host;
    assert_int_equal(aom_compute_threads(compute), cores > ranks ? cores / ranks : 1);
    aom_compute_attach(compute, NULL);
    double alone = aom_cg_memory(compute, AOM_CG_SPARSE, 1000000, 5000000, 16, &options).host;
    assert_at_most(shared, alone * (1.0 / ranks + 0.1));
    assert_int_equal(aom_compute_threads(compute), cores);
    aom_compute_destroy(compute);
}

static int try_solving(aom_compute_options computing, aom_cg_problem problem,
                       aom_cg_options options, aom_error *error)
{
    aom_compute *compute = ranked_open(computing);
    int code = aom_cg_solve(compute, &problem, &options, NULL, error);
    aom_compute_destroy(compute);
    return code;
}

static void test_another_problem_on_one_rank_is_refused(void **state)
{
    (void)state;
    aom_error error;
    for (int change = 0; change < 4; change++) {
        equations self = equations_chain(30, 2);
        aom_cg_options options = {0};
        double *const changed[] = {self.a, self.a, self.b + 31, &options.tolerance};
        if (ranked_is_last())
            *changed[change] += 1e-7;
        aom_cg_problem problem = pose(&self, change % 2 ? AOM_CG_SPARSE : AOM_CG_DENSE);
        assert_last_blamed(try_solving((aom_compute_options){0}, problem, options, &error), EPROTO,
                           "differ in the equations");
        assert_true(equations_is_untouched(&self, 0));
        equations_free(&self);
    }
}

static int fail_later(void *context, const double *in, double *out, size_t count)
{
    int *left = context;
    for (size_t i = 0; i < 30 * count; i++)
        out[i] = (double)(i + 1) * in[i];
    return ranked_is_last() && (*left)-- == 0 ? EIO : 0;
}

static void test_a_failure_on_one_rank_ends_all(void **state)
{
    (void)state;
    aom_error error;
    aom_cg_options usual = {0};
    equations self = equations_chain(30, 1);
    aom_cg_problem problem = pose(&self, AOM_CG_SPARSE), free_of_matrix = problem;
    aom_compute_options cancelling = {.progress = ranked_cancel_last, .context = &(int){5}};
    assert_last_blamed(try_solving(cancelling, problem, usual, &error), ECANCELED,
                       "while iterating");
    assert_last_blamed(
        try_solving((aom_compute_options){.memory = ranked_is_last()}, problem, usual, &error),
        ENOMEM, "host memory");
    free_of_matrix.a =
        (aom_cg_operator){AOM_CG_MATRIX_FREE, 30, .apply = fail_later, .context = &(int){4}};
    assert_last_blamed(
        try_solving((aom_compute_options){.devices = "cpu"}, free_of_matrix, usual, &error), EIO,
        "the operator failed");
    self.b[3] = ranked_is_last() ? NAN : 1;
    assert_last_blamed(try_solving((aom_compute_options){0}, problem, usual, &error), EINVAL,
                       "b is nan");
    assert_int_equal(try_solving((aom_compute_options){0}, problem, usual, NULL), EINVAL);
    assert_true(equations_is_untouched(&self, 0));
    equations_free(&self);
}

static void test_all_ranks_see_the_method_fail(void **state)
{
    (void)state;
    aom_error error;
    equations self = equations_chain(30, 1);
    assert_int_equal(try_solving((aom_compute_options){0}, pose(&self, AOM_CG_DENSE),
                                 (aom_cg_options){.most_iterations = 4}, &error),
                     ERANGE);
    assert_contains(error.message, "after 4 iterations");
    self.a[28 * 30 + 29] = self.a[29 * 30 + 28] = -9;
    assert_int_equal(try_solving((aom_compute_options){0}, pose(&self, AOM_CG_SPARSE),
                                 (aom_cg_options){0}, &error),
                     EDOM);
    assert_contains(error.message, "not positive definite");
    equations_free(&self);
}

static void test_another_job_on_one_rank_is_refused(void **state)
{
    (void)state;
    aom_error error;
    equations self = equations_chain(30, 1);
    int code = ranked_is_last() ? aom_party_compare(ranked_party(), "nothing", NULL, 0, &error)
                                : try_solving((aom_compute_options){0}, pose(&self, AOM_CG_DENSE),
                                              (aom_cg_options){0}, &error);
    assert_last_blamed(code, EPROTO, "other work");
    equations_free(&self);
}

int main(int argc, char **argv)
{
    (void)argc;
    /* Failures come first, to show that a party outlasts them. */
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_another_problem_on_one_rank_is_refused),
        cmocka_unit_test(test_another_job_on_one_rank_is_refused),
        cmocka_unit_test(test_a_failure_on_one_rank_ends_all),
        cmocka_unit_test(test_all_ranks_see_the_method_fail),
        cmocka_unit_test(test_every_form_agrees_with_one_rank),
        cmocka_unit_test(test_ranks_may_outnumber_the_points),
        cmocka_unit_test(test_rows_may_reach_anywhere_or_nowhere),
        cmocka_unit_test(test_the_narrowest_batch_serves_all),
        cmocka_unit_test(test_weighted_components_straddle_the_ranks),
        cmocka_unit_test(test_a_rank_uses_only_its_own_rows),
        cmocka_unit_test(test_ranks_divide_the_vectors_and_the_cores),
    };
    return ranked_main(argv, tests);
}
