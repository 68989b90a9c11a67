/* The bench's schedule, and what it runs beside the plain product. */
#include "support/bench_report.h"

#include <math.h>
#include <signal.h>

#include "rig/latency.h"

static void an_unanswered_frame_ranks_last(void **state)
{
    (void)state;
    const int64_t sorted[] = {1000, 2000, 3000};
    assert_true(rig_percentile(sorted, 3, 0, 500) == 2);
    assert_true(rig_percentile(sorted, 3, 3, 500) == 3);
    assert_true(isinf(rig_percentile(sorted, 3, 4, 500)));
    assert_true(isinf(rig_percentile(sorted, 3, 1, 1000)));
}

/* The product reads a thousand times the bytes of a frame, and more. */
static void frames_do_not_wait_for_answers(void **state)
{
    (void)state;
    json_t *report = report_of(BENCH("--size", "3000x3000", "--devices", "cpu", "--isa", "portable",
                                     "--rate", "1000000", "--frames", "2000", "--json"),
                               0);
    const json_t *result = item(report, "results", 0), *daemon = json_object_get(result, "daemon");
    assert_true(number(json_object_get(report, "settings"), "rate_hz") == 1000000);
    assert_true(number(result, "frames") == 2000 && number(result, "missed") > 0);
    assert_true(number(daemon, "missed") + number(daemon, "torn") > 0);
    assert_true(number(result, "checked") > 0 && number(result, "error") < 1e-5);

    const json_t *bounds = json_object_get(result, "lower_bounds");
    assert_string_equal(json_string_value(json_array_get(bounds, json_array_size(bounds) - 1)),
                        "max_us");
    const json_t *slowest =
        item(result, "tail", json_array_size(json_object_get(result, "tail")) - 1);
    assert_true(json_number_value(json_array_get(slowest, 0)) == number(result, "max_us"));
    assert_true(fabs(json_number_value(json_array_get(slowest, 1)) * 2000 -
                     number(result, "missed") - 1) < 1e-3);
    json_decref(report);
}

/* No core reads 200 MB in two thirds of a millisecond. */
static void a_rate_that_cannot_be_kept_is_lowered(void **state)
{
    (void)state;
    json_t *report =
        report_of(BENCH("--size", "5000x10000", "--devices", "cpu", "--frames", "2", "--json"), 0);
    double rate = number(json_object_get(report, "settings"), "rate_hz");
    assert_true(rate >= 1 && rate < 1000);
    char *notes = json_dumps(json_object_get(report, "notes"), 0);
    assert_contains(notes, aom_path_format("frames went at %g Hz", rate).text);
    free(notes);
    json_decref(report);
}

static void the_host_is_measured_beside_the_engines(void **state)
{
    (void)state;
    json_t *report = report_of(
        BENCH(SMALL, "--frames", "30", "--rate", "0", "--jitter", "--swaps", "1", "--json"), 0);
    const json_t *host = item(report, "jitter", 0);
    assert_string_equal(text(host, "engine"), "host");
    assert_true(number(host, "frames") == 30 && number(host, "missed") == 0);
    assert_true(number(host, "p50_us") > 0 && number(host, "checked") == 0);
    assert_null(item(report, "results", 1));
    json_decref(report);
}

static void a_modal_loop_is_checked_and_compared(void **state)
{
    (void)state;
    json_t *report = report_of(
        BENCH(SMALL, "--modal", "20", "--frames", "40", "--rate", "0", "--compare", "--json"), 0);
    const json_t *modal = item(report, "results", 0), *plain = item(report, "results", 1);
    const json_t *daemon = json_object_get(modal, "daemon");
    assert_true(number(modal, "modes") == 20 && number(modal, "checked") == 16);
    assert_true(number(modal, "error") > 0 && number(modal, "error") < 1e-5);
    assert_true(number(json_object_get(daemon, "matrix"), "rows") == 20);
    assert_string_equal(text(json_object_get(daemon, "input"), "type"), "uint16");
    assert_true(number(daemon, "flux") > 0);
    assert_true(json_is_null(json_object_get(plain, "modes")));
    assert_true(number(json_object_get(json_object_get(plain, "daemon"), "matrix"), "rows") == 37);
    json_decref(report);
}

static void a_wrong_modal_loop_fails_the_run(void **state)
{
    test_path bench = rigged_with_keys(*state, "aomatmul-bench", "alpha = 1.001;");
    json_t *report = report_of(
        RIG_ARGV(bench.text, SMALL, "--modal", "20", "--frames", "5", "--rate", "0", "--json"), 1);
    assert_true(fabs(number(item(report, "results", 0), "error") - 0.001) < 1e-5);
    json_decref(report);
}

static void a_recording_runs_while_frames_are_timed(void **state)
{
    (void)state;
    json_t *report = report_of(BENCH(SMALL, "--modal", "7", "--frames", "20", "--rate", "200",
                                     "--record", "--compare", "--json"),
                               0);
    for (size_t i = 0; i < 2; i++) {
        const json_t *result = item(report, "results", i),
                     *record = json_object_get(result, "record");
        assert_true(number(record, "frames") > 0 && number(record, "lost") == 0);
        assert_true(number(record, "frames") <=
                    number(json_object_get(result, "daemon"), "frames"));
    }
    json_decref(report);
}

static void an_interrupted_recording_leaves_nothing(void **state)
{
    rigged run = rigged_start(*state, BENCH(SMALL, "--frames", "1000000", "--record", "--jitter"),
                              "tuned_dm");
    rig_process_signal(&run.process, SIGINT);
    rigged_finish(&run, 128 + SIGINT);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_unanswered_frame_ranks_last),
        cmocka_unit_test(frames_do_not_wait_for_answers),
        cmocka_unit_test(a_rate_that_cannot_be_kept_is_lowered),
        cmocka_unit_test(the_host_is_measured_beside_the_engines),
        cmocka_unit_test(a_modal_loop_is_checked_and_compared),
        scratch_test(a_wrong_modal_loop_fails_the_run),
        cmocka_unit_test(a_recording_runs_while_frames_are_timed),
        scratch_test(an_interrupted_recording_leaves_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
