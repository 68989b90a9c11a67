/* What the conjugate gradient refuses, how it fails, and what it leaves of x when it does. */
#include <errno.h>
#include <math.h>
#include <string.h>

#include "recon/cg/memory.h"
#include "support/equations.h"

typedef struct attempt {
    aom_compute *compute;
    equations e;
    aom_cg_problem problem;
    aom_cg_options options;
} attempt;

static attempt begin(void **state, size_t order, size_t systems)
{
    attempt self = {.compute = equations_open(state)};
    self.e = equations_chain(order, systems);
    return self;
}

static void end(attempt *self)
{
    equations_free(&self->e);
    aom_compute_destroy(self->compute);
}

static void assert_fails(const attempt *self, int code, const char *cause)
{
    aom_error error = {0};
    int found = aom_cg_solve(self->compute, &self->problem, &self->options, NULL, &error);
    assert_contains(error.message, cause);
    assert_int_equal(found, code);
    assert_int_equal(aom_cg_solve(self->compute, &self->problem, &self->options, NULL, NULL), code);
    for (size_t s = 0; s < self->e.systems; s++)
        assert_true(equations_is_untouched(&self->e, s));
}

/* Poses the problem afresh, and makes one change to it. */
#define assert_refused(change, cause)                                                              \
    (t.problem = equations_pose(&t.e, state), t.options = (aom_cg_options){0}, (change),           \
     assert_fails(&t, EINVAL, cause))

static void a_bad_shape_or_option_is_refused(void **state)
{
    attempt t = begin(state, 6, 4);
    assert_refused(t.problem.systems = 0, "no systems");
    assert_refused(t.problem.component_count = 0, "no components");
    assert_refused(t.problem.components = NULL, "no components");
    assert_refused(t.problem.a.order = 0, "order must be from 1");
    assert_refused(t.problem.a.order = SIZE_MAX, "order must be from 1");
    assert_refused(t.problem.a.order = 5, "the components have 6 points, and A's order is 5");
    assert_refused(t.problem.a.form = 7, "7 is no form");
    assert_refused(t.problem.a.values = NULL, "no values");
    assert_refused(t.problem.a.stride = 5, "stride must be from its order, 6");
    assert_refused(t.e.whole.b = NULL, "component 0: it needs both b and x");
    assert_refused(t.e.whole.x = NULL, "both b and x");
    assert_refused(t.e.whole.x_strides.point = 1, "two values in one place");
    assert_refused(t.e.whole.x_strides.system = 1, "two values in one place");
    assert_refused((t.e.whole.x_strides = (aom_cg_strides){1, 5}), "two values in one place");
    assert_refused((t.e.whole.x_strides = (aom_cg_strides){3, 1}), "two values in one place");
    assert_refused((t.e.whole.b = t.e.x, t.e.whole.b_strides = (aom_cg_strides){4, 1}), "x is b");
    assert_refused(t.options.tolerance = -1, "tolerance must be between 0 and 1");
    assert_refused(t.options.tolerance = 1, "tolerance");
    assert_refused(t.options.tolerance = NAN, "tolerance");
    assert_refused(t.options.history = AOM_CG_MOST_HISTORY + 1, "at most 32 directions");
    end(&t);
}

static void bad_vectors_are_refused(void **state)
{
    attempt t = begin(state, 3, 2);
    assert_refused((t.e.whole.weights = (double[]){1, 0, 1}), "weight 1 is 0");
    assert_refused((t.e.whole.weights = (double[]){1, 1, -2}), "weight 2 is -2");
    assert_refused((t.e.whole.weights = (double[]){INFINITY, 1, 1}), "weight 0 is inf");
    assert_refused((t.e.whole.x = (double[6]){0, NAN}, t.options.warm = true),
                   "the starting x is nan at point 1 of system 0");
    assert_refused(t.e.b[5] = NAN, "component 0: b is nan at point 2 of system 1");
    assert_refused((t.e.b[1] = -INFINITY, t.e.whole.b_strides = (aom_cg_strides){2, 1}),
                   "b is -inf at point 0 of system 1");
    end(&t);
}

static void a_bad_matrix_is_refused(void **state)
{
    enum {
        ORDER = 150
    };
    static const struct {
        size_t i, j;
        double value;
        int code;
        const char *cause;
    } flaws[] = {{3, 140, NAN, EINVAL, "A[3][140] is nan"},
                 {149, 70, INFINITY, EINVAL, "A[149][70] is inf"},
                 {9, 9, INFINITY, EINVAL, "A[9][9] is inf"},
                 {0, 149, 0.5, EINVAL, "not symmetric"},
                 {64, 63, -1.000001, EINVAL, "A[64][63] is -1.000001"},
                 {149, 149, 0, EDOM, "not positive definite: A[149][149] is 0"},
                 {0, 0, -2, EDOM, "not positive definite: A[0][0] is -2"}};
    attempt t = begin(state, ORDER, 1);
    for (size_t k = 0; k < COUNT(flaws); k++) {
        double *entry = &t.e.a[flaws[k].i * ORDER + flaws[k].j], before = *entry;
        *entry = flaws[k].value;
        t.problem = equations_pose(&t.e, state);
        assert_fails(&t, flaws[k].code, flaws[k].cause);
        *entry = before;
    }
    assert_refused((t.e.b[7] = 2, t.e.whole.weights = t.e.b), "not symmetric under the weights");
    t.e.a[1] = -1 + 1e-15;
    equations_solve(t.compute, equations_pose(&t.e, state), t.options);
    end(&t);
}

static void bad_sparse_rows_are_refused(void **state)
{
    attempt t = begin(state, 4, 1);
    assert_refused(t.problem.a.starts = NULL, "needs values, starts and columns");
    assert_refused(t.problem.a.columns = NULL, "needs values, starts and columns");
    assert_refused(t.e.starts[2] = 1000, "row 2 ends before it starts");
    assert_refused(t.e.columns[9] = 4, "row 3 names column 4, and the last is 3");
    assert_refused(t.e.columns[3] = 0, "row 1 do not rise: 0 follows 0");
    assert_refused(t.e.starts[0] = 1, "first row starts at 1");
    end(&t);
}

static void a_gpu_takes_no_function(void **state)
{
    attempt t = begin(state, 4, 1);
    assert_refused((void)0, "on the CPU only");
    end(&t);
}

typedef struct saboteur {
    aom_cg_operator honest;
    int calls, code;
} saboteur;

/* Every fourth call fails, or gives NaN. */
static int sabotage(void *context, const double *in, double *out, size_t count)
{
    saboteur *self = context;
    self->honest.apply(self->honest.context, in, out, count);
    if (++self->calls % 4 != 0)
        return 0;
    out[count - 1] = NAN;
    return self->code;
}

static void a_failing_function_ends_the_solve(void **state)
{
    attempt t = begin(state, 20, 2);
    assert_refused(t.problem.a.apply = NULL, "no function");
    assert_refused((t.problem.a.diagonal = NULL, t.options.jacobi = true), "needs the operator's");
    t.options.jacobi = false;
    saboteur s = {.honest = t.problem.a};
    t.problem.a.apply = sabotage;
    t.problem.a.context = &s;
    assert_fails(&t, EDOM, "system 1: the conjugate gradient met NaN or infinity after 2");
    s.code = EPIPE;
    assert_fails(&t, EPIPE, "the operator failed");
    assert_int_equal(s.calls, 16);
    end(&t);
}

static void breakdown_and_overflow_are_errors(void **state)
{
    attempt t = begin(state, 2, 2);
    t.options.keep_unconverged = true;
    memcpy(t.e.b, (double[]){1, 1, 1, -1}, 4 * sizeof(double));
    memcpy(t.e.a, (double[]){1, 2, 2, 1}, 4 * sizeof(double));
    t.problem = equations_pose(&t.e, state);
    assert_fails(&t, EDOM, "system 1: the conjugate gradient broke down");
    memcpy(t.e.a, (double[]){1, 1, 1, 1}, 4 * sizeof(double));
    t.problem = equations_pose(&t.e, state);
    assert_fails(&t, EDOM, "A is not positive definite");
    memcpy(t.e.a, (double[]){1e308, 0, 0, 1e308}, 4 * sizeof(double));
    t.problem = equations_pose(&t.e, state);
    assert_fails(&t, EDOM, "NaN or infinity");
    memcpy(t.e.a, (double[]){1e-100, 0, 0, 1e-100}, 4 * sizeof(double));
    t.e.b[2] = 1e300;
    t.problem = equations_pose(&t.e, state);
    assert_fails(&t, EDOM, "system 1: its solution is beyond the range");
    end(&t);
}

static void a_missed_tolerance_is_an_error(void **state)
{
    attempt t = begin(state, 30, 1);
    t.problem = equations_pose(&t.e, state);
    t.options.most_iterations = 7;
    assert_fails(&t, ERANGE, "after 7 iterations, and misses the tolerance of 1e-09; allow more");
    equations_free(&t.e);
    t.e = equations_random(30, 1, 2);
    t.problem = equations_pose(&t.e, state);
    t.options = (aom_cg_options){.tolerance = 1e-300};
    assert_fails(&t, ERANGE, "rounding allows no better");
    end(&t);
}

/* Only system 1 takes more than one iteration. */
static void a_miss_leaves_solutions_or_nothing(void **state)
{
    enum {
        ORDER = 30,
        SYSTEMS = 4
    };
    attempt t = begin(state, ORDER, SYSTEMS);
    for (size_t i = 0; i < t.e.order * SYSTEMS; i++)
        t.e.b[i] = i / ORDER == 1 ? 1 : sin(M_PI * (double)(i % ORDER + 1) / (ORDER + 1));
    double *truth = equations_truth(&t.e);
    aom_cg_report worst, reports[SYSTEMS];
    t.problem = equations_pose(&t.e, state);
    t.options = (aom_cg_options){.most_iterations = 3, .batch = 2, .reports = reports};
    for (int keep = 0; keep < 2; keep++) {
        aom_error error;
        t.options.keep_unconverged = keep;
        assert_int_equal(aom_cg_solve(t.compute, &t.problem, &t.options, &worst, &error), ERANGE);
        assert_contains(error.message, "system 1:");
        assert_memory_equal(&worst, &reports[1], sizeof worst);
        assert_int_equal(reports[3].iterations, keep);
        assert_int_equal(equations_is_untouched(&t.e, 1), !keep);
        assert_int_equal(equations_is_untouched(&t.e, 3), !keep);
        for (size_t i = 0; i < ORDER; i++)
            assert_at_most(fabs(t.e.x[i] - truth[i]), 1e-9);
    }
    free(truth);
    end(&t);
}

typedef struct watcher {
    const char *stage;
    int64_t done, stop_at;
    int calls;
} watcher;

static bool watch(void *context, const char *stage, aom_progress progress)
{
    watcher *self = context;
    if (strcmp(stage, self->stage) != 0)
        return true;
    assert_in_range(progress.done, self->done, progress.total);
    self->done = progress.done;
    self->calls++;
    return progress.done < self->stop_at;
}

static void progress_rises_and_can_stop_the_work(void **state)
{
    watcher w = {"checking the operator", 0, 0, 0};
    const equations_way *way = *state;
    attempt t = {.compute = computing_open_with(
                     &(aom_compute_options){way->devices, .progress = watch, .context = &w})};
    t.e = equations_chain(40, 4);
    t.problem = equations_pose(&t.e, state);
    t.options.batch = 1;
    assert_fails(&t, ECANCELED, "stopped while checking the operator");
    w = (watcher){"iterating", 0, 0, 0};
    assert_fails(&t, ECANCELED, "stopped while iterating");

    w.stop_at = 51;
    assert_int_equal(aom_cg_solve(t.compute, &t.problem, &t.options, NULL, NULL), ECANCELED);
    assert_at_most(fabs(t.e.x[40] - 20), 1e-9);
    assert_true(equations_is_untouched(&t.e, 2) && equations_is_untouched(&t.e, 3));
    w = (watcher){"iterating", 0, INT64_MAX, 0};
    equations_solve(t.compute, t.problem, t.options);
    assert_int_equal(w.done, 100);
    assert_at_most(12, w.calls);
    end(&t);
}

static void memory_is_checked_first(void **state)
{
    const equations_way *way = *state;
    attempt t = {.compute =
                     computing_open_with(&(aom_compute_options){way->devices, .memory = 9999})};
    t.e = equations_chain(100, 20);
    t.problem = equations_pose(&t.e, state);
    assert_fails(&t, ENOMEM, "MiB of host memory");

    double matrices = (10000.0 * 10000 + 2 * 10000.0 * 8000) * sizeof(double);
    aom_cg_bytes bytes = aom_cg_memory(t.compute, AOM_CG_DENSE, 10000, 0, 8000, NULL);
    assert_at_most(bytes.host, matrices);
    assert_at_most(bytes.gpu, 2 * matrices);
    assert_int_equal(bytes.gpu > 8e8, strcmp(way->devices, "cpu") != 0);
    end(&t);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        equations_tests_of(a_bad_shape_or_option_is_refused, DENSE),
        equations_tests_of(bad_vectors_are_refused, DENSE),
        equations_tests_of(a_bad_matrix_is_refused, DENSE),
        equations_tests_of(a_bad_matrix_is_refused, SPARSE),
        equations_tests_of(bad_sparse_rows_are_refused, SPARSE),
        equations_test(a_gpu_takes_no_function, "cuda:0", MATRIX_FREE),
        equations_test(a_failing_function_ends_the_solve, "cpu", MATRIX_FREE),
        equations_tests(breakdown_and_overflow_are_errors),
        equations_tests(a_missed_tolerance_is_an_error),
        equations_tests(a_miss_leaves_solutions_or_nothing),
        equations_tests_of(progress_rises_and_can_stop_the_work, SPARSE),
        equations_tests_of(memory_is_checked_first, SPARSE),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
