/* The model of milk's design, in each layout. */
#include "support/engine_checks.h"

#include "engine/engine.h"

int main(void)
{
    aom_engine_tune_environment();
    subject by_rows = {.engine = AOM_ENGINE_MILK, .layout = AOM_AXIS_ROWS, .block = true};
    if (aom_devices_create(&by_rows.shared, NULL) != 0)
        return 1;
    subject by_columns = by_rows;
    by_columns.layout = AOM_AXIS_COLUMNS;
    const struct CMUnitTest tests[] = {ENGINE_CHECKS(by_rows), ENGINE_CHECKS(by_columns)};
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    /* A failed test leaves its multiplier on the card. */
    if (failed == 0)
        aom_devices_destroy(by_rows.shared);
    return failed;
}
