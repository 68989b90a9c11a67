/* Composing error messages, including the one for a word that is not among the choices. */
#include "support/testing.h"

#include <string.h>

#include "base/error.h"
#include "base/names.h"

static void context_goes_before_the_cause(void **state)
{
    (void)state;
    aom_error error;
    assert_int_equal(aom_fail_system(&error, ENOENT, "cannot open %s", "cm.fits"), ENOENT);
    assert_int_equal(error.code, ENOENT);
    assert_int_equal(aom_fail_within(&error, EINVAL, "line %d", 7), EINVAL);
    assert_int_equal(error.code, EINVAL);
    assert_string_equal(error.message, "line 7: cannot open cm.fits: No such file or directory");
}

static void a_message_may_quote_the_one_it_replaces(void **state)
{
    (void)state;
    aom_error error;
    aom_error_set(&error, EIO, "torn");
    aom_error_set(&error, EIO, "the frame is %s, %s", error.message, error.message);
    assert_string_equal(error.message, "the frame is torn, torn");
}

static void long_messages_are_cut(void **state)
{
    (void)state;
    aom_error error;
    const size_t most = sizeof error.message - 1;
    for (int width = (int)most - 8; width < (int)most + 8; width++) {
        aom_error_set(&error, EIO, "the first cause");
        aom_error_prepend(&error, EIO, "%-*s", width, "context");
        assert_in_range(strnlen(error.message, sizeof error.message), most - 2, most);
        assert_memory_equal(error.message, "context", 7);
    }
}

static void a_failure_is_never_zero_and_needs_no_error(void **state)
{
    (void)state;
    assert_int_equal(aom_fail(NULL, EINVAL, "x"), EINVAL);
    assert_int_equal(aom_fail_system(NULL, EPERM, "x"), EPERM);
    assert_int_equal(aom_fail_within(NULL, ENODEV, "x"), ENODEV);
    aom_error error;
    assert_int_equal(aom_fail_system(&error, 0, "a short read"), EIO);
    assert_int_equal(error.code, EIO);
}

static const char *const colours[] = {"red", "green", "blue", NULL};

static void a_name_gives_its_value(void **state)
{
    (void)state;
    aom_error error;
    for (int i = 0; colours[i]; i++) {
        int value = -1;
        assert_ok(aom_name_find(colours, colours[i], &value, &error));
        assert_int_equal(value, i);
    }
}

static void an_unknown_name_lists_the_choices(void **state)
{
    (void)state;
    aom_error error;
    int value = -1;
    assert_int_equal(aom_name_find(colours, "gree", &value, &error), EINVAL);
    assert_string_equal(error.message, "must be \"red\", \"green\" or \"blue\", not \"gree\"");
    assert_int_equal(aom_name_find(colours + 2, "", &value, &error), EINVAL);
    assert_string_equal(error.message, "must be \"blue\", not \"\"");
    assert_int_equal(value, -1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(context_goes_before_the_cause),
        cmocka_unit_test(a_message_may_quote_the_one_it_replaces),
        cmocka_unit_test(long_messages_are_cut),
        cmocka_unit_test(a_failure_is_never_zero_and_needs_no_error),
        cmocka_unit_test(a_name_gives_its_value),
        cmocka_unit_test(an_unknown_name_lists_the_choices),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
