/* aomatmul-demo as a user runs it. */
#include "support/rigged.h"

#include <signal.h>
#include <string.h>

#include <aomatmul/version.h>

#include "rig/hardware.h"

static double number_after(const char *text, const char *label)
{
    assert_contains(text, label);
    return strtod(strstr(text, label) + strlen(label), NULL);
}

static void closes_the_loop_and_leaves_nothing(void **state)
{
    rigged run = rigged_start(*state, RIG_ARGV("aomatmul-demo"), "dm");
    rigged_finish(&run, 0);
    char *account = read_file(run.log.text, NULL);
    assert_contains(account, rig_has_gpu(NULL) ? "engine resident" : "engine simd");
    double first = number_after(account, "the first for"),
           second = number_after(account, "the second for");
    assert_true(first > 0 && second > 0);
    assert_true(first + second == number_after(account, "\n  frames"));
    double open = number_after(account, "\n  residual"), closed = number_after(account, ", closed"),
           sharper = number_after(account, "with the second matrix");
    assert_true(sharper > 0 && sharper < closed && closed < open && sharper < open / 10);
    assert_contains(account, " nm |####");
    double error = number_after(account, "\n  error");
    assert_true(error > 0 && error < 1e-5);
    double median = number_after(account, "p50 ");
    assert_true(median > 0 && median <= number_after(account, "p99.9 "));
    assert_contains(account, "aomatmul-bench");
    free(account);
}

static void cleans_up_when_interrupted(void **state)
{
    rigged run = rigged_start(*state, RIG_ARGV("aomatmul-demo"), "dm");
    rig_process_signal(&run.process, SIGINT);
    rigged_finish(&run, 128 + SIGINT);
}

static void wrong_commands_fail_it(void **state)
{
    test_path demo = rigged_with_keys(*state, "aomatmul-demo", "alpha = 1.001;");
    rig_output output = rigged_run(RIG_ARGV(demo.text), 1);
    assert_contains(output.err, "is 0.001 from the first matrix");
    assert_null(strstr(output.out, "All is well"));
    rig_output_free(&output);
}

static void a_residual_that_does_not_fall_fails_it(void **state)
{
    test_path demo = rigged_with_keys(*state, "aomatmul-demo", "alpha = 0.001;");
    rig_output output = rigged_run(RIG_ARGV(demo.text), 1);
    assert_contains(output.err, "the residual did not fall");
    rig_output_free(&output);
}

static void has_help_a_version_and_no_other_option(void **state)
{
    (void)state;
    rig_output help = rigged_run(RIG_ARGV("aomatmul-demo", "--help"), 0);
    rig_output version = rigged_run(RIG_ARGV("aomatmul-demo", "--version"), 0);
    rig_output wrong = rigged_run(RIG_ARGV("aomatmul-demo", "--fast"), 2);
    assert_contains(help.out, "Example");
    assert_contains(version.out, AOM_VERSION);
    assert_contains(wrong.err, "--fast");
    rig_output_free(&help);
    rig_output_free(&version);
    rig_output_free(&wrong);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(closes_the_loop_and_leaves_nothing),
        scratch_test(cleans_up_when_interrupted),
        scratch_test(wrong_commands_fail_it),
        scratch_test(a_residual_that_does_not_fall_fails_it),
        cmocka_unit_test(has_help_a_version_and_no_other_option),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
