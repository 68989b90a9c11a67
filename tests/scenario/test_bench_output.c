/* The bench's sweep, CSV and plot. */
#include "support/bench_report.h"

#include <string.h>
#include <unistd.h>

#include "engine/engine.h"
#include "rig/hardware.h"

#define BRIEFLY "--devices", "cpu", "--frames", "10", "--rate", "0"

static size_t occurrences(const char *whole, const char *part)
{
    size_t count = 0;
    for (const char *at = whole; (at = strstr(at, part)); at++)
        count++;
    return count;
}

static size_t cells(const char *line)
{
    size_t count = 1;
    for (bool quoted = false; *line; line++) {
        quoted ^= *line == '"';
        count += *line == ',' && !quoted;
    }
    return count;
}

static void a_sweep_is_one_report(void **state)
{
    (void)state;
    json_t *report = report_of(BENCH("--sweep", "3x5,40x7", BRIEFLY, "--jitter", "--json"), 0);
    assert_true(number(item(report, "results", 0), "columns") == 5);
    assert_true(number(item(report, "results", 1), "rows") == 40);
    assert_true(number(item(report, "results", 1), "checked") == 10);
    assert_true(number(item(report, "jitter", 1), "rows") == 40);
    assert_null(item(report, "results", 2));
    json_decref(report);
}

static void a_sweep_needs_no_list(void **state)
{
    (void)state;
    rig_output output =
        rigged_run(BENCH("--sweep", "--devices", "cpu", "--frames", "1", "--rate", "0"), 0);
    assert_int_equal(occurrences(output.out, "p99.9"), 1);
    assert_contains(output.out, "\n352x608 ");
    assert_contains(output.out, "\n2500x14400 ");
    rig_output_free(&output);
}

static void csv_has_a_line_for_each_result(void **state)
{
    (void)state;
    rig_output output = rigged_run(BENCH("--size", "3x5", BRIEFLY, "--compare", "--csv"), 0);
    assert_int_equal(occurrences(output.out, "\n"), 3);
    char *rest = output.out;
    const char *header = strsep(&rest, "\n"), *ours = strsep(&rest, "\n"),
               *theirs = strsep(&rest, "\n");
    assert_contains(header, "engine,precision,rows,columns,modes,min_us,p50_us,");
    assert_contains(ours, "\"simd\",\"f32\",3,5,,");
    assert_contains(ours, rig_device_model(AOM_HOST).text);
    assert_contains(theirs, "\"blas\",");
    assert_int_equal(cells(ours), cells(header));
    assert_int_equal(cells(theirs), cells(header));
    rig_output_free(&output);
}

static void the_plot_has_a_curve_for_each_engine(void **state)
{
    test_path file = path_in(*state, "tail.svg");
    rig_output output =
        rigged_run(BENCH("--size", "3x5", BRIEFLY, "--compare", "--jitter", "--svg", file.text), 0);
    assert_contains(output.out, "\nhost ");
    rig_output_free(&output);
    char *svg = read_file(file.text, NULL);
    assert_int_equal(occurrences(svg, "class='curve' d='M"), 3);
    assert_contains(svg, "3 x 5, simd f32");
    assert_contains(svg, "3 x 5, blas f32");
    assert_contains(svg, rig_device_model(AOM_HOST).text);
    assert_contains(svg, "</svg>");
    assert_null(strstr(svg, "nan"));
    free(svg);
}

static void a_plot_that_cannot_be_written_is_refused_at_once(void **state)
{
    test_path file = path_in(*state, "absent/tail.svg");
    rig_output output = rigged_run(BENCH("--size", "3x5", BRIEFLY, "--svg", file.text), 1);
    assert_contains(output.err, file.text);
    assert_string_equal(output.out, "");
    rig_output_free(&output);
}

static void a_failed_run_leaves_no_plot(void **state)
{
    test_path file = path_in(*state, "tail.svg");
    rig_output output =
        rigged_run(BENCH("--size", "3x5", "--devices", "cuda:63", "--svg", file.text), 1);
    assert_int_not_equal(access(file.text, F_OK), 0);
    rig_output_free(&output);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_sweep_is_one_report),
        cmocka_unit_test(a_sweep_needs_no_list),
        cmocka_unit_test(csv_has_a_line_for_each_result),
        scratch_test(the_plot_has_a_curve_for_each_engine),
        scratch_test(a_plot_that_cannot_be_written_is_refused_at_once),
        scratch_test(a_failed_run_leaves_no_plot),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
