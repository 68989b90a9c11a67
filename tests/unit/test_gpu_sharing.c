/* One card under several multipliers, and one multiplier over unlike devices. */
#include "support/engine_checks.h"

#include <stdatomic.h>

#include "base/clock.h"
#include "base/thread.h"
#include "engine/engine.h"
#include "support/swaps.h"

#define PATIENCE (15 * AOM_SECOND)

static const problem_shape modest = {300, 1100};

/* A loop whose frames never pause, so that its kernel never leaves unasked. */
typedef struct neighbour {
    trial trial;
    pthread_t thread;
    atomic_bool stop;
    aom_error error;
} neighbour;

static void *keep_multiplying(void *argument)
{
    neighbour *self = argument;
    trial *it = &self->trial;
    /* Stopping lets a call return that waits for the kernel: a failed test, not a hung one. */
    int64_t deadline = aom_now() + PATIENCE;
    while (!self->stop &&
           problem_run(&it->problem, it->multiplier, it->matrix, &self->error) == 0) {
        if (aom_now() > deadline) {
            aom_error_set(&self->error, ETIME, "the other multiplier is stuck behind this one");
            break;
        }
    }
    return NULL;
}

static void check_beside(const subject *any, aom_engine_kind steady, aom_engine_kind visiting)
{
    subject first = *any, second = *any;
    first.engine = steady;
    second.engine = visiting;
    aom_multiplier *multiplier = subject_create(&first, 1, AOM_AXIS_AUTO);
    neighbour other = {.trial = trial_open(multiplier, problem_create(modest, PROBLEM_BY_ROWS, 1))};
    trial_run(&other.trial, 1);

    aom_error error;
    int code = 0;
    assert_ok(aom_thread_start(&other.thread, "neighbour", keep_multiplying, &other, &error));
    for (size_t partitions = 1; partitions <= 3 && code == 0; partitions++) {
        aom_multiplier_config config = subject_config(&second, partitions, AOM_AXIS_AUTO);
        code = swaps_run(&config, AOM_PRECISION_F32, 20, &error);
    }
    other.stop = true;
    pthread_join(other.thread, NULL);
    if (other.error.code != 0)
        fail_because("the steady multiplier: %s", other.error.message);
    assert_ok(code);
    trial_run(&other.trial, 2);
    trial_close(&other.trial);
}

/* Told nothing of each other, the first keeps every multiprocessor and the second gets none. */
static void a_kernel_that_never_answers_is_given_up(void **state)
{
    subject steady = *(const subject *)*state, starved = steady;
    subject_require(&steady);
    aom_error error;
    assert_ok(aom_devices_create(&starved.shared, &error));
    trial it = trial_open(subject_create(&starved, 1, AOM_AXIS_AUTO),
                          problem_create(modest, PROBLEM_BY_ROWS, 2));
    neighbour other = {.trial = trial_open(subject_create(&steady, 1, AOM_AXIS_AUTO),
                                           problem_create(modest, PROBLEM_BY_ROWS, 1))};
    trial_run(&other.trial, 1);
    assert_ok(aom_thread_start(&other.thread, "neighbour", keep_multiplying, &other, &error));
    int code = problem_run(&it.problem, it.multiplier, it.matrix, &error);
    other.stop = true;
    pthread_join(other.thread, NULL);
    assert_int_equal(code, EIO);
    assert_contains(error.message, "has not answered");
    assert_int_equal(other.error.code, 0);
    trial_close(&other.trial);
    trial_close(&it);
    aom_devices_destroy(starved.shared);
}

static void resident_comes_and_goes_beside_resident(void **state)
{
    check_beside(*state, AOM_ENGINE_RESIDENT, AOM_ENGINE_RESIDENT);
}

static void cublas_comes_and_goes_beside_resident(void **state)
{
    check_beside(*state, AOM_ENGINE_RESIDENT, AOM_ENGINE_CUBLAS);
}

static void resident_comes_and_goes_beside_cublas(void **state)
{
    check_beside(*state, AOM_ENGINE_CUBLAS, AOM_ENGINE_RESIDENT);
}

/* The first kernel has the whole card when the second multiplier arrives. */
static void one_thread_alternates_between_two_multipliers(void **state)
{
    trial both[2];
    for (size_t i = 0; i < COUNT(both); i++) {
        aom_multiplier *multiplier = subject_create(*state, 1, AOM_AXIS_AUTO);
        both[i] = trial_open(multiplier, problem_create(modest, PROBLEM_BY_ROWS, i));
        trial_run(&both[i], 1);
    }
    for (size_t i = 0; i < 10; i++)
        trial_run(&both[i % 2], 1);
    trial_close(&both[0]);
    trial_run(&both[1], 2);
    trial_close(&both[1]);
}

static void check_devices(const subject *any, const char *const *devices, size_t partitions)
{
    subject mixed = *any;
    mixed.devices = devices;
    for (aom_axis split = AOM_AXIS_ROWS; split <= AOM_AXIS_COLUMNS; split++) {
        aom_multiplier *multiplier = subject_create(&mixed, partitions, split);
        trial it = trial_open(multiplier, problem_create(modest, PROBLEM_BY_COLUMNS, split));
        trial_run(&it, 30);
        trial_close(&it);
    }
}

static void a_gpu_works_with_the_cpu(void **state)
{
    check_devices(*state, (const char *[]){"cuda:0", "cpu"}, 2);
    check_devices(*state, (const char *[]){"cpu", "cuda:0", "cpu", "cuda:0"}, 4);
}

static void two_gpus_work_together(void **state)
{
    const subject *any = *state;
    subject_require(any);
    if (aom_devices_gpu_count(any->shared, NULL) < 2)
        skip_because("this host has only one GPU");
    check_devices(any, (const char *[]){"cuda:1", "cuda:0", "cuda:1"}, 3);
}

static void a_multiplier_may_have_its_card_to_itself(void **state)
{
    subject_require(*state);
    check_devices(&(subject){0}, (const char *[]){"cuda:0"}, 1);
}

static void too_many_partitions_are_refused_and_free_the_card(void **state)
{
    aom_multiplier_config config = subject_config(*state, 1, AOM_AXIS_AUTO);
    const char *devices[AOM_MAX_PARTITIONS];
    for (size_t i = 0; i < COUNT(devices); i++)
        devices[i] = "cuda:0";
    config.devices = devices;
    config.partitions = COUNT(devices);
    aom_error error;
    aom_multiplier *multiplier = NULL;
    assert_int_equal(aom_multiplier_create(&config, &multiplier, &error), EBUSY);
    assert_contains(error.message, "cuda:0: more than");
    check_devices(*state, devices, SUBJECT_PARTITIONS);
}

int main(void)
{
    aom_engine_tune_environment();
    subject card = {0};
    if (aom_devices_create(&card.shared, NULL) != 0)
        return 1;
    const struct CMUnitTest tests[] = {
        subject_test(a_multiplier_may_have_its_card_to_itself, card),
        subject_test(a_gpu_works_with_the_cpu, card),
        subject_test(two_gpus_work_together, card),
        subject_test(too_many_partitions_are_refused_and_free_the_card, card),
        subject_test(one_thread_alternates_between_two_multipliers, card),
        subject_test(a_kernel_that_never_answers_is_given_up, card),
        subject_test(resident_comes_and_goes_beside_resident, card),
        subject_test(cublas_comes_and_goes_beside_resident, card),
        subject_test(resident_comes_and_goes_beside_cublas, card),
    };
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    /* A failed test leaves its multiplier on the card. */
    if (failed == 0)
        aom_devices_destroy(card.shared);
    return failed;
}
