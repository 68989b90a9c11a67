/* Configuring a multiplier, and how it divides a matrix. */
#include "support/testing.h"

#include "engine/cpu/cpu.h"
#include "multiplier/stages.h"
#include "support/subject.h"

static const subject cpu = {.block = true};

static void check_refused(aom_multiplier_config config, int code, const char *words)
{
    aom_error error;
    aom_multiplier *multiplier = NULL;
    assert_int_equal(aom_multiplier_create(&config, &multiplier, &error), code);
    assert_contains(error.message, words);
    assert_null(multiplier);
    assert_int_equal(aom_multiplier_create(&config, &multiplier, NULL), code);
}

/* After a good device, so that an engine has to be undone. */
static void check_device_refused(const char *name, int code, const char *words)
{
    check_refused(
        (aom_multiplier_config){.devices = (const char *[]){"cpu", name}, .partitions = 2}, code,
        words);
}

static void all_zeros_is_the_widest_simd_on_one_cpu(void **state)
{
    (void)state;
    aom_error error;
    aom_multiplier *multiplier = NULL;
    assert_ok(aom_multiplier_create(&(aom_multiplier_config){0}, &multiplier, &error));
    assert_int_equal(aom_multiplier_partitions(multiplier), 1);
    assert_string_equal(aom_multiplier_describe(multiplier, NULL, 0).kernel, "");
    trial it = trial_open(multiplier, problem_create((problem_shape){5, 9}, PROBLEM_BY_ROWS, 1));
    trial_run(&it, 1);
    aom_partition_info info = aom_multiplier_describe(multiplier, it.matrix, 0);
    assert_string_equal(info.device, "cpu");
    assert_string_equal(info.engine, "simd");
    assert_string_equal(info.kernel, aom_isa_is_present(AOM_ISA_AVX512) ? "avx512"
                                     : aom_isa_is_present(AOM_ISA_AVX2) ? "avx2"
                                     : aom_isa_is_present(AOM_ISA_NEON) ? "neon"
                                                                        : "portable");
    aom_multiplier_retire(multiplier, NULL);
    trial_close(&it);
    aom_multiplier_destroy(NULL);
}

static void bad_device_names_are_quoted(void **state)
{
    (void)state;
    const char *const names[] = {"",      "CPU",     "cpu:0",   "gpu",     "cuda",
                                 "cuda:", "cuda:-1", "cuda: 0", "cuda:0x", "cuda:4294967296"};
    for (size_t i = 0; i < COUNT(names); i++) {
        aom_error expected;
        aom_error_set(&expected, EINVAL, "\"%s\" is no device", names[i]);
        check_device_refused(names[i], EINVAL, expected.message);
    }
    check_device_refused(NULL, EINVAL, "partition 1 has no device");
}

static void an_absent_gpu_is_named(void **state)
{
    (void)state;
    check_device_refused("cuda:63", ENODEV, "cuda:63: ");
}

static void an_engine_must_suit_its_device(void **state)
{
    (void)state;
    const char *const gpu[] = {"cuda:0"};
    check_refused((aom_multiplier_config){.engine = AOM_ENGINE_RESIDENT}, EINVAL,
                  "\"resident\" runs on a GPU");
    check_refused((aom_multiplier_config){.engine = AOM_ENGINE_CUBLAS}, EINVAL,
                  "\"cublas\" runs on a GPU");
    check_refused((aom_multiplier_config){.engine = AOM_ENGINE_MILK}, EINVAL,
                  "\"milk\" runs on a GPU");
    check_refused(
        (aom_multiplier_config){.devices = gpu, .partitions = 1, .engine = AOM_ENGINE_BLAS}, EINVAL,
        "\"blas\" runs on the CPU, not on \"cuda:0\"");
}

static void counts_and_choices_out_of_range_are_refused(void **state)
{
    (void)state;
    check_refused((aom_multiplier_config){.partitions = 2}, EINVAL, "no devices");
    check_refused((aom_multiplier_config){.partitions = AOM_MAX_PARTITIONS + 1}, EINVAL,
                  "limit of 64");
    check_refused((aom_multiplier_config){.engine = AOM_ENGINE_MILK + 1}, EINVAL, "out of range");
    check_refused((aom_multiplier_config){.split = AOM_AXIS_COLUMNS + 1}, EINVAL, "out of range");
    check_refused((aom_multiplier_config){.layout = -1}, EINVAL, "out of range");
    check_refused((aom_multiplier_config){.isa = AOM_ISA_NEON + 1}, EINVAL, "out of range");
}

static void empty_and_impossible_matrices_are_refused(void **state)
{
    (void)state;
    aom_error error;
    aom_multiplier *multiplier = subject_create(&cpu, 2, AOM_AXIS_AUTO);
    aom_matrix *matrix = NULL;
    const float one = 1;
    const aom_matrix_view empty[] = {{NULL, 1, 1, 1, 1}, {&one, 0, 1, 1, 1}, {&one, 1, 0, 1, 1}};
    for (size_t i = 0; i < COUNT(empty); i++) {
        assert_int_equal(aom_multiplier_prepare(multiplier, &empty[i], &matrix, &error), EINVAL);
        assert_contains(error.message, "empty");
    }
    const aom_matrix_view vast = {&one, (size_t)1 << 40, (size_t)1 << 40, 0, 0};
    assert_int_equal(aom_multiplier_prepare(multiplier, &vast, &matrix, &error), EINVAL);
    assert_contains(error.message, "1099511627776 x 1099511627776 matrix is too large");
    assert_null(matrix);
    aom_multiplier_destroy(multiplier);
}

static void check_shares(aom_axis split, problem_shape shape, const problem_shape expected[3])
{
    aom_multiplier *multiplier = subject_create(&cpu, 3, split);
    trial it = trial_open(multiplier, problem_create(shape, PROBLEM_BY_ROWS, 1));
    int64_t before = aom_now();
    trial_run(&it, 1);
    for (size_t i = 0; i < 3; i++) {
        aom_partition_info info = aom_multiplier_describe(multiplier, it.matrix, i);
        assert_int_equal(info.rows, expected[i].rows);
        assert_int_equal(info.columns, expected[i].columns);
        aom_partition_times times = aom_multiplier_times(multiplier, i);
        if (info.rows == 0) {
            assert_true(times.begun == 0 && times.taken == 0 && times.multiplied == 0);
            continue;
        }
        assert_in_range(times.begun, before, times.taken);
        assert_in_range(times.multiplied, times.taken, aom_now());
    }
    trial_close(&it);
}

static void shares_are_even_and_timed(void **state)
{
    (void)state;
    typedef problem_shape shape;
    check_shares(AOM_AXIS_ROWS, (shape){11, 4}, (shape[]){{3, 4}, {4, 4}, {4, 4}});
    check_shares(AOM_AXIS_COLUMNS, (shape){11, 4}, (shape[]){{11, 1}, {11, 1}, {11, 2}});
    check_shares(AOM_AXIS_ROWS, (shape){2, 9}, (shape[]){{1, 9}, {1, 9}, {0, 0}});
    check_shares(AOM_AXIS_AUTO, (shape){3, 9}, (shape[]){{1, 9}, {1, 9}, {1, 9}});
    check_shares(AOM_AXIS_AUTO, (shape){2, 9}, (shape[]){{2, 3}, {2, 3}, {2, 3}});
}

static void the_most_partitions_match_float64(void **state)
{
    (void)state;
    const char *devices[AOM_MAX_PARTITIONS];
    for (size_t i = 0; i < COUNT(devices); i++)
        devices[i] = "cpu";
    aom_multiplier_config config = {
        .devices = devices, .partitions = COUNT(devices), .block = true};
    for (config.split = AOM_AXIS_ROWS; config.split <= AOM_AXIS_COLUMNS; config.split++) {
        aom_error error;
        aom_multiplier *multiplier = NULL;
        assert_ok(aom_multiplier_create(&config, &multiplier, &error));
        trial it =
            trial_open(multiplier, problem_create((problem_shape){101, 67}, PROBLEM_BY_ROWS, 1));
        trial_run(&it, 3);
        trial_close(&it);
    }
}

static void an_abort_needs_no_frame_and_no_matrix(void **state)
{
    (void)state;
    aom_error error;
    aom_multiplier *multiplier = subject_create(&cpu, 2, AOM_AXIS_AUTO);
    aom_multiplier_abort(multiplier);
    trial it = trial_open(multiplier, problem_create((problem_shape){5, 9}, PROBLEM_BY_ROWS, 1));
    trial_run(&it, 1);
    aom_multiplier_retire(multiplier, it.matrix);
    aom_multiplier_abort(multiplier);
    assert_ok(aom_multiplier_prepare(multiplier, &it.problem.view, &it.matrix, &error));
    trial_run(&it, 1);
    trial_close(&it);
}

int main(void)
{
    aom_engine_tune_environment();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(all_zeros_is_the_widest_simd_on_one_cpu),
        cmocka_unit_test(bad_device_names_are_quoted),
        cmocka_unit_test(an_absent_gpu_is_named),
        cmocka_unit_test(an_engine_must_suit_its_device),
        cmocka_unit_test(counts_and_choices_out_of_range_are_refused),
        cmocka_unit_test(empty_and_impossible_matrices_are_refused),
        cmocka_unit_test(shares_are_even_and_timed),
        cmocka_unit_test(the_most_partitions_match_float64),
        cmocka_unit_test(an_abort_needs_no_frame_and_no_matrix),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
