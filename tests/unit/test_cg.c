/* The conjugate gradient's reference values, and what each of its options does. */
#include <errno.h>
#include <math.h>
#include <string.h>

#include "support/algebra.h"
#include "support/equations.h"

static void a_chain_of_100_takes_50_iterations(void **state)
{
    aom_compute *compute = equations_open(state);
    equations e = equations_chain(100, 1);
    aom_cg_report report = equations_solve(compute, equations_pose(&e, state), (aom_cg_options){0});
    assert_int_equal(report.iterations, 50);
    assert_true(report.first_residual == 1);
    assert_at_most(report.last_residual, 1e-9);
    assert_at_most(report.recomputed_residual, 1e-9);
    for (int i = 1; i <= 100; i++)
        assert_at_most(fabs(e.x[i - 1] - i * (101 - i) / 2.0), 1e-9);
    equations_free(&e);
    aom_compute_destroy(compute);
}

static void three_components_are_coupled(void **state)
{
    static const double coupling[3][3] = {{2, 1, 0}, {1, 2, 1}, {0, 1, 2}};
    static const double shares[] = {0.5, 0, 1.5};
    aom_compute *compute = equations_open(state);
    equations chain = equations_chain(20, 1), e = equations_create(60, 1);
    double b[3][20], x[3][20];
    for (size_t i = 0; i < 60; i++) {
        b[i / 20][i % 20] = floor((double)i / 20) + 1;
        for (size_t j = 0; j < 60; j++)
            e.a[i * 60 + j] = coupling[i / 20][j / 20] * chain.a[i % 20 * 20 + j % 20];
    }
    aom_cg_component components[3];
    for (size_t c = 0; c < 3; c++)
        components[c] = (aom_cg_component){.length = 20, .b = b[c], .x = x[2 - c]};
    equations_solve(compute, (aom_cg_problem){equations_pose(&e, state).a, components, 3, 1},
                    (aom_cg_options){0});
    for (size_t c = 0; c < 3; c++)
        for (int i = 1; i <= 20; i++)
            assert_at_most(fabs(x[2 - c][i - 1] - shares[c] * i * (21 - i) / 2), 1e-7);
    equations_free(&chain);
    equations_free(&e);
    aom_compute_destroy(compute);
}

/* R = [[1, 0], [1, 1], [0, 2]], and A = Rt R + I. K takes the place of Rt, a row for each mirror.
 */
static void a_control_matrix_is_solved_in_place(void **state)
{
    static const double expected[2][3] = {{6, 5, -2}, {-1, 2, 6}};
    aom_compute *compute = equations_open(state);
    equations e = equations_create(2, 3);
    memcpy(e.a, (double[]){3, 1, 1, 6}, 4 * sizeof(double));
    double k[2][3] = {{1, 1, 0}, {0, 1, 2}};
    aom_cg_component mirrors[] = {
        {1, k[0], k[0], {3, 1}, {3, 1}, NULL}, {0}, {1, k[1], k[1], {3, 1}, {3, 1}, NULL}};
    aom_error error;
    aom_cg_problem problem = {equations_pose(&e, state).a, mirrors, 3, 3};
    assert_ok(aom_cg_solve(compute, &problem, NULL, NULL, &error));
    for (size_t i = 0; i < 6; i++)
        assert_at_most(fabs(k[i / 3][i % 3] - expected[i / 3][i % 3] / 17), 1e-14);
    equations_free(&e);
    aom_compute_destroy(compute);
}

/* The method as a textbook has it. Returns the relative residual. */
static double iterate_plainly(const equations *e, const double *w, bool jacobi, size_t iterations,
                              double *x)
{
    size_t n = e->order;
    double *r = algebra_zeros(3 * n), *p = r + n, *q = p + n, previous = INFINITY, rr = 0, bb = 0;
    memcpy(r, e->b, n * sizeof *r);
    memset(x, 0, n * sizeof *x);
    for (; iterations > 0; iterations--) {
        double rho = 0, curvature = 0;
        for (size_t i = 0; i < n; i++) {
            q[i] = jacobi ? r[i] / e->a[i * n + i] : r[i];
            rho += w[i] * q[i] * r[i];
        }
        for (size_t i = 0; i < n; i++)
            p[i] = q[i] + rho / previous * p[i];
        algebra_analyse(e->a, n, n, p, q);
        for (size_t i = 0; i < n; i++)
            curvature += w[i] * q[i] * p[i];
        algebra_add_up(p, 1, n, &(double){rho / curvature}, x);
        algebra_add_up(q, 1, n, &(double){-rho / curvature}, r);
        previous = rho;
    }
    for (size_t i = 0; i < n; i++) {
        rr += w[i] * r[i] * r[i];
        bb += w[i] * e->b[i] * e->b[i];
    }
    free(r);
    return sqrt(rr / bb);
}

/* Leaves the solution as it is, and A symmetric only under the weights. */
static void divide_rows(equations *e, const double *weights)
{
    for (size_t i = 0; i < e->order * e->order; i++)
        e->a[i] /= weights[i / e->order];
    for (size_t i = 0; i < e->order * e->systems; i++)
        e->b[i] /= weights[i % e->order];
}

static void any_history_gives_the_textbook_iterates(void **state)
{
    enum {
        ORDER = 50
    };
    static const size_t histories[] = {1, 10, 3, AOM_CG_MOST_HISTORY};
    aom_compute *compute = equations_open(state);
    equations e = equations_chain(ORDER, 1);
    double weights[ORDER], truth[ORDER];
    for (size_t i = 0; i < ORDER; i++)
        weights[i] = i < 20 ? 1 : 1.5 + sin((double)i);
    divide_rows(&e, weights);
    aom_cg_component components[] = {
        {.length = 20, .b = e.b, .x = e.x},
        {.length = ORDER - 20, .b = e.b + 20, .x = e.x + 20, .weights = weights + 20}};
    aom_cg_problem problem = {equations_pose(&e, state).a, components, 2, 1};
    for (size_t stop = 9; stop <= 11; stop++) {
        for (size_t k = 0; k < COUNT(histories); k++) {
            aom_cg_options options = {.most_iterations = stop,
                                      .history = histories[k],
                                      .jacobi = (k + stop) % 2,
                                      .keep_unconverged = true};
            double residual = iterate_plainly(&e, weights, options.jacobi, stop, truth);
            aom_cg_report report;
            assert_int_equal(aom_cg_solve(compute, &problem, &options, &report, NULL), ERANGE);
            assert_int_equal(report.iterations, stop);
            assert_at_most(equations_error(&e, truth), 1e-13);
            assert_at_most(fabs(report.last_residual / residual - 1), 1e-11);
            assert_at_most(fabs(report.recomputed_residual / residual - 1), 1e-11);
        }
    }
    equations_free(&e);
    aom_compute_destroy(compute);
}

static void weights_make_an_operator_symmetric(void **state)
{
    enum {
        ORDER = 37
    };
    aom_compute *compute = equations_open(state);
    equations e = equations_random(ORDER, 5, 3);
    double weights[ORDER], *truth = equations_truth(&e);
    for (size_t i = 0; i < ORDER; i++)
        weights[i] = 1 + (double)(i % 7);
    divide_rows(&e, weights);
    aom_cg_problem problem = equations_pose(&e, state);
    e.whole.weights = weights;
    for (int jacobi = 0; jacobi < 2; jacobi++) {
        equations_solve(compute, problem, (aom_cg_options){.jacobi = jacobi});
        assert_at_most(equations_error(&e, truth), 1e-8);
    }
    free(truth);
    equations_free(&e);
    aom_compute_destroy(compute);
}

static void jacobi_undoes_a_bad_scaling(void **state)
{
    enum {
        ORDER = 40
    };
    aom_compute *compute = equations_open(state);
    equations e = equations_random(ORDER, 2, 2);
    for (size_t i = 0; i < ORDER; i++)
        for (size_t j = 0; j < ORDER; j++)
            e.a[i * ORDER + j] *= pow(1.1, (double)(i + j));
    double *truth = equations_truth(&e);
    aom_cg_report plain = equations_solve(compute, equations_pose(&e, state), (aom_cg_options){0});
    aom_cg_report scaled =
        equations_solve(compute, equations_pose(&e, state), (aom_cg_options){.jacobi = true});
    assert_at_most(2 * scaled.iterations, plain.iterations);
    assert_at_most(equations_error(&e, truth), 1e-8);
    free(truth);
    equations_free(&e);
    aom_compute_destroy(compute);
}

/* A sum of k eigenvectors takes k iterations. */
static void each_system_stops_by_itself(void **state)
{
    enum {
        ORDER = 30,
        SYSTEMS = 4
    };
    aom_compute *compute = equations_open(state);
    equations e = equations_chain(ORDER, SYSTEMS);
    memset(e.b, 0, sizeof(double[SYSTEMS][ORDER]));
    for (size_t s = 0; s < SYSTEMS; s++)
        for (size_t k = 1; k <= s * s; k++)
            for (size_t i = 0; i < ORDER; i++)
                e.b[s * ORDER + i] += sin(M_PI * (double)(3 * k * (i + 1)) / (ORDER + 1));
    aom_cg_report reports[SYSTEMS];
    double *truth = equations_truth(&e);
    aom_cg_report worst =
        equations_solve(compute, equations_pose(&e, state), (aom_cg_options){.reports = reports});
    for (size_t s = 0; s < SYSTEMS; s++)
        assert_int_equal(reports[s].iterations, s * s);
    assert_int_equal(worst.iterations, 9);
    assert_memory_equal(&reports[0], &(aom_cg_report){0}, sizeof reports[0]);
    assert_at_most(equations_error(&e, truth), 1e-10);
    free(truth);
    equations_free(&e);
    aom_compute_destroy(compute);
}

/* The tolerance is loose, so that one more iteration would show. */
static void a_frozen_system_keeps_its_bits(void **state)
{
    enum {
        ORDER = 60
    };
    aom_compute *compute = equations_open(state);
    equations e = equations_chain(ORDER, 2);
    for (size_t i = 0; i < ORDER; i++)
        e.b[i] = (i % 2 ? 1 : -1) * sin(M_PI * (double)(i + 1) / (ORDER + 1)) + 1e-4 * e.b[i];
    aom_cg_report reports[2];
    aom_cg_options options = {.tolerance = 1e-3, .reports = reports};
    equations_solve(compute, equations_pose(&e, state), options);
    assert_at_most(reports[0].iterations + 20, reports[1].iterations);
    assert_at_most(1e-5, reports[0].recomputed_residual);
    double beside_a_slow_one[ORDER];
    memcpy(beside_a_slow_one, e.x, sizeof beside_a_slow_one);
    memset(e.b + ORDER, 0, sizeof beside_a_slow_one);
    equations_solve(compute, equations_pose(&e, state), options);
    assert_memory_equal(e.x, beside_a_slow_one, sizeof beside_a_slow_one);
    equations_free(&e);
    aom_compute_destroy(compute);
}

static void a_warm_start_saves_iterations(void **state)
{
    enum {
        ORDER = 80,
        SYSTEMS = 3
    };
    aom_compute *compute = equations_open(state);
    equations e = equations_random(ORDER, SYSTEMS, 4);
    aom_cg_report cold = equations_solve(compute, equations_pose(&e, state), (aom_cg_options){0});
    double before[SYSTEMS][ORDER];
    memcpy(before, e.x, sizeof before);
    aom_cg_report again =
        equations_solve(compute, equations_pose(&e, state), (aom_cg_options){.warm = true});
    assert_int_equal(again.iterations, 0);
    assert_memory_equal(e.x, before, sizeof before);

    for (size_t i = 0; i < ORDER; i++) {
        e.a[i * ORDER + i] += 1e-5;
        e.b[i] = 0;
    }
    double *truth = equations_truth(&e);
    aom_cg_report warm =
        equations_solve(compute, equations_pose(&e, state), (aom_cg_options){.warm = true});
    assert_at_most(warm.first_residual, 1e-5);
    assert_at_most(2 * warm.iterations, cold.iterations);
    assert_at_most(equations_error(&e, truth), 1e-8);
    free(truth);
    equations_free(&e);
    aom_compute_destroy(compute);
}

/* Rounding in so large an x leaves a residual that the recurrence knows nothing of. */
static void a_drifted_recurrence_is_not_believed(void **state)
{
    aom_compute *compute = equations_open(state);
    equations e = equations_random(30, 2, 2);
    double *truth = equations_truth(&e);
    for (size_t i = 0; i < e.order; i++)
        e.x[i] = 1e11 * sin((double)i);
    aom_cg_report report =
        equations_solve(compute, equations_pose(&e, state), (aom_cg_options){.warm = true});
    assert_at_most(report.recomputed_residual, 1e-9);
    assert_at_most(equations_error(&e, truth), 1e-8);
    free(truth);
    equations_free(&e);
    aom_compute_destroy(compute);
}

static void the_size_of_b_does_not_matter(void **state)
{
    static const double sizes[] = {1, 0x1p-900, 0x1p900};
    aom_compute *compute = equations_open(state);
    equations e = equations_chain(10, COUNT(sizes));
    for (size_t i = 0; i < e.order * e.systems; i++)
        e.b[i] = sizes[i / 10];
    equations_solve(compute, equations_pose(&e, state), (aom_cg_options){0});
    for (size_t s = 0; s < e.systems; s++)
        for (int i = 1; i <= 10; i++)
            assert_at_most(fabs(e.x[s * 10 + i - 1] / sizes[s] - i * (11 - i) / 2.0), 1e-12);
    equations_free(&e);
    aom_compute_destroy(compute);
}

static void strides_are_heeded_and_gaps_left_alone(void **state)
{
    enum {
        ORDER = 9,
        SYSTEMS = 5
    };
    aom_compute *compute = equations_open(state);
    equations e = equations_random(ORDER, SYSTEMS, ORDER);
    double *truth = equations_truth(&e), a[ORDER][ORDER + 2], x[ORDER][SYSTEMS + 1][2] = {0};
    for (size_t i = 0; i < ORDER; i++)
        for (size_t j = 0; j < ORDER + 2; j++)
            a[i][j] = j < ORDER ? e.a[i * ORDER + j] : NAN;
    aom_cg_problem problem = equations_pose(&e, state);
    problem.a.values = (const double *)a;
    problem.a.stride = ORDER + 2;
    e.whole.x = (double *)x;
    e.whole.x_strides = (aom_cg_strides){COUNT(x[0]) * 2, 2};
    equations_solve(compute, problem, (aom_cg_options){.batch = 2});
    for (size_t i = 0; i < ORDER; i++) {
        for (size_t s = 0; s < SYSTEMS; s++) {
            assert_at_most(fabs(x[i][s][0] - truth[s * ORDER + i]), 1e-9);
            assert_true(x[i][s][1] == 0 && x[i][SYSTEMS][0] == 0);
        }
    }
    free(truth);
    equations_free(&e);
    aom_compute_destroy(compute);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        equations_tests(a_chain_of_100_takes_50_iterations),
        equations_tests(three_components_are_coupled),
        equations_tests(a_control_matrix_is_solved_in_place),
        equations_tests(any_history_gives_the_textbook_iterates),
        equations_tests(weights_make_an_operator_symmetric),
        equations_tests(jacobi_undoes_a_bad_scaling),
        equations_tests(each_system_stops_by_itself),
        equations_tests(a_frozen_system_keeps_its_bits),
        equations_tests(a_warm_start_saves_iterations),
        equations_tests(a_drifted_recurrence_is_not_believed),
        equations_tests(the_size_of_b_does_not_matter),
        equations_tests_of(strides_are_heeded_and_gaps_left_alone, DENSE),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
