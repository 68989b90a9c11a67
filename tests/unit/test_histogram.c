/* The histogram's quantiles, against those of the sorted samples. */
#include "support/testing.h"

#include <math.h>

#include "base/clock.h"
#include "base/histogram.h"

static int setup(void **state)
{
    *state = calloc(1, sizeof(aom_histogram));
    return *state ? 0 : -1;
}

static int teardown(void **state)
{
    free(*state);
    return 0;
}

static int ascending(const void *left, const void *right)
{
    int64_t a = *(const int64_t *)left, b = *(const int64_t *)right;
    return (a > b) - (a < b);
}

static void check_bounds(int64_t reported, int64_t truth)
{
    assert_in_range(reported, truth, truth + truth / 100);
}

static void empty_gives_zero(void **state)
{
    assert_int_equal(aom_histogram_quantile(*state, 0), 0);
    assert_int_equal(aom_histogram_quantile(*state, 0.5), 0);
    assert_int_equal(aom_histogram_quantile(*state, 1), 0);
}

static void quantiles_match_sorted_samples(void **state)
{
    const size_t count = 30011;
    int64_t *samples = calloc(count, sizeof *samples);
    assert_non_null(samples);
    uint64_t seed = 1;
    for (size_t i = 0; i < count; i++) {
        samples[i] = (int64_t)exp2(39.0 * random_next(&seed) / UINT32_MAX);
        aom_histogram_add(*state, samples[i]);
    }
    qsort(samples, count, sizeof *samples, ascending);

    for (size_t permille = 1; permille < 1000; permille++)
        check_bounds(aom_histogram_quantile(*state, (double)permille / 1000),
                     samples[(count * permille + 999) / 1000 - 1]);
    check_bounds(aom_histogram_quantile(*state, 0), samples[0]);
    assert_int_equal(aom_histogram_quantile(*state, 1), samples[count - 1]);
    free(samples);
}

/* The larger sample keeps the maximum from covering for a bucket that is too wide. */
static void every_octave_has_tight_edges(void **state)
{
    for (int octave = 0; octave < 40; octave++) {
        for (int64_t ns = (INT64_C(1) << octave) - 1; ns <= (INT64_C(1) << octave) + 1; ns++) {
            *(aom_histogram *)*state = (aom_histogram){0};
            aom_histogram_add(*state, ns);
            aom_histogram_add(*state, AOM_NEVER);
            check_bounds(aom_histogram_quantile(*state, 0.5), ns);
        }
    }
}

static void one_slow_frame_in_a_thousand_shows_only_above_p999(void **state)
{
    for (int i = 0; i < 999; i++)
        aom_histogram_add(*state, 20 * AOM_US);
    aom_histogram_add(*state, 3 * AOM_MS);
    check_bounds(aom_histogram_quantile(*state, 0.999), 20 * AOM_US);
    assert_int_equal(aom_histogram_quantile(*state, 0.9991), 3 * AOM_MS);
}

static void samples_out_of_range_are_counted(void **state)
{
    const int64_t day = 86400 * AOM_SECOND;
    aom_histogram_add(*state, -5);
    aom_histogram_add(*state, 100);
    aom_histogram_add(*state, day);
    assert_int_equal(aom_histogram_quantile(*state, 0.3), 0);
    assert_int_equal(aom_histogram_quantile(*state, 0.5), 100);
    assert_int_equal(aom_histogram_quantile(*state, 1), day);
}

#define histogram_test(test) cmocka_unit_test_setup_teardown(test, setup, teardown)

int main(void)
{
    const struct CMUnitTest tests[] = {
        histogram_test(empty_gives_zero),
        histogram_test(quantiles_match_sorted_samples),
        histogram_test(every_octave_has_tight_edges),
        histogram_test(one_slow_frame_in_a_thousand_shows_only_above_p999),
        histogram_test(samples_out_of_range_are_counted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
