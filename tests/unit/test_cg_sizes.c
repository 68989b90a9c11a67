/* The conjugate gradient against Cholesky, at sizes that cut its work up in each different way. */
#include <math.h>
#include <string.h>

#include "support/algebra.h"
#include "support/equations.h"

static void every_shape_agrees_with_cholesky(void **state)
{
    static const struct {
        size_t order, systems, reach, batch;
    } shapes[] = {{1, 1, 0, 0},     {1, 40, 0, 0},   {33, 1, 5, 0},   {70, 1, 12, 0},
                  {300, 1, 300, 0}, {131, 2, 40, 0}, {257, 3, 2, 0},  {45, 7, 20, 0},
                  {64, 16, 9, 0},   {37, 33, 3, 0},  {41, 70, 1, 32}, {20, 5, 2, 1}};
    aom_compute *compute = equations_open(state);
    for (size_t k = 0; k < COUNT(shapes); k++) {
        equations e = equations_random(shapes[k].order, shapes[k].systems, shapes[k].reach);
        double *truth = equations_truth(&e);
        equations_solve(compute, equations_pose(&e, state),
                        (aom_cg_options){.batch = shapes[k].batch, .jacobi = k % 2});
        assert_at_most(equations_error(&e, truth), 1e-8);
        free(truth);
        equations_free(&e);
    }
    aom_compute_destroy(compute);
}

/* The second mirror does nothing that the first cannot, so lambda alone keeps A from singular. */
static void overlapping_mirrors_agree_with_cholesky(void **state)
{
    enum {
        SLOPES = 30,
        TWEETER = 20,
        ORDER = 24
    };
    aom_compute *compute = equations_open(state);
    equations source = equations_random(SLOPES, TWEETER, 0), e = equations_create(ORDER, SLOPES);
    double response[ORDER][SLOPES] = {0}, largest = 0;
    for (size_t i = 0; i < TWEETER; i++) {
        const double *pattern = source.b + i * SLOPES;
        algebra_add_up(pattern, 1, SLOPES, &(double){pow(0.7, (double)i)}, response[i]);
        algebra_add_up(response[i], 1, SLOPES, &(double){1}, response[TWEETER + i % 4]);
    }
    for (size_t i = 0; i < ORDER; i++) {
        algebra_analyse((const double *)response, ORDER, SLOPES, response[i], e.a + i * ORDER);
        largest = fmax(largest, e.a[i * ORDER + i]);
        for (size_t s = 0; s < SLOPES; s++)
            e.b[s * ORDER + i] = response[i][s];
    }
    for (size_t i = 0; i < ORDER; i++)
        e.a[i * ORDER + i] += 1e-8 * largest;
    double *truth = equations_truth(&e);
    aom_cg_report report = equations_solve(compute, equations_pose(&e, state), (aom_cg_options){0});
    assert_in_range(report.iterations, 2 * e.order, 1000);
    assert_at_most(equations_error(&e, truth), 1e-6);
    free(truth);
    equations_free(&source);
    equations_free(&e);
    aom_compute_destroy(compute);
}

static void the_bits_repeat(void **state)
{
    const equations_way *way = *state;
    aom_compute *compute =
        computing_open_with(&(aom_compute_options){.devices = way->devices, .threads = 5});
    equations e = equations_random(300, 90, 3);
    double *truth = equations_truth(&e), *first = algebra_zeros(e.order * e.systems);
    size_t bytes = e.order * e.systems * sizeof *first;
    equations_solve(compute, equations_pose(&e, state), (aom_cg_options){.jacobi = true});
    assert_at_most(equations_error(&e, truth), 1e-8);
    memcpy(first, e.x, bytes);
    memset(e.x, 0, bytes);
    equations_solve(compute, equations_pose(&e, state), (aom_cg_options){.jacobi = true});
    assert_memory_equal(e.x, first, bytes);
    free(first);
    free(truth);
    equations_free(&e);
    aom_compute_destroy(compute);
}

/* Pairs of points half the order apart, each with [[2, 1], [1, 2]]: two eigenvalues, so two
 * iterations. */
static void solve_pairs(aom_compute *compute, size_t order, size_t systems)
{
    size_t half = order / 2, *starts = calloc(order + 1, sizeof *starts);
    uint32_t *columns = calloc(2 * order, sizeof *columns);
    assert_true(starts && columns);
    double *values = algebra_zeros(2 * order), *x = algebra_zeros(order * systems);
    for (size_t i = 0; i < order; i++) {
        starts[i + 1] = 2 * i + 2;
        for (size_t k = 0; k < 2; k++) {
            columns[2 * i + k] = (uint32_t)(i % half + k * half);
            values[2 * i + k] = i / half == k ? 2 : 1;
        }
    }
    for (size_t i = 0; i < order * systems; i++)
        x[i] = (double)(2 * (i % 1009) + (i % order < half ? i + half : i - half) % 1009);
    aom_cg_component whole = {.length = order, .b = x, .x = x};
    aom_cg_operator a = {AOM_CG_SPARSE, order, values, .starts = starts, .columns = columns};
    aom_cg_report report = equations_solve(compute, (aom_cg_problem){a, &whole, 1, systems},
                                           (aom_cg_options){.history = 2, .batch = systems});
    assert_int_equal(report.iterations, 2);
    for (size_t i = 0; i < order * systems; i++)
        assert_at_most(fabs(x[i] - (double)(i % 1009)), 1e-8);
    free(starts);
    free(columns);
    free(values);
    free(x);
}

static void long_vectors_and_wide_batches_are_whole(void **state)
{
    aom_compute *compute = equations_open(state);
    solve_pairs(compute, 300002, 1);
    solve_pairs(compute, 65534, 1);
    solve_pairs(compute, 65536, 1);
    solve_pairs(compute, 1100, 4100);
    aom_compute_destroy(compute);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        equations_tests(every_shape_agrees_with_cholesky),
        equations_tests(overlapping_mirrors_agree_with_cholesky),
        equations_tests(the_bits_repeat),
        equations_tests_of(long_vectors_and_wide_batches_are_whole, SPARSE),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
