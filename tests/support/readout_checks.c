/* A matrix that is cut for a camera's slices. */
#include "support/engine_checks.h"

#include <math.h>
#include <string.h>

#include "multiplier/stages.h"

/* The inbox is NaN until it is fed, so a tile that starts early spoils the result. */
static void read_out(trial *it, size_t slices, size_t stop, int64_t stall)
{
    aom_error error;
    size_t columns = it->problem.view.columns, fed = 0;
    float *input = aom_matrix_input(it->matrix);
    problem_next(&it->problem);
    for (size_t c = 0; c < columns; c++)
        input[c] = NAN;
    aom_multiplier_begin(it->multiplier, it->matrix);
    for (size_t slice = 1; slice <= stop; slice++) {
        size_t end = columns * slice / slices;
        memcpy(input + fed, it->problem.x + fed, (end - fed) * sizeof *input);
        aom_multiplier_feed(it->multiplier, fed = end);
        /* Uneven, and so short that a device's parts hear of different numbers of slices. */
        int64_t until = aom_now() + random_next(&it->problem.seed) % (4 * AOM_US);
        while (aom_now() < until)
            aom_relax();
        if (stall > 0 && slice == slices / 2)
            aom_sleep(stall);
    }
    if (stop < slices) {
        aom_multiplier_abort(it->multiplier);
        return;
    }
    assert_ok(aom_multiplier_await(it->multiplier, AOM_STAGE_OVER, AOM_NEVER, &error));
    aom_multiplier_collect(it->multiplier, it->problem.y);
    assert_ok(problem_check(&it->problem, &error));
    float *whole = test_malloc(it->problem.view.rows * sizeof *whole);
    assert_ok(aom_multiplier_apply(it->multiplier, it->matrix, it->problem.x, whole, &error));
    assert_memory_equal(whole, it->problem.y, it->problem.view.rows * sizeof *whole);
    test_free(whole);
}

void tiles_start_as_they_are_fed(void **state)
{
    static const problem_shape shapes[] = {{3, 5000}, {1501, 2311}, {150, 40000}, {140, 70}};
    static const size_t plans[] = {32, 7, 2, 255};
    aom_error error;
    subject_require(*state);
    for (size_t i = 0; i < 2 * COUNT(shapes); i++) {
        const subject *tested = *state;
        aom_storage storage = {tested->precision, plans[i % COUNT(plans)]};
        trial it = trial_open_as(subject_create(tested, 1 + i / COUNT(shapes), AOM_AXIS_COLUMNS),
                                 problem_create(shapes[i % COUNT(shapes)], PROBLEM_BY_ROWS, i),
                                 tested->precision);
        aom_multiplier_retire(it.multiplier, it.matrix);
        assert_ok(
            aom_multiplier_store(it.multiplier, &it.problem.view, &storage, &it.matrix, &error));
        for (int round = 0; round < (tested->shared && !tested->remote ? 40 : 1); round++)
            read_out(&it, storage.slices, storage.slices, 0);
        read_out(&it, 50, 30, 0);
        read_out(&it, 11, 11, 0);
        /* Long enough for a partition to rest, and for a resident kernel to leave. */
        if (i % COUNT(shapes) == 1 && tested->shared)
            read_out(&it, 8, 8, 600 * AOM_MS);
        trial_close(&it);
    }
}
