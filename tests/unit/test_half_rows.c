/* Storing rows as float16, against the plain conversion of one double at a time. */
#include "support/problem.h"

#include <float.h>
#include <math.h>

#include "array/half.h"
#include "engine/half_rows.h"
#include "support/testing.h"

enum {
    ROWS = 80,
    COLUMNS = 531,
};

/* The largest value lands in [2^14, 2^15), unless the scale would then be subnormal. */
static double scale_of(const problem *posed, size_t row)
{
    double largest = 0;
    for (size_t c = 0; c < posed->view.columns; c++)
        largest = fmax(largest, fabsf(*problem_weight(posed, row, c)));
    return largest > 0 ? fmax(ldexp(1, ilogb(largest) - 14), FLT_MIN) : FLT_MIN;
}

static void check_row(const problem *posed, size_t row, const uint16_t *stored, aom_rounding *sums)
{
    double scale = scale_of(posed, row);
    for (size_t c = 0; c < posed->view.columns; c++) {
        double weight = *problem_weight(posed, row, c);
        if (stored[c] != aom_half_from_double(weight / scale))
            fail_because("%a in row %zu became %#x", weight, row, stored[c]);
        sums->error += pow(weight - aom_half_to_float(stored[c]) * scale, 2);
        sums->size += weight * weight;
    }
    assert_int_equal(stored[posed->view.columns], 0);
}

/* Frees the problem. */
static void check(problem posed)
{
    size_t rows = posed.view.rows, stride = posed.view.columns + 5;
    float *scales = calloc(rows, sizeof *scales);
    uint16_t *stored = calloc(rows * stride, sizeof *stored);
    assert_true(scales && stored);
    aom_rounding reported = {0}, sums = {0};
    aom_half_scales(&posed.view, scales);
    aom_half_copy(stored, stride, &posed.view, scales, &reported);
    for (size_t r = 0; r < rows; r++) {
        assert_true(scales[r] == scale_of(&posed, r));
        check_row(&posed, r, stored + r * stride, &sums);
    }
    assert_true(fabs(reported.error - sums.error) <= 1e-5 * sums.error);
    assert_true(fabs(reported.size - sums.size) <= 1e-5 * sums.size);
    free(stored);
    free(scales);
    problem_free(&posed);
}

/* Within a row, the values go down past the smallest that float16 has. */
static void draw_row(const problem *posed, size_t row, double magnitude)
{
    for (size_t c = 0; c < posed->view.columns; c++) {
        float *weight = problem_weight(posed, row, c);
        *weight = (float)ldexp(*weight * magnitude, -(int)(c % 45));
    }
}

static void rows_of_all_magnitudes_round_to_nearest(void **state)
{
    (void)state;
    for (problem_storage storage = 0; storage < PROBLEM_STORAGES; storage++) {
        problem posed = problem_create((problem_shape){ROWS, COLUMNS}, storage, storage);
        for (size_t r = 0; r < ROWS; r++)
            draw_row(&posed, r, r % 40 == 0 ? 0 : pow(10, (double)r - 41));
        *problem_weight(&posed, ROWS - 1, COLUMNS - 1) = -FLT_MAX;
        check(posed);
    }
}

static void the_loss_is_summed_at_any_magnitude(void **state)
{
    (void)state;
    for (int exponent = -39; exponent <= 38; exponent++) {
        problem posed = problem_create((problem_shape){2, COLUMNS}, PROBLEM_BY_ROWS, 1);
        for (size_t r = 0; r < 2; r++)
            draw_row(&posed, r, exponent < -38 ? 0 : pow(10, exponent));
        check(posed);
    }
}

/* Every float16 below 2^15, the tie above it, and that tie's two neighbours. */
static void ties_go_to_even(void **state)
{
    (void)state;
    const size_t halves = 0x7800;
    problem posed = problem_create((problem_shape){1, 4 * halves}, PROBLEM_BY_ROWS, 1);
    for (size_t h = 0; h < halves; h++) {
        float exact = aom_half_to_float((uint16_t)h), *four = posed.values + 4 * h;
        float tie = (exact + aom_half_to_float((uint16_t)(h + 1))) / 2;
        four[0] = -exact;
        four[1] = tie;
        four[2] = nextafterf(tie, 0);
        four[3] = -nextafterf(tie, INFINITY);
    }
    check(posed);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rows_of_all_magnitudes_round_to_nearest),
        cmocka_unit_test(the_loss_is_summed_at_any_magnitude),
        cmocka_unit_test(ties_go_to_even),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
