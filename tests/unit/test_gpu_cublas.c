/* The cublas engine in each layout. */
#include "support/engine_checks.h"

#include "engine/engine.h"

static void a_matrix_uploaded_in_many_pieces_matches_float64(void **state)
{
    aom_multiplier *multiplier = subject_create(*state, 1, AOM_AXIS_AUTO);
    trial it =
        trial_open(multiplier, problem_create((problem_shape){1377, 2480}, PROBLEM_BY_ROWS, 1));
    trial_run(&it, 2);
    trial_close(&it);
}

int main(void)
{
    aom_engine_tune_environment();
    subject by_rows = {.engine = AOM_ENGINE_CUBLAS, .layout = AOM_AXIS_ROWS, .block = true};
    if (aom_devices_create(&by_rows.shared, NULL) != 0)
        return 1;
    subject by_columns = by_rows;
    by_columns.layout = AOM_AXIS_COLUMNS;
    const struct CMUnitTest tests[] = {
        ENGINE_CHECKS(by_rows),
        subject_test(a_matrix_uploaded_in_many_pieces_matches_float64, by_rows),
        ENGINE_CHECKS(by_columns),
        subject_test(a_matrix_uploaded_in_many_pieces_matches_float64, by_columns),
    };
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    /* A failed test leaves its multiplier on the card. */
    if (failed == 0)
        aom_devices_destroy(by_rows.shared);
    return failed;
}
