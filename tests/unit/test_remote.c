/* Partitions on other ranks, over a stand-in for MPI. scenario/test_ranks has the real one. */
#include <math.h>
#include <string.h>

#include "multiplier/stages.h"
#include "support/engine_checks.h"
#include "support/loopback.h"

#define SHORT_DEADLINE (300 * AOM_MS)

static const char *const spread[] = {"rank1:cpu", "cpu", "rank2:cpu", "rank1:cpu", "rank0:cpu"};
static const problem_shape ordinary = {67, 2111};

static int setup(void **state)
{
    *state = test_malloc(sizeof(loopback));
    loopback_open(*state, 10 * PATIENCE);
    return 0;
}

static int setup_impatient(void **state)
{
    *state = test_malloc(sizeof(loopback));
    loopback_open(*state, 6 * AOM_SECOND);
    return 0;
}

static int teardown(void **state)
{
    loopback_close(*state);
    test_free(*state);
    return 0;
}

/* "rank1:cpu", "cpu" and "rank2:cpu", as many as are asked for. */
static aom_multiplier *create(const loopback *net, size_t partitions, aom_axis split,
                              int64_t deadline)
{
    aom_error error;
    aom_remote_terms one = {.deadline = deadline, .core = -1}, terms[] = {one, one, one};
    aom_multiplier_config config = {.devices = spread,
                                    .partitions = partitions,
                                    .split = split,
                                    .block = true,
                                    .shared = net->devices};
    aom_multiplier *multiplier = NULL;
    assert_ok(aom_multiplier_create_across(&config, terms, &multiplier, &error));
    return multiplier;
}

static trial open_trial(const loopback *net, size_t partitions, aom_axis split, int64_t deadline)
{
    return trial_open(create(net, partitions, split, deadline),
                      problem_create(ordinary, PROBLEM_BY_ROWS, 1));
}

static int try_frame(trial *it, aom_error *error)
{
    problem_next(&it->problem);
    return aom_multiplier_apply(it->multiplier, it->matrix, it->problem.x, it->problem.y, error);
}

static void assert_late(trial *it)
{
    aom_error error;
    assert_int_equal(try_frame(it, &error), AOM_RANK_LATE);
    for (size_t r = 0; r < it->problem.view.rows; r++)
        assert_true(isnan(it->problem.y[r]));
}

/* On a busy host, a rank that is back may be late again. What it answers must be right. */
static void recover(trial *it)
{
    aom_error error;
    int code = AOM_RANK_LATE;
    for (int64_t deadline = aom_now() + PATIENCE; code == AOM_RANK_LATE && aom_now() < deadline;)
        code = try_frame(it, &error);
    assert_ok(code);
    assert_ok(problem_check(&it->problem, &error));
}

static void compare_bits(const loopback *net, subject kind, aom_axis split, size_t slices,
                         problem_shape shape)
{
    aom_error error;
    problem posed = problem_create(shape, PROBLEM_BY_COLUMNS, slices);
    problem_next(&posed);
    float *y = test_malloc(2 * shape.rows * sizeof *y);
    double lost[2];
    for (size_t remote = 0; remote < 2; remote++) {
        if (remote)
            kind.devices = spread, kind.shared = net->devices, kind.remote = true;
        aom_multiplier *multiplier = subject_create(&kind, 3, split);
        aom_matrix *matrix = NULL;
        assert_ok(aom_multiplier_store(multiplier, &posed.view,
                                       &(aom_storage){kind.precision, slices}, &matrix, &error));
        assert_ok(
            aom_multiplier_apply(multiplier, matrix, posed.x, y + remote * shape.rows, &error));
        lost[remote] = aom_matrix_storage_error(matrix);
        aom_multiplier_retire(multiplier, matrix);
        aom_multiplier_destroy(multiplier);
    }
    assert_memory_equal(y, y + shape.rows, shape.rows * sizeof *y);
    assert_true(fabs(lost[1] - lost[0]) <= 1e-6 * lost[0]);
    assert_true((lost[1] > 0) == (kind.precision == AOM_PRECISION_F16));
    test_free(y);
    problem_free(&posed);
}

/* A worker fills its block in stripes, and these have several, in and out of the cache. */
static void the_bits_are_those_of_one_host(void **state)
{
    static const subject kinds[] = {
        {.engine = AOM_ENGINE_SIMD, .block = true},
        {.precision = AOM_PRECISION_F16, .block = true},
        {.engine = AOM_ENGINE_BLAS, .block = true},
        {.engine = AOM_ENGINE_BLAS, .layout = AOM_AXIS_COLUMNS, .block = true}};
    for (size_t i = 0; i < COUNT(kinds); i++)
        for (aom_axis split = AOM_AXIS_ROWS; split <= AOM_AXIS_COLUMNS; split++) {
            compare_bits(*state, kinds[i], split, 0, (problem_shape){211, 1003});
            compare_bits(*state, kinds[i], split, 5, (problem_shape){211, 1003});
            compare_bits(*state, kinds[i], split, i, (problem_shape){205, 17001});
        }
}

static void a_late_rank_costs_frames_and_its_old_answer_is_never_taken(void **state)
{
    loopback *net = *state;
    for (aom_axis split = AOM_AXIS_ROWS; split <= AOM_AXIS_COLUMNS; split++)
        for (int rank = 1; rank <= 2; rank++) {
            trial it = open_trial(net, 3, split, SHORT_DEADLINE);
            size_t partition = rank == 1 ? 0 : 2;
            recover(&it);
            uint64_t before = aom_multiplier_describe(it.multiplier, NULL, partition).lates;
            loopback_hold_answers(net, rank, true);
            for (int frame = 0; frame < 4; frame++)
                assert_late(&it);
            assert_true(aom_multiplier_describe(it.multiplier, NULL, partition).lates > before);
            loopback_hold_answers(net, rank, false);
            recover(&it);
            recover(&it);
            trial_close(&it);
        }
}

static void frames_do_not_pile_up_for_a_stalled_rank(void **state)
{
    loopback *net = *state;
    trial it = open_trial(net, 1, AOM_AXIS_ROWS, SHORT_DEADLINE);
    recover(&it);
    loopback_hold(net, 1, true);
    size_t before = loopback_letters(net);
    for (int frame = 0; frame < 10; frame++)
        assert_late(&it);
    assert_int_equal(loopback_letters(net), before + 1);
    loopback_hold(net, 1, false);
    recover(&it);
    trial_close(&it);
}

static void a_block_is_retired_before_its_late_frame_is_answered(void **state)
{
    loopback *net = *state;
    aom_error error;
    trial it = open_trial(net, 1, AOM_AXIS_ROWS, SHORT_DEADLINE);
    problem next = problem_create((problem_shape){9000, 13}, PROBLEM_BY_ROWS, 7);
    aom_matrix *matrix = NULL;
    assert_ok(problem_prepare(&next, it.multiplier, AOM_PRECISION_F32, &matrix, &error));
    loopback_hold(net, 1, true);
    assert_late(&it);
    aom_multiplier_retire(it.multiplier, it.matrix);
    problem_free(&it.problem);
    it.matrix = matrix;
    it.problem = next;
    assert_late(&it);
    loopback_hold(net, 1, false);
    recover(&it);
    trial_close(&it);
}

static void a_partition_without_a_share_is_not_held_to_an_old_deadline(void **state)
{
    loopback *net = *state;
    trial it = open_trial(net, 3, AOM_AXIS_ROWS, SHORT_DEADLINE);
    trial small =
        trial_open(it.multiplier, problem_create((problem_shape){2, 9}, PROBLEM_BY_ROWS, 3));
    loopback_hold(net, 2, true);
    while (aom_multiplier_describe(it.multiplier, NULL, 2).lates == 0)
        assert_late(&it);
    recover(&small);
    loopback_hold(net, 2, false);
    aom_multiplier_retire(it.multiplier, small.matrix);
    problem_free(&small.problem);
    trial_close(&it);
}

static void an_answer_to_another_frame_is_a_failure(void **state)
{
    aom_error error;
    trial it = open_trial(*state, 1, AOM_AXIS_ROWS, PATIENCE);
    trial_run(&it, 2);
    loopback_misnumber(*state, -1);
    assert_int_equal(try_frame(&it, &error), EIO);
    assert_contains(error.message,
                    "rank1:cpu failed: the rank has answered a frame that it was not given");
    assert_true(isnan(it.problem.y[0]));
    trial_close(&it);
}

static void await_requests(loopback *net, int rank, size_t count)
{
    for (int64_t deadline = aom_now() + PATIENCE; loopback_requests(net, rank) != count;
         aom_sleep(AOM_MS))
        assert_true(aom_now() < deadline);
}

/* A worker has two requests for orders. */
static void a_worker_lets_go_of_what_is_retired(void **state)
{
    loopback *net = *state;
    aom_error error;
    trial it = open_trial(net, 1, AOM_AXIS_ROWS, PATIENCE);
    size_t with_one = loopback_requests(net, 1);
    for (int swap = 0; swap < 50; swap++) {
        aom_matrix *old = it.matrix;
        assert_ok(
            problem_prepare(&it.problem, it.multiplier, AOM_PRECISION_F32, &it.matrix, &error));
        assert_int_equal(loopback_requests(net, 1), with_one + 1);
        aom_multiplier_retire(it.multiplier, old);
    }
    await_requests(net, 1, with_one);
    trial_close(&it);
    await_requests(net, 1, 2);
}

static void a_matrix_for_a_stalled_rank_is_refused_and_nothing_is_lost(void **state)
{
    loopback *net = *state;
    aom_error error;
    trial it = open_trial(net, 3, AOM_AXIS_ROWS, PATIENCE);
    aom_matrix *matrix = NULL;
    loopback_hold(net, 2, true);
    assert_int_equal(aom_multiplier_prepare(it.multiplier, &it.problem.view, &matrix, &error),
                     ETIMEDOUT);
    loopback_hold(net, 2, false);
    assert_contains(error.message, "rank 2: it has not answered");
    trial_run(&it, 3);
    assert_int_equal(aom_beacon_get(&net->ended), 0);
    trial_close(&it);
}

static void a_rank_that_stays_silent_is_lost(void **state)
{
    loopback *net = *state;
    loopback_hold(net, 2, true);
    assert_true(aom_beacon_wait(&net->ended, 0, 0, aom_now() + PATIENCE));
    loopback_hold(net, 2, false);
    assert_int_equal(aom_beacon_get(&net->ended), 2);
    assert_contains(net->fault.message, "has not answered for 6 s");
}

static void a_workers_signal_reaches_rank_0(void **state)
{
    loopback *net = *state;
    loopback_signal(net, 1);
    assert_true(aom_beacon_wait(&net->ended, 0, 0, aom_now() + PATIENCE));
    assert_int_equal(aom_beacon_get(&net->ended), 1);
    assert_int_equal(net->fault.code, 0);
}

static void a_stop_waits_for_no_rank(void **state)
{
    loopback *net = *state;
    aom_error error;
    trial it = open_trial(net, 1, AOM_AXIS_ROWS, AOM_NEVER / 2);
    aom_matrix *matrix = NULL;
    loopback_hold(net, 1, true);
    aom_beacon_set(&net->stop, 1);
    assert_late(&it);
    assert_int_equal(aom_multiplier_prepare(it.multiplier, &it.problem.view, &matrix, &error),
                     ECANCELED);
    loopback_hold(net, 1, false);
    trial_close(&it);
}

static void what_a_worker_cannot_do_is_named(void **state)
{
    static const struct {
        const char *device, *cause;
    } cases[] = {{"rank2:cuda:63", "rank 2: cuda:63: "}, {"rank3:cpu", "no rank 3"},
                 {"rank1:", "write \"rank1:cpu\""},      {"rank-1:cpu", "is no device"},
                 {"rank1000:cpu", "is no device"},       {"rank1:rank2:cpu", "is no device"}};
    const loopback *net = *state;
    aom_error error;
    aom_remote_terms terms = {.deadline = PATIENCE, .core = -1};
    aom_multiplier *multiplier = NULL;
    for (size_t i = 0; i < COUNT(cases); i++) {
        aom_multiplier_config config = {
            .devices = &cases[i].device, .partitions = 1, .shared = net->devices};
        assert_int_not_equal(aom_multiplier_create_across(&config, &terms, &multiplier, &error), 0);
        assert_contains(error.message, cases[i].cause);
    }

    multiplier = create(net, 1, AOM_AXIS_ROWS, PATIENCE);
    float one = 1;
    aom_matrix *matrix = NULL;
    aom_matrix_view huge = {&one, (size_t)1 << 20, (size_t)1 << 20, 0, 0};
    assert_int_equal(aom_multiplier_prepare(multiplier, &huge, &matrix, &error), ENOMEM);
    assert_contains(error.message, "rank 1: a block of 1048576 x 1048576 needs 4194304 MiB");
    trial it = trial_open(multiplier, problem_create(ordinary, PROBLEM_BY_ROWS, 1));
    trial_run(&it, 1);
    trial_close(&it);
}

#define net_test(test) cmocka_unit_test_setup_teardown(test, setup, teardown)
#define impatient_test(test) cmocka_unit_test_setup_teardown(test, setup_impatient, teardown)

int main(void)
{
    aom_engine_tune_environment();
    /* As in the daemon. They leak. */
    setenv("HWLOC_PLUGINS_PATH", "", 0);
    loopback net;
    loopback_open(&net, 10 * PATIENCE);
    subject remote = {.devices = spread, .shared = net.devices, .block = true, .remote = true};
    subject remote_f16 = remote;
    remote_f16.precision = AOM_PRECISION_F16;
    const struct CMUnitTest tests[] = {
        ENGINE_CHECKS(remote),
        subject_test(tiles_start_as_they_are_fed, remote_f16),
        net_test(the_bits_are_those_of_one_host),
        net_test(a_late_rank_costs_frames_and_its_old_answer_is_never_taken),
        net_test(frames_do_not_pile_up_for_a_stalled_rank),
        net_test(a_block_is_retired_before_its_late_frame_is_answered),
        net_test(a_partition_without_a_share_is_not_held_to_an_old_deadline),
        net_test(an_answer_to_another_frame_is_a_failure),
        net_test(a_worker_lets_go_of_what_is_retired),
        impatient_test(a_matrix_for_a_stalled_rank_is_refused_and_nothing_is_lost),
        impatient_test(a_rank_that_stays_silent_is_lost),
        net_test(a_workers_signal_reaches_rank_0),
        net_test(a_stop_waits_for_no_rank),
        net_test(what_a_worker_cannot_do_is_named),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    loopback_close(&net);
    return failures;
}
