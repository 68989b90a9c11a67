/* aomatmul-bench as a user runs it. No test depends on how fast anything is. */
#include "support/bench_report.h"

#include <math.h>
#include <signal.h>
#include <string.h>

#include <aomatmul/version.h>

#include "base/thread.h"
#include "engine/cpu/cpu.h"
#include "engine/engine.h"
#include "rig/hardware.h"
#include "support/ranked.h"

static void check_result(const json_t *result, const char *engine, int rows, int columns,
                         int frames)
{
    assert_string_equal(text(result, "engine"), engine);
    assert_string_equal(text(result, "precision"), "f32");
    assert_true(number(result, "rows") == rows && number(result, "columns") == columns);
    assert_true(number(result, "frames") == frames && number(result, "missed") == 0);
    assert_true(number(result, "p50_us") > 0);
    assert_true(number(result, "p50_us") <= number(result, "p99_us"));
    assert_true(number(result, "p99_us") <= number(result, "p999_us"));
    assert_true(number(result, "p999_us") <= number(result, "max_us"));
    assert_true(number(result, "checked") == (frames < 16 ? frames : 16));
    assert_true(number(result, "error") > 0 && number(result, "error") < 1e-5);
}

static void ranks_are_measured_beside_local_partitions(void **state)
{
    ranked_require();
    bool tcp = *state;
    json_t *report =
        report_of(BENCH("--size", "60x101", "--devices", "cpu,rank2:cpu,rank1:cpu", "--frames",
                        "50", "--rate=0", "--swaps", "3", "--json", tcp ? "--tcp" : NULL),
                  0);
    const json_t *local = item(report, "results", 0), *remote = item(report, "results", 1);
    check_result(local, "simd", 60, 101, 50);
    check_result(remote, "simd", 60, 101, 50);
    assert_string_equal(text(item(json_object_get(local, "daemon"), "partitions", 1), "device"),
                        "cpu");
    assert_string_equal(text(item(json_object_get(remote, "daemon"), "partitions", 1), "device"),
                        "rank2:cpu");
    const json_t *ranks = json_object_get(remote, "ranks"), *worker = item(ranks, "workers", 1);
    assert_string_equal(text(ranks, "transport"), tcp ? "tcp" : "shm");
    assert_true(fabs(number(ranks, "added_us") - number(remote, "p50_us") +
                     number(local, "p50_us")) < 1e-3);
    assert_true(fabs(number(worker, "block_mb") - 20 * 101 * 4e-6) < 1e-9);
    assert_true(number(worker, "rank") == 2 && number(worker, "peak_mb") > 1);
    assert_true(number(json_object_get(remote, "swaps"), "error") < 1e-5);
    json_decref(report);
}

static void check_comparison(const char *devices, const char *tuned, const char *baseline)
{
    json_t *report = report_of(BENCH("--size", "64x64", "--devices", devices, "--precision", "f32",
                                     "--frames", "50", "--rate=0", "--compare", "--json"),
                               0);
    const json_t *ours = item(report, "results", 0), *faster = item(report, "results", 1);
    const json_t *slower = item(report, "slower_layouts", 0);
    check_result(ours, tuned, 64, 64, 50);
    check_result(faster, baseline, 64, 64, 50);
    check_result(slower, baseline, 64, 64, 50);
    assert_null(item(report, "results", 2));
    assert_non_null(item(json_object_get(faster, "daemon"), "partitions", 1));

    assert_true(number(faster, "p50_us") <= number(slower, "p50_us"));
    assert_string_not_equal(text(faster, "layout"), text(slower, "layout"));
    assert_contains(text(faster, "kernel"), text(faster, "layout"));
    assert_true(
        fabs(number(ours, "ratio") * number(faster, "p50_us") / number(ours, "p50_us") - 1) < 1e-6);
    assert_true(number(json_object_get(report, "settings"), "rounds") > 1);
    json_decref(report);
}

static void reports_the_daemon_at_rest(void **state)
{
    (void)state;
    json_t *report = report_of(
        BENCH("--size", "1000x5000", "--devices", "cpu", "--frames", "5", "--rest", "--json"), 0);
    const json_t *rest = json_object_get(item(report, "results", 0), "rest");
    assert_true(number(rest, "memory_mb") > 1000.0 * 5000 * sizeof(float) / 1e6);
    assert_true(number(rest, "cpu_percent") > 0);
    assert_true(json_is_null(json_object_get(rest, "gpu_percent")));
    json_decref(report);
}

static void times_and_checks_frames_through_swaps(void **state)
{
    (void)state;
    json_t *report = report_of(BENCH("--size", "37x101", "--devices", "cpu,cpu", "--frames", "5",
                                     "--swaps", "25", "--rate", "0", "--json"),
                               0);
    const json_t *result = item(report, "results", 0), *swaps = json_object_get(result, "swaps");
    const json_t *daemon = json_object_get(result, "daemon");
    assert_true(number(swaps, "count") == 25 && number(swaps, "missed") == 0);
    assert_true(number(json_object_get(daemon, "matrix"), "generation") == 26);
    assert_true(number(swaps, "error") > 0 && number(swaps, "error") < 1e-5);
    assert_true(number(swaps, "frames") > 0 && number(swaps, "frames") < number(daemon, "frames"));
    assert_true(number(swaps, "p50_us") > 0 && number(swaps, "p50_us") <= number(swaps, "max_us"));
    assert_true(number(json_object_get(swaps, "memory_early"), "host_mb") > 0);
    assert_true(json_is_null(json_object_get(json_object_get(swaps, "memory_last"), "gpu_mb")));
    json_decref(report);

    rig_output output = rigged_run(BENCH(SMALL, "--frames", "1", "--swaps", "1"), 0);
    assert_contains(output.out, "Through 1 swaps");
    rig_output_free(&output);
}

static void plays_a_camera_that_reads_out_in_slices(void **state)
{
    (void)state;
    if (aom_thread_cores(NULL, 0) < 2)
        skip_because("a loop follows a readout only while it has a core to spin on");
    json_t *report =
        report_of(BENCH("--size", "37x1000", "--devices", "cpu", "--slices", "4", "--readout",
                        "2000", "--wait", "spin", "--frames", "200", "--json"),
                  0);
    const json_t *result = item(report, "results", 0);
    check_result(result, "simd", 37, 1000, 200);
    assert_true(number(json_object_get(json_object_get(result, "daemon"), "readouts"), "early") >
                0);
    assert_true(number(json_object_get(report, "settings"), "readout_us") == 2000);
    json_decref(report);
}

static void compares_with_the_faster_blas(void **state)
{
    (void)state;
    check_comparison("cpu,cpu", "simd", "blas");
}

static void compares_with_the_faster_cublas(void **state)
{
    (void)state;
    if (!rig_has_gpu(NULL))
        skip_because("there is no GPU");
    check_comparison("cuda:0,cuda:0", "resident", "cublas");
}

static void float16_is_compared_with_float32(void **state)
{
    (void)state;
    json_t *report = report_of(BENCH("--size", "64x64", "--devices", "cpu", "--precision", "f16",
                                     "--frames", "20", "--rate", "0", "--compare", "--json"),
                               0);
    const json_t *ours = item(report, "results", 0);
    assert_string_equal(text(ours, "precision"), "f16");
    assert_true(number(ours, "error") > 1e-4 && number(ours, "error") < 1e-3);
    check_result(item(report, "results", 1), "blas", 64, 64, 20);
    json_decref(report);
}

static void avx2_is_compared_with_avx2(void **state)
{
    (void)state;
    if (!aom_isa_is_present(AOM_ISA_AVX2))
        skip_because("this processor has no avx2");
    json_t *report = report_of(BENCH("--size", "64x64", "--isa", "avx2", "--frames", "20", "--rate",
                                     "0", "--compare", "--json"),
                               0);
    const char *kernel = text(item(report, "results", 1), "kernel");
    assert_true(strstr(kernel, "Haswell") || strstr(kernel, "Zen"));
    assert_contains(json_string_value(item(report, "notes", 0)), "held to its AVX2 kernels");
    json_decref(report);
}

static void compares_with_the_model_of_milk(void **state)
{
    (void)state;
    if (!rig_has_gpu(NULL))
        skip_because("there is no GPU");
    json_t *report = report_of(BENCH("--size", "64x64", "--devices", "cuda:0,cuda:0", "--frames",
                                     "50", "--rate", "0", "--compare", "--milk", "--json"),
                               0);
    const json_t *milk = item(report, "results", 2), *daemon = json_object_get(milk, "daemon");
    check_result(milk, "milk", 64, 64, 50);
    assert_contains(text(milk, "kernel"), "our model");
    assert_true(number(item(report, "results", 1), "ratio") == 1);
    assert_string_equal(text(daemon, "wait"), "block");
    assert_true(number(item(daemon, "partitions", 0), "rows") == 64);
    json_decref(report);
}

static void settings_reach_the_daemon(void **state)
{
    (void)state;
    json_t *report =
        report_of(BENCH("--size", "37x101", "--devices", "cpu,cpu", "--split", "columns", "--isa",
                        "portable", "--wait", "block", "--rate", "0", "--frames", "1", "--json"),
                  0);
    const json_t *result = item(report, "results", 0);
    check_result(result, "simd", 37, 101, 1);
    assert_null(item(report, "results", 1));
    assert_contains(text(result, "kernel"), "portable");
    const json_t *partition = item(json_object_get(result, "daemon"), "partitions", 0);
    assert_true(number(partition, "rows") == 37 && number(partition, "columns") < 101);
    assert_string_equal(text(json_object_get(report, "settings"), "wait"), "block");
    json_decref(report);
}

static void the_table_names_the_hardware_and_the_ratio(void **state)
{
    (void)state;
    int core = 0;
    aom_thread_cores(&core, 1);
    rig_output output = rigged_run(
        BENCH(SMALL, "--frames", "2", "--compare", "--cores", aom_path_format("%d", core).text), 0);
    assert_contains(output.out, "37 outputs x 101 inputs");
    assert_contains(output.out, rig_device_model(AOM_HOST).text);
    assert_contains(output.out, aom_path_format("cpu on core %d,", core).text);
    assert_contains(output.out, "\nsimd ");
    assert_contains(output.out, "\nblas ");
    assert_contains(output.out, " 1.00 ");
    rig_output_free(&output);
}

static void wrong_usage_names_the_cause(void **state)
{
    (void)state;
    const struct {
        const char *const *argv, *cause;
    } cases[] = {
        {BENCH("--fast"), "--fast"},
        {BENCH("sphere"), "sphere"},
        {BENCH("--size"), "needs a value"},
        {BENCH("--json=1"), "takes no value"},
        {BENCH("--size", "0x5"), "nfiraos"},
        {BENCH("--size", "5x5x5"), "5x5x5"},
        {BENCH("--size", "99999999999x99999999999"), "GiB"},
        {BENCH("--frames", "-1"), "--frames"},
        {BENCH("--swaps", "0"), "--swaps"},
        {BENCH("--sweep", "3x5,huge"), "\"huge\""},
        {BENCH("--sweep", "--size", "3x5"), "either --size or --sweep"},
        {BENCH("--json", "--csv"), "either --json or --csv"},
        {BENCH("--svg="), "needs a value"},
        {BENCH("--devices", "cpu", "--milk"), "only GPUs"},
        {BENCH("--engine", "milk", "--precision", "f16"), "float32 only"},
        {BENCH(SMALL, "--modal", "38"), "too many modes"},
        {BENCH("--engine", "blas", "--modal", "5"), "simd or resident"},
        {BENCH("--modal", "5", "--swaps", "1"), "leave out --modal"},
        {BENCH("--socket", "/nonexistent/socket"), "only with --attach"},
        {BENCH("--socket", "/nonexistent/socket", "--attach", "ho", "--compare"),
         "--compare does not apply"},
        {BENCH("--rate", "nan"), "--rate"},
        {BENCH("--precision", "f8"), "\"f32\" or \"f16\""},
        {BENCH("--precision", "f16", "--engine", "blas"), "float32 only"},
        {BENCH("--devices", "cpu,gpu"), "\"gpu\""},
        {BENCH("--devices", "cpu,"), "--devices"},
        {BENCH("--wait", "nap"), "\"block\""},
        {BENCH("--cores", "3-1"), "3-1"},
        {BENCH("--cores", "0,0"), "twice"},
        {BENCH("--devices", "cpu", "--cores", "0-2"), "one for each device"},
        {BENCH("--devices", "cpu", "--engine", "resident"), "only on a GPU"},
        {BENCH("--devices", "cpu,cuda:0", "--compare"), "one kind"},
        {BENCH("--engine", "blas", "--isa", "avx2"), "simd"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        rig_output output = rigged_run(cases[i].argv, 2);
        assert_contains(output.err, cases[i].cause);
        assert_string_equal(output.out, "");
        rig_output_free(&output);
    }
}

static void has_help_and_a_version(void **state)
{
    (void)state;
    rig_output help = rigged_run(BENCH("--help"), 0), version = rigged_run(BENCH("--version"), 0);
    assert_contains(help.out, "Example");
    assert_contains(version.out, AOM_VERSION);
    rig_output_free(&help);
    rig_output_free(&version);
}

static void a_daemon_that_cannot_start_is_quoted(void **state)
{
    (void)state;
    rig_output output = rigged_run(BENCH("--size", "3x5", "--devices", "cuda:63"), 1);
    assert_contains(output.err, "cuda:63");
    rig_output_free(&output);
}

static void wrong_commands_fail_the_run(void **state)
{
    test_path bench = rigged_with_keys(*state, "aomatmul-bench", "alpha = 1.001;");
    json_t *report =
        report_of(RIG_ARGV(bench.text, SMALL, "--frames", "5", "--swaps", "2", "--json"), 1);
    const json_t *result = item(report, "results", 0);
    assert_true(fabs(number(result, "error") - 0.001) < 1e-5);
    assert_true(fabs(number(json_object_get(result, "swaps"), "error") - 0.001) < 1e-5);
    json_decref(report);
}

static void a_finished_run_leaves_nothing(void **state)
{
    rigged run = rigged_start(*state, BENCH(SMALL, "--rate", "100"), "tuned_dm");
    rigged_finish(&run, 0);
}

static void an_interrupted_run_leaves_nothing(void **state)
{
    rigged run = rigged_start(*state, BENCH(SMALL, "--frames", "1000000"), "tuned_dm");
    rig_process_signal(&run.process, SIGINT);
    rigged_finish(&run, 128 + SIGINT);
}

static void a_daemon_that_dies_fails_the_run(void **state)
{
    rigged run = rigged_start(*state, BENCH(SMALL, "--frames", "1000000"), "tuned_dm");
    assert_int_equal(kill(run.daemon, SIGKILL), 0);
    rigged_finish(&run, 1);
    char *log = read_file(run.log.text, NULL);
    assert_contains(log, "aomatmuld exited");
    free(log);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ranks_are_measured_beside_local_partitions),
        cmocka_unit_test_prestate(ranks_are_measured_beside_local_partitions, "over TCP"),
        cmocka_unit_test(reports_the_daemon_at_rest),
        cmocka_unit_test(times_and_checks_frames_through_swaps),
        cmocka_unit_test(plays_a_camera_that_reads_out_in_slices),
        cmocka_unit_test(compares_with_the_faster_blas),
        cmocka_unit_test(compares_with_the_faster_cublas),
        cmocka_unit_test(float16_is_compared_with_float32),
        cmocka_unit_test(avx2_is_compared_with_avx2),
        cmocka_unit_test(compares_with_the_model_of_milk),
        cmocka_unit_test(settings_reach_the_daemon),
        cmocka_unit_test(the_table_names_the_hardware_and_the_ratio),
        cmocka_unit_test(wrong_usage_names_the_cause),
        cmocka_unit_test(has_help_and_a_version),
        cmocka_unit_test(a_daemon_that_cannot_start_is_quoted),
        scratch_test(wrong_commands_fail_the_run),
        scratch_test(a_finished_run_leaves_nothing),
        scratch_test(an_interrupted_run_leaves_nothing),
        scratch_test(a_daemon_that_dies_fails_the_run),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
