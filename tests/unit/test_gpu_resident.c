/* The resident engine, and the comings and goings of its kernel. */
#include "support/engine_checks.h"

#include <dlfcn.h>

#include "base/thread.h"
#include "engine/engine.h"
#include "multiplier/stages.h"
#include "support/half_checks.h"
#include "support/swaps.h"

/* As in resident_kernel.h, which needs the CUDA toolkit. */
#define KERNEL_PATIENCE (400 * AOM_MS)
#define MOST_MATRICES 64

static trial open_trial(const subject *engine, size_t partitions, problem_shape shape)
{
    aom_multiplier *multiplier = subject_create(engine, partitions, AOM_AXIS_ROWS);
    return trial_open_as(multiplier, problem_create(shape, PROBLEM_BY_ROWS, 1), engine->precision);
}

static const problem_shape modest = {300, 1100};

/* Asks the driver itself to wait for every kernel. Returns its argument on success. */
static void *synchronise(void *driver)
{
    int (*retain)(void **, int) = dlsym(driver, "cuDevicePrimaryCtxRetain");
    int (*release)(int) = dlsym(driver, "cuDevicePrimaryCtxRelease_v2");
    int (*use)(void *) = dlsym(driver, "cuCtxSetCurrent");
    int (*drain)(void) = dlsym(driver, "cuCtxSynchronize");
    void *context = NULL;
    if (!retain || !release || !use || !drain || retain(&context, 0) != 0)
        return NULL;
    bool drained = use(context) == 0 && drain() == 0;
    return release(0) == 0 && drained ? driver : NULL;
}

static void await_empty_card(void)
{
    aom_error error;
    void *driver = dlopen("libcuda.so.1", RTLD_LAZY), *answer = NULL;
    assert_non_null(driver);
    pthread_t thread;
    assert_ok(aom_thread_start(&thread, "synchronise", synchronise, driver, &error));
    struct timespec deadline = aom_timespec(aom_clock_read(CLOCK_REALTIME) + 15 * AOM_SECOND);
    if (pthread_timedjoin_np(thread, &answer, &deadline) != 0)
        fail_because("a kernel is still running");
    assert_non_null(answer);
}

static void the_kernel_leaves_by_itself_and_comes_back(void **state)
{
    for (size_t partitions = 1; partitions <= 2; partitions++) {
        trial it = open_trial(*state, partitions, modest);
        trial_run(&it, 3);
        await_empty_card();
        trial_run(&it, 3);
        trial_close(&it);
    }
}

/* Aims at the moment when some of the kernel's blocks have left and others have not. */
static void a_frame_that_meets_the_kernel_leaving_is_answered(void **state)
{
    aom_error error;
    trial it = open_trial(*state, 1, modest);
    for (int64_t early = 0; early <= 28 * AOM_US; early += 4 * AOM_US) {
        trial_run(&it, 1);
        int64_t moment = aom_now() + KERNEL_PATIENCE - early;
        problem_next(&it.problem);
        while (aom_now() < moment)
            aom_relax();
        assert_ok(
            aom_multiplier_apply(it.multiplier, it.matrix, it.problem.x, it.problem.y, &error));
        assert_ok(problem_check(&it.problem, &error));
    }
    trial_close(&it);
}

static void a_frame_may_follow_a_rest_at_once(void **state)
{
    trial it = open_trial(*state, 1, (problem_shape){140, 9});
    for (int i = 0; i < 300; i++) {
        aom_multiplier_rest(it.multiplier);
        trial_run(&it, i % 3);
    }
    aom_multiplier_rest(it.multiplier);
    await_empty_card();
    trial_run(&it, 1);
    trial_close(&it);
}

/* An engine's sequence starts 20 before the wrap, and a rest uses up a number. */
static void frames_and_rests_cross_the_sequence_wrap(void **state)
{
    for (int frames = 17; frames <= 24; frames++) {
        trial it = open_trial(*state, 1, modest);
        trial_run(&it, frames);
        aom_multiplier_rest(it.multiplier);
        trial_run(&it, 8);
        trial_close(&it);
    }
}

/* More rows than the chip holds; several tiles and batches; a row longer than an upload. */
static void large_matrices_match_float64(void **state)
{
    const problem_shape shapes[] = {{2500, 14400}, {3301, 16411}, {3, 1100001}};
    for (size_t i = 0; i < COUNT(shapes); i++) {
        trial it = open_trial(*state, 1, shapes[i]);
        trial_run(&it, 3);
        trial_close(&it);
    }
}

static void swaps_go_round_the_table_of_jobs(void **state)
{
    aom_error error;
    aom_multiplier_config config = subject_config(*state, 1, AOM_AXIS_AUTO);
    assert_ok(swaps_run(&config, AOM_PRECISION_F32, 5 * MOST_MATRICES, &error));
}

static void one_matrix_too_many_is_refused(void **state)
{
    aom_error error;
    trial it = open_trial(*state, 1, (problem_shape){5, 7});
    aom_matrix *more[MOST_MATRICES] = {0}, **last = &more[MOST_MATRICES - 1];
    for (aom_matrix **matrix = more; matrix < last; matrix++)
        assert_ok(aom_multiplier_prepare(it.multiplier, &it.problem.view, matrix, &error));
    assert_int_equal(aom_multiplier_prepare(it.multiplier, &it.problem.view, last, &error), ENOSPC);
    assert_contains(error.message, "retire one");
    trial_run(&it, 1);

    aom_multiplier_retire(it.multiplier, more[7]);
    assert_ok(aom_multiplier_prepare(it.multiplier, &it.problem.view, &more[7], &error));
    for (aom_matrix **matrix = more; matrix < last; matrix++) {
        assert_ok(problem_run(&it.problem, it.multiplier, *matrix, &error));
        aom_multiplier_retire(it.multiplier, *matrix);
    }
    trial_close(&it);
}

int main(void)
{
    aom_engine_tune_environment();
    subject resident = {.engine = AOM_ENGINE_RESIDENT, .block = true};
    if (aom_devices_create(&resident.shared, NULL) != 0)
        return 1;
    subject resident_f16 = resident;
    resident_f16.precision = AOM_PRECISION_F16;
    const struct CMUnitTest tests[] = {
        ENGINE_CHECKS(resident),
        subject_test(the_kernel_leaves_by_itself_and_comes_back, resident),
        subject_test(a_frame_that_meets_the_kernel_leaving_is_answered, resident),
        subject_test(a_frame_may_follow_a_rest_at_once, resident),
        subject_test(frames_and_rests_cross_the_sequence_wrap, resident),
        subject_test(large_matrices_match_float64, resident),
        subject_test(swaps_go_round_the_table_of_jobs, resident),
        subject_test(one_matrix_too_many_is_refused, resident),
        ENGINE_CHECKS(resident_f16),
        HALF_CHECKS(resident_f16),
        subject_test(large_matrices_match_float64, resident_f16),
    };
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    /* A failed test leaves its multiplier on the card. */
    if (failed == 0)
        aom_devices_destroy(resident.shared);
    return failed;
}
