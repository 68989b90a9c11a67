#include "support/engine_checks.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "engine/engine.h"
#include "multiplier/stages.h"
#include "support/swaps.h"

/* Around the widths of vectors, cache lines and transposed tiles; the simd kernel's runs of 2048;
 * and the resident kernel's teams (1024 columns and doubling), tiles (16384) and batches. */
static const problem_shape awkward[] = {
    {1, 1},     {1, 2},     {2, 1},     {3, 3},     {4, 5},     {7, 15},   {8, 16},
    {9, 17},    {31, 33},   {32, 32},   {33, 31},   {131, 257}, {1024, 7}, {5, 1023},
    {6, 1024},  {17, 1025}, {2, 2047},  {9, 2048},  {13, 2049}, {5, 4099}, {27, 8193},
    {1, 16384}, {7, 16385}, {3, 70001}, {70001, 3},
};

static const problem_shape ordinary = {67, 2111};

static aom_precision precision_of(const subject *engine)
{
    return engine->precision;
}

/* Runs the check alone, and as three partitions with either split. */
static void for_each_split(const subject *engine, void (*check)(trial *))
{
    for (aom_axis split = AOM_AXIS_AUTO; split <= AOM_AXIS_COLUMNS; split++) {
        aom_multiplier *multiplier = subject_create(engine, split == AOM_AXIS_AUTO ? 1 : 3, split);
        trial it = trial_open_as(multiplier, problem_create(ordinary, PROBLEM_BY_ROWS, split),
                                 engine->precision);
        check(&it);
        trial_close(&it);
    }
}

static float *copy_of(const float *values, size_t count)
{
    float *copy = malloc(count * sizeof *copy);
    assert_non_null(copy);
    return memcpy(copy, values, count * sizeof *copy);
}

static void apply(trial *it)
{
    aom_error error;
    assert_ok(
        aom_multiplier_apply(it->multiplier, it->matrix, it->problem.x, it->problem.y, &error));
}

/* Two frames, because the tuned engines sweep the matrix in alternate directions. */
static void check_shape(aom_multiplier *multiplier, aom_precision precision, aom_axis split,
                        problem_shape shape, uint64_t *seed)
{
    problem_storage storage = random_next(seed) % PROBLEM_STORAGES;
    trial it =
        trial_open_as(multiplier, problem_create(shape, storage, random_next(seed)), precision);
    aom_error error;
    for (int frame = 1; frame <= 2; frame++)
        if (problem_run(&it.problem, multiplier, it.matrix, &error) != 0)
            fail_because("%zu partitions by %s, frame %d: %s",
                         aom_multiplier_partitions(multiplier), aom_axis_names[split], frame,
                         error.message);
    aom_multiplier_retire(multiplier, it.matrix);
    problem_free(&it.problem);
}

static problem_shape random_shape(uint64_t *seed)
{
    size_t rows = 1 + random_next(seed) % 200;
    return (problem_shape){rows, 1 + random_next(seed) % 700};
}

void awkward_shapes_match_float64(void **state)
{
    uint64_t seed = 1;
    for (size_t partitions = 1; partitions <= SUBJECT_PARTITIONS; partitions++) {
        for (aom_axis split = AOM_AXIS_ROWS; split <= AOM_AXIS_COLUMNS; split++) {
            aom_multiplier *multiplier = subject_create(*state, partitions, split);
            for (size_t i = 0; i < COUNT(awkward); i++)
                check_shape(multiplier, precision_of(*state), split, awkward[i], &seed);
            for (int i = 0; i < 3; i++)
                check_shape(multiplier, precision_of(*state), split, random_shape(&seed), &seed);
            aom_multiplier_destroy(multiplier);
        }
    }
}

/* Few frames: with more threads than cores, each costs several time slices. */
void spinning_threads_match_float64(void **state)
{
    subject spinning = *(const subject *)*state;
    spinning.block = false;
    uint64_t seed = 2;
    for (size_t partitions = 1; partitions <= SUBJECT_PARTITIONS; partitions++) {
        for (aom_axis split = AOM_AXIS_ROWS; split <= AOM_AXIS_COLUMNS; split++) {
            aom_multiplier *multiplier = subject_create(&spinning, partitions, split);
            check_shape(multiplier, precision_of(*state), split, random_shape(&seed), &seed);
            aom_multiplier_destroy(multiplier);
        }
    }
}

/* The same seed gives the same weights and input, however the matrix is stored. */
static void check_bits(const subject *engine, problem_shape shape, size_t partitions,
                       aom_axis split)
{
    float *first = NULL;
    for (problem_storage storage = PROBLEM_BY_ROWS; storage <= PROBLEM_BY_COLUMNS; storage++) {
        aom_multiplier *multiplier = subject_create(engine, partitions, split);
        trial it = trial_open_as(multiplier, problem_create(shape, storage, 3), engine->precision);
        trial_run(&it, 1);
        if (!first)
            first = copy_of(it.problem.y, shape.rows);
        for (int frame = 0; frame < 4; frame++) {
            assert_memory_equal(it.problem.y, first, shape.rows * sizeof *first);
            memset(it.problem.y, 0, shape.rows * sizeof *first);
            apply(&it);
        }
        trial_close(&it);
    }
    free(first);
}

void same_input_gives_same_bits(void **state)
{
    check_bits(*state, (problem_shape){13, 40009}, 1, AOM_AXIS_ROWS);
    check_bits(*state, (problem_shape){701, 523}, 2, AOM_AXIS_ROWS);
    check_bits(*state, ordinary, 3, AOM_AXIS_COLUMNS);
}

/* With a column each and powers of two as input, a partition's sums are exact. The powers differ,
 * since float16 weights of one size would add up exactly in any order. */
void partial_sums_are_added_in_device_order(void **state)
{
    const problem_shape shape = {200, SUBJECT_PARTITIONS};
    aom_multiplier *multiplier = subject_create(*state, shape.columns, AOM_AXIS_COLUMNS);
    trial it =
        trial_open_as(multiplier, problem_create(shape, PROBLEM_BY_ROWS, 4), precision_of(*state));
    for (size_t c = 0; c < shape.columns; c++)
        it.problem.x[c] = ldexpf(1, -4 * (int)c);
    apply(&it);
    size_t order_matters = 0;
    for (size_t r = 0; r < shape.rows; r++) {
        float forwards = 0, backwards = 0;
        for (size_t c = 0; c < shape.columns; c++) {
            size_t mirrored = shape.columns - 1 - c;
            forwards += *problem_weight(&it.problem, r, c) * it.problem.x[c];
            backwards += *problem_weight(&it.problem, r, mirrored) * it.problem.x[mirrored];
        }
        assert_true(it.problem.y[r] == forwards);
        order_matters += forwards != backwards;
    }
    assert_true(order_matters > 0);
    trial_close(&it);
}

static void fill_input(const trial *it, float value)
{
    for (size_t c = 0; c < it->problem.view.columns; c++)
        aom_matrix_input(it->matrix)[c] = value;
}

/* Columns are NaN until they are fed, so that one taken early spoils the result. */
static void feed_in_slices(trial *it, size_t slice)
{
    aom_error error;
    size_t columns = it->problem.view.columns;
    fill_input(it, NAN);
    aom_multiplier_begin(it->multiplier, it->matrix);
    for (size_t fed = 0; fed < columns;) {
        assert_int_equal(aom_multiplier_await(it->multiplier, AOM_STAGE_TAKEN, aom_now(), &error),
                         ETIMEDOUT);
        size_t count = aom_min_size(slice, columns - fed);
        memcpy(aom_matrix_input(it->matrix) + fed, it->problem.x + fed, count * sizeof(float));
        fed += count;
        aom_multiplier_feed(it->multiplier, fed);
    }
    assert_ok(aom_multiplier_await(it->multiplier, AOM_STAGE_TAKEN, AOM_NEVER, &error));
    assert_ok(aom_multiplier_await(it->multiplier, AOM_STAGE_OVER, AOM_NEVER, &error));
    aom_multiplier_collect(it->multiplier, it->problem.y);
    assert_ok(problem_check(&it->problem, &error));
}

static void check_slices(trial *it)
{
    const size_t slices[] = {1, 7, 256, ordinary.columns - 1, ordinary.columns};
    for (size_t i = 0; i < COUNT(slices); i++) {
        problem_next(&it->problem);
        feed_in_slices(it, slices[i]);
        float *sliced = copy_of(it->problem.y, ordinary.rows);
        apply(it);
        assert_memory_equal(sliced, it->problem.y, ordinary.rows * sizeof *sliced);
        free(sliced);
    }
}

void slices_give_the_bits_of_a_whole_frame(void **state)
{
    for_each_split(*state, check_slices);
}

static void check_aborts(trial *it)
{
    aom_error error;
    for (int steps = 0; steps <= 4; steps++) {
        fill_input(it, NAN);
        aom_multiplier_begin(it->multiplier, it->matrix);
        if (steps >= 1)
            aom_multiplier_feed(it->multiplier, ordinary.columns / 2);
        if (steps >= 2)
            aom_multiplier_feed(it->multiplier, ordinary.columns);
        if (steps >= 3)
            assert_ok(aom_multiplier_await(it->multiplier, AOM_STAGE_TAKEN, AOM_NEVER, &error));
        if (steps >= 4)
            assert_ok(aom_multiplier_await(it->multiplier, AOM_STAGE_OVER, AOM_NEVER, &error));
        aom_multiplier_abort(it->multiplier);
        trial_run(it, 1);
    }
}

void an_aborted_frame_leaves_no_trace(void **state)
{
    for_each_split(*state, check_aborts);
}

static void check_not_finite(trial *it)
{
    const float spoilers[] = {NAN, INFINITY};
    const size_t places[] = {0, ordinary.columns - 1};
    for (size_t i = 0; i < COUNT(spoilers) * COUNT(places); i++) {
        trial_run(it, 1);
        it->problem.x[places[i % COUNT(places)]] = spoilers[i / COUNT(places)];
        apply(it);
        for (size_t r = 0; r < ordinary.rows; r++)
            assert_false(isfinite(it->problem.y[r]));
    }
    trial_run(it, 2);
}

void a_nan_frame_leaves_no_trace(void **state)
{
    for_each_split(*state, check_not_finite);
}

void subnormals_do_no_harm(void **state)
{
    aom_multiplier *multiplier = subject_create(*state, 2, AOM_AXIS_COLUMNS);
    problem tailed = problem_create(ordinary, PROBLEM_BY_ROWS, 5);
    for (size_t r = 0; r < ordinary.rows; r++)
        for (size_t c = 0; c < ordinary.columns; c++)
            *problem_weight(&tailed, r, c) *= (r + c) % 3 == 0 ? 1e-25F : FLT_MIN;
    trial it = trial_open_as(multiplier, tailed, precision_of(*state));
    trial_run(&it, 2);
    trial_close(&it);

    /* The caller's own arithmetic must still have them. */
    volatile float tiny = FLT_MIN;
    tiny = tiny / 4;
    assert_true(tiny * 4 == FLT_MIN);
}

static void check_turns(trial *it)
{
    const problem_shape shapes[] = {ordinary, {2, 2}, {300, 50}};
    trial others[COUNT(shapes)];
    /* The last is float32 in any case, as a projection behind a float16 matrix is. */
    for (size_t i = 0; i < COUNT(others); i++)
        others[i] =
            trial_open_as(it->multiplier, problem_create(shapes[i], PROBLEM_BY_ROWS, 10 + i),
                          i + 1 < COUNT(others) ? it->precision : AOM_PRECISION_F32);
    for (int frames = 1; frames <= 3; frames++) {
        trial_run(it, frames);
        for (size_t i = 0; i < COUNT(others); i++)
            trial_run(&others[i], frames);
    }
    for (size_t i = 0; i < COUNT(others); i++) {
        aom_multiplier_retire(it->multiplier, others[i].matrix);
        problem_free(&others[i].problem);
        trial_run(it, 1);
    }
}

void prepared_matrices_take_turns(void **state)
{
    for_each_split(*state, check_turns);
}

void matrices_are_swapped_under_frames(void **state)
{
    aom_error error;
    for (aom_axis split = AOM_AXIS_ROWS; split <= AOM_AXIS_COLUMNS; split++) {
        aom_multiplier_config config = subject_config(*state, 2, split);
        assert_ok(swaps_run(&config, precision_of(*state), 11, &error));
    }
}
