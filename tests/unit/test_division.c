/* Choosing and weighing devices on a host that is made up, and timing the one that is here. */
#include <stdio.h>
#include <string.h>

#include "base/error.h"
#include "loop/division.h"
#include "support/testing.h"

/* cuda:0 and cuda:1 are of one model, and cuda:2 of another. */
static bool identify(int device, aom_gpu_identity *identity)
{
    snprintf(identity->model, sizeof identity->model, "%s", device < 2 ? "new" : "old");
    return device < 3;
}

static int three_gpus(aom_devices *devices, aom_error *why)
{
    (void)devices, (void)why;
    return 3;
}

static int no_gpu(aom_devices *devices, aom_error *why)
{
    (void)devices;
    aom_error_set(why, ENODEV, "no driver");
    return 0;
}

/* A trial that the test has not given a time for fails it. A time of 0 is a broken device. */
static int scripted(aom_devices *devices, const aom_loop_settings *settings, const char *device,
                    size_t elements, int64_t *time, aom_error *error)
{
    (void)devices, (void)settings, (void)elements;
    check_expected(device);
    *time = mock_type(int64_t);
    return *time > 0 ? 0 : aom_fail(error, EIO, "%s is broken", device);
}

static void takes(const char *name, int64_t time)
{
    expect_string(scripted, device, name);
    will_return(scripted, time);
}

static const aom_survey host = {NULL, three_gpus, identify, scripted};

static bool picks_gpu(aom_survey survey, size_t elements)
{
    static const aom_loop_settings settings = {.name = "ho"};
    aom_words devices;
    aom_division_devices(&survey, &settings, elements, &devices);
    assert_int_equal(devices.count, 1);
    return strcmp(devices.each[0], "cuda:0") == 0;
}

static void sizes_near_the_crossover_are_raced(void **state)
{
    (void)state;
    takes("cpu", 9000), takes("cuda:0", 7000);
    assert_true(picks_gpu(host, 40000));
    takes("cpu", 30000), takes("cuda:0", 35000);
    assert_false(picks_gpu(host, 900000));
}

static void elsewhere_the_size_decides(void **state)
{
    (void)state;
    assert_false(picks_gpu(host, 30000));
    assert_true(picks_gpu(host, 2000000));
    assert_true(picks_gpu(host, 0));
    assert_false(picks_gpu((aom_survey){NULL, no_gpu, identify, scripted}, 900000));
    aom_survey checking = {NULL, three_gpus, identify, NULL};
    assert_false(picks_gpu(checking, 131071));
    assert_true(picks_gpu(checking, 131072));
    takes("cpu", 9000), takes("cuda:0", 0);
    assert_false(picks_gpu(host, 40000));
}

static int weigh(aom_words devices, aom_reals given, aom_reals *weights, aom_error *error)
{
    aom_loop_settings *settings = test_calloc(1, sizeof *settings);
    settings->devices = devices;
    settings->weights = given;
    int code = aom_division_weights(&host, settings, 1 << 24, weights, error);
    test_free(settings);
    return code;
}

static void expect_weights(aom_words devices, aom_reals given, aom_reals expected)
{
    aom_error error;
    aom_reals weights;
    assert_ok(weigh(devices, given, &weights, &error));
    assert_memory_equal(&weights, &expected, sizeof weights);
}

#define NONE ((aom_reals){0})

static void devices_that_are_alike_or_weighed_are_not_timed(void **state)
{
    (void)state;
    expect_weights((aom_words){2, {"cpu", "cpu"}}, NONE, NONE);
    expect_weights((aom_words){2, {"cuda:0", "cuda:0"}}, NONE, NONE);
    expect_weights((aom_words){2, {"cuda:0", "cuda:1"}}, NONE, NONE);
    expect_weights((aom_words){3, {"cuda:0", "cuda:1", "cuda:0"}}, NONE, (aom_reals){3, {1, 2, 1}});
    aom_reals given = {2, {7, 0.5}};
    expect_weights((aom_words){2, {"cuda:0", "cpu"}}, given, given);
}

static void unlike_devices_are_weighed_coarsely_by_speed(void **state)
{
    (void)state;
    for (int64_t noise = 950; noise <= 1050; noise += 50) {
        takes("cpu", 64 * noise), takes("cuda:0", 1000), takes("cuda:2", 3200);
        expect_weights((aom_words){5, {"cpu", "cuda:0", "cuda:2", "cuda:1", "cpu"}}, NONE,
                       (aom_reals){5, {1, 64, 20.2, 64, 1}});
    }
    aom_error error;
    aom_reals weights;
    takes("cuda:0", 0);
    assert_int_equal(weigh((aom_words){2, {"cuda:0", "cpu"}}, NONE, &weights, &error), EIO);
    assert_contains(error.message, "cuda:0 is broken");
}

static void a_real_trial_gives_a_time_or_a_cause(void **state)
{
    (void)state;
    static const aom_loop_settings settings = {.name = "ho"};
    aom_error error;
    for (size_t elements = 0; elements <= 100000; elements += 100000) {
        int64_t time = 0;
        assert_ok(aom_trial_time(NULL, &settings, "cpu", elements, &time, &error));
        assert_true(time > 0);
    }
    assert_int_equal(aom_trial_time(NULL, &settings, "cuda:63", 9, &(int64_t){0}, &error), ENODEV);
    assert_contains(error.message, "trial block: cuda:63");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sizes_near_the_crossover_are_raced),
        cmocka_unit_test(elsewhere_the_size_decides),
        cmocka_unit_test(devices_that_are_alike_or_weighed_are_not_timed),
        cmocka_unit_test(unlike_devices_are_weighed_coarsely_by_speed),
        cmocka_unit_test(a_real_trial_gives_a_time_or_a_cause),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
