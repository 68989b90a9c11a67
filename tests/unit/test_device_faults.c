/* The multiplier over devices that fail, fall silent or answer late. */
#include "support/testing.h"

#include <math.h>

#include "engine/cpu/cpu.h"
#include "multiplier/internal.h"
#include "support/subject.h"

#define PARTITIONS 3
#define PATIENCE (30 * AOM_SECOND)

typedef enum mood {
    WORKING,
    FULL,
    FAILING,
    SILENT,
} mood;

/* A simd engine whose calls pass through here. It belongs to the test, and outlives `destroy`. */
typedef struct fake {
    aom_engine base;
    aom_engine *real;
    _Atomic mood mood;
    atomic_int blocks, aborts, rests, destroyed;
} fake;

static int prepare(aom_engine *engine, const aom_matrix_view *view, const aom_storage *storage,
                   aom_prepared **block, aom_error *error)
{
    fake *self = (fake *)engine;
    if (self->mood == FULL)
        return aom_fail(error, ENOMEM, "no room");
    self->blocks++;
    return self->real->ops->prepare(self->real, view, storage, block, error);
}

static void retire(aom_engine *engine, aom_prepared *block)
{
    fake *self = (fake *)engine;
    self->blocks--;
    self->real->ops->retire(self->real, block);
}

static aom_poll poll_fake(aom_engine *engine, int64_t deadline)
{
    fake *self = (fake *)engine;
    if (self->mood == SILENT)
        return AOM_POLL_NOT_YET;
    if (self->mood == FAILING) {
        aom_error_set(&engine->failure, EIO, "fell off the bus");
        return AOM_POLL_FAILED;
    }
    aom_engine_begin(self->real, engine->current);
    return self->real->ops->poll(self->real, deadline);
}

static void count_abort(aom_engine *engine)
{
    ((fake *)engine)->aborts++;
}

static void count_rest(aom_engine *engine)
{
    ((fake *)engine)->rests++;
}

static void destroy(aom_engine *engine)
{
    fake *self = (fake *)engine;
    self->destroyed++;
    self->real->ops->destroy(self->real);
}

static const aom_engine_ops ops = {
    .kind = AOM_ENGINE_SIMD,
    .prepare = prepare,
    .retire = retire,
    .poll = poll_fake,
    .abort = count_abort,
    .rest = count_rest,
    .destroy = destroy,
};

static const char *const names[PARTITIONS] = {"alpha", "beta", "gamma"};
static const problem_shape shape = {10, 23};

static trial open_fakes(fake fakes[PARTITIONS], aom_axis split, bool block)
{
    aom_error error;
    aom_engine *engines[PARTITIONS];
    for (size_t i = 0; i < PARTITIONS; i++) {
        fakes[i] = (fake){.base.ops = &ops};
        assert_ok(aom_simd_create(AOM_ISA_AUTO, aom_simd_cache_bytes(), &fakes[i].real, &error));
        engines[i] = &fakes[i].base;
    }
    aom_multiplier_config config = {names, PARTITIONS, .split = split, .block = block};
    aom_multiplier *multiplier = NULL;
    assert_ok(aom_multiplier_adopt(&config, engines, &multiplier, &error));
    trial it = trial_open(multiplier, problem_create(shape, PROBLEM_BY_ROWS, 1));
    trial_run(&it, 1);
    return it;
}

static void close_fakes(trial *it, const fake fakes[PARTITIONS])
{
    trial_close(it);
    for (size_t i = 0; i < PARTITIONS; i++) {
        assert_int_equal(fakes[i].blocks, 0);
        assert_int_equal(fakes[i].destroyed, 1);
    }
}

static void check_failure(trial *it, size_t partition, const char *cause)
{
    aom_error error, expected;
    assert_int_equal(problem_run(&it->problem, it->multiplier, it->matrix, &error), EIO);
    aom_error_set(&expected, EIO, "partition %zu on %s failed: %s", partition, names[partition],
                  cause);
    assert_contains(error.message, expected.message);
    for (size_t r = 0; r < it->problem.view.rows; r++)
        assert_true(isnan(it->problem.y[r]));
}

static void a_failure_names_its_partition_and_leaves_y_alone(void **state)
{
    (void)state;
    for (size_t bad = 0; bad < PARTITIONS; bad++) {
        for (aom_axis split = AOM_AXIS_ROWS; split <= AOM_AXIS_COLUMNS; split++) {
            fake fakes[PARTITIONS];
            trial it = open_fakes(fakes, split, split == AOM_AXIS_ROWS);
            fakes[bad].mood = FAILING;
            check_failure(&it, bad, "fell off the bus");
            assert_int_equal(fakes[bad].aborts, 1);
            close_fakes(&it, fakes);
        }
    }
}

static void a_failure_is_final_even_for_a_matrix_that_avoids_the_device(void **state)
{
    (void)state;
    fake fakes[PARTITIONS];
    trial it = open_fakes(fakes, AOM_AXIS_ROWS, true);
    trial one_row =
        trial_open(it.multiplier, problem_create((problem_shape){1, 5}, PROBLEM_BY_ROWS, 2));
    fakes[2].mood = FAILING;
    check_failure(&it, 2, "fell off the bus");
    fakes[2].mood = WORKING;
    check_failure(&it, 2, "fell off the bus");
    check_failure(&one_row, 2, "fell off the bus");
    aom_multiplier_retire(it.multiplier, one_row.matrix);
    problem_free(&one_row.problem);
    close_fakes(&it, fakes);
}

static void a_failed_prepare_is_undone_and_spares_the_old_matrix(void **state)
{
    (void)state;
    fake fakes[PARTITIONS];
    trial it = open_fakes(fakes, AOM_AXIS_ROWS, true);
    fakes[2].mood = FULL;
    aom_error error;
    aom_matrix *matrix = NULL;
    assert_int_equal(aom_multiplier_prepare(it.multiplier, &it.problem.view, &matrix, &error),
                     ENOMEM);
    assert_string_equal(error.message, "gamma: no room");
    assert_null(matrix);
    trial_run(&it, 1);
    close_fakes(&it, fakes);
}

static void start_late_frame(trial *it, fake *late)
{
    aom_error error;
    late->mood = SILENT;
    problem_next(&it->problem);
    for (size_t c = 0; c < shape.columns; c++)
        aom_matrix_input(it->matrix)[c] = it->problem.x[c];
    aom_multiplier_begin(it->multiplier, it->matrix);
    aom_multiplier_feed(it->multiplier, shape.columns);
    assert_ok(aom_multiplier_await(it->multiplier, AOM_STAGE_TAKEN, AOM_NEVER, &error));
    assert_int_equal(
        aom_multiplier_await(it->multiplier, AOM_STAGE_OVER, aom_now() + AOM_MS, &error),
        ETIMEDOUT);
}

static void a_late_frame_can_be_awaited_again_or_aborted(void **state)
{
    (void)state;
    aom_error error;
    fake fakes[PARTITIONS];
    trial it = open_fakes(fakes, AOM_AXIS_COLUMNS, true);
    for (fake *late = fakes; late < fakes + PARTITIONS; late++) {
        start_late_frame(&it, late);
        late->mood = WORKING;
        assert_ok(aom_multiplier_await(it.multiplier, AOM_STAGE_OVER, AOM_NEVER, &error));
        aom_multiplier_collect(it.multiplier, it.problem.y);
        assert_ok(problem_check(&it.problem, &error));

        int aborts = late->aborts;
        start_late_frame(&it, late);
        aom_multiplier_abort(it.multiplier);
        assert_int_equal(late->aborts, aborts + 1);
        late->mood = WORKING;
        trial_run(&it, 1);
    }
    close_fakes(&it, fakes);
}

static void a_silent_device_is_given_up_on(void **state)
{
    (void)state;
    fake fakes[PARTITIONS];
    trial it = open_fakes(fakes, AOM_AXIS_ROWS, true);
    fakes[1].mood = SILENT;
    check_failure(&it, 1, "the device has not answered");
    close_fakes(&it, fakes);
}

static void every_device_rests_when_frames_stop(void **state)
{
    (void)state;
    fake fakes[PARTITIONS];
    trial it = open_fakes(fakes, AOM_AXIS_ROWS, false);
    aom_multiplier_rest(it.multiplier);
    int64_t deadline = aom_now() + PATIENCE;
    for (size_t i = 0; i < PARTITIONS; i++)
        for (; fakes[i].rests == 0; aom_sleep(AOM_MS))
            assert_true(aom_now() < deadline);
    trial_run(&it, 1);
    close_fakes(&it, fakes);
}

int main(void)
{
    aom_engine_tune_environment();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_failure_names_its_partition_and_leaves_y_alone),
        cmocka_unit_test(a_failure_is_final_even_for_a_matrix_that_avoids_the_device),
        cmocka_unit_test(a_failed_prepare_is_undone_and_spares_the_old_matrix),
        cmocka_unit_test(a_late_frame_can_be_awaited_again_or_aborted),
        cmocka_unit_test(a_silent_device_is_given_up_on),
        cmocka_unit_test(every_device_rests_when_frames_stop),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
