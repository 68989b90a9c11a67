/* The log's limits, on a clock of the test's own. */
#include <stdio.h>

#include "base/path.h"
#include "base/throttle.h"
#include "support/testing.h"

#define START (1000 * AOM_SECOND)
#define OPEN "loop \"%s\": open: %s"

static int setup(void **state)
{
    return (*state = calloc(1, sizeof(aom_throttle))) ? 0 : -1;
}

static int teardown(void **state)
{
    free(*state);
    return 0;
}

static bool admit_opening(aom_throttle *throttle, const char *loop, const char *why, int64_t now)
{
    return aom_throttle_admit(throttle, 4, OPEN, aom_path_format(OPEN, loop, why).text, now);
}

static void an_hour_of_repeats_is_bounded_and_every_line_is_counted(void **state)
{
    uint64_t admitted = 0, dropped = 0, reports = 0;
    aom_drops drops = {0};
    int64_t now = START;
    for (int i = 0; i < 36000; i++, now += 100 * AOM_MS) {
        admitted += admit_opening(*state, "ho", aom_path_format("frame %d", i).text, now);
        for (; aom_throttle_take_drops(*state, now, false, &drops); reports++)
            dropped += drops.count;
    }
    assert_true(aom_throttle_take_drops(*state, now, true, &drops));
    assert_string_equal(drops.last, "loop \"ho\": open: frame 35999");
    assert_int_equal(admitted, 20 + 359);
    assert_int_equal(reports, 360);
    assert_int_equal(admitted + dropped + drops.count, 36000);
    assert_false(aom_throttle_has_drops(*state));
}

static void a_flood_leaves_other_reasons_loops_and_formats_alone(void **state)
{
    for (int i = 0; i < 1000; i++)
        assert_int_equal(admit_opening(*state, "ho1", "a gap", START), i < 20);
    assert_true(admit_opening(*state, "ho1", "a trip", START));
    assert_true(admit_opening(*state, "ho2", "a gap", START));
    assert_true(aom_throttle_admit(*state, 3, "%s", "loop \"ho1\": a device failed", START));
}

static void lines_that_all_differ_are_bounded_by_their_kind(void **state)
{
    for (int i = 0; i < 5000; i++)
        assert_int_equal(admit_opening(*state, "ho", aom_path_format("\"%d\"", i).text, START),
                         i < 200);
    assert_true(admit_opening(*state, "tt", "a trip", START));
    assert_true(admit_opening(*state, "ho", "a trip", START + AOM_SECOND));
    assert_false(admit_opening(*state, "ho", "a gap", START + AOM_SECOND));
}

static void quiet_gives_back_one_burst_and_no_more(void **state)
{
    for (int day = 0; day < 3; day++)
        for (int i = 0; i < 50; i++)
            assert_int_equal(admit_opening(*state, "ho", "a gap", START + 86400 * AOM_SECOND * day),
                             i < 20);
}

static void a_line_of_a_new_kind_always_passes(void **state)
{
    for (int kind = 0; kind < 3 * AOM_THROTTLE_SLOTS; kind++)
        for (int i = 0; i < 25; i++)
            assert_int_equal(admit_opening(*state, aom_path_format("%d", kind).text, "", START),
                             i < 20);
    uint64_t dropped = 0;
    for (aom_drops drops; aom_throttle_take_drops(*state, START, true, &drops);)
        dropped += drops.count;
    assert_int_equal(dropped, 5 * 3 * AOM_THROTTLE_SLOTS);
}

#define throttle_test(test) cmocka_unit_test_setup_teardown(test, setup, teardown)

int main(void)
{
    const struct CMUnitTest tests[] = {
        throttle_test(an_hour_of_repeats_is_bounded_and_every_line_is_counted),
        throttle_test(a_flood_leaves_other_reasons_loops_and_formats_alone),
        throttle_test(lines_that_all_differ_are_bounded_by_their_kind),
        throttle_test(quiet_gives_back_one_burst_and_no_more),
        throttle_test(a_line_of_a_new_kind_always_passes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
