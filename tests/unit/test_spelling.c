/* "Did you mean ...?" */
#include <string.h>

#include "base/spelling.h"
#include "support/testing.h"

static const char *nearest(const char *typed)
{
    static const char *const words[] = {"output",         "outputs", "reference", "isa",
                                        "handshake.gate", "dark",    "flat"};
    aom_speller speller = {.typed = typed};
    for (size_t i = 0; i < COUNT(words); i++)
        aom_speller_offer(&speller, words[i]);
    return speller.nearest ? speller.nearest : "(none)";
}

static void the_nearest_word_is_offered_if_it_is_near(void **state)
{
    static const char *const pairs[][2] = {
        {"refrence", "reference"}, {"REFERENCE", "reference"}, {"ouptut", "output"},
        {"outputss", "outputs"},   {"gate", "handshake.gate"}, {"iso", "isa"},
        {"ref", "(none)"},         {"gain", "(none)"},         {"", "(none)"},
        {"falt", "flat"},          {"gaet", "handshake.gate"}, {"filter.gate", "handshake.gate"},
        {"clip.dark", "dark"},
    };
    (void)state;
    for (size_t i = 0; i < COUNT(pairs); i++)
        assert_string_equal(nearest(pairs[i][0]), pairs[i][1]);
}

static void long_words_are_near_nothing(void **state)
{
    (void)state;
    char word[300] = "";
    memset(word, 'o', sizeof word - 1);
    assert_string_equal(nearest(word), "(none)");
    aom_speller speller = {.typed = "o"};
    aom_speller_offer(&speller, word);
    assert_null(speller.nearest);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_nearest_word_is_offered_if_it_is_near),
        cmocka_unit_test(long_words_are_near_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
