/* What is let through to a log or a terminal. */
#include <string.h>

#include "base/json.h"
#include "base/path.h"
#include "base/text.h"
#include "support/testing.h"

static void only_printable_characters_survive(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"a \"b\" \\ 'c' %n", "a \"b\" \\ 'c' %n"},
        {"\xc3\xa9 \xe6\x98\x9f \xf0\x9f\x94\xad", "\xc3\xa9 \xe6\x98\x9f \xf0\x9f\x94\xad"},
        {"\t\r\n\033\x7f", "?????"},
        {"\x9b \xc2\x85 \xc2\x9b", "? ?? ??"},
        /* Overrides, isolates and marks of direction, and separators of lines. */
        {"\xe2\x80\xae.\xe2\x80\xac \xe2\x81\xa7.\xe2\x81\xa9 \xd8\x9c", "???.??? ???.??? ??"},
        {"\xe2\x80\xa8\xe2\x80\xa9", "??????"},
        /* Overlong, a surrogate, beyond Unicode, and cut short. */
        {"\xc0\xaf \xe0\x80\x8a \xed\xa0\x80 \xf4\x90\x80\x80 \xe6\x98", "?? ??? ??? ???? ??"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        aom_path_text copy = aom_path_format("%s", cases[i][0]);
        aom_text_defuse(copy.text);
        assert_string_equal(copy.text, cases[i][1]);
    }
}

static void any_bytes_become_what_jansson_takes_for_utf8(void **state)
{
    (void)state;
    uint64_t seed = 1;
    for (int round = 0; round < 100000; round++) {
        char text[9] = "";
        for (size_t i = 0; i + 1 < sizeof text; i++)
            text[i] = (char)(random_next(&seed) >> 24 | (i % 4 ? 0x80 : 1));
        aom_text_defuse(text);
        json_t *value = json_string(text);
        assert_true(value && strlen(text) == 8);
        json_decref(value);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_printable_characters_survive),
        cmocka_unit_test(any_bytes_become_what_jansson_takes_for_utf8),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
