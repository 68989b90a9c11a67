#include "array/draft_cards.h"

#include <limits.h>

enum {
    LONGEST_VALUE = 68,
    DIGITS = -15, /* cfitsio's way to ask for %G */
};

static char ascii(char letter)
{
    return (char)(letter >= ' ' && letter <= '~' ? letter : '?');
}

void aom_draft_text(aom_draft *draft, const char *key, const char *text, const char *comment)
{
    char plain[LONGEST_VALUE + 1] = "";
    /* A quote is stored twice. */
    for (size_t i = 0, used = 0; text[i] && (used += text[i] == '\'' ? 2 : 1) <= LONGEST_VALUE; i++)
        plain[i] = ascii(text[i]);
    fits_update_key_str(draft->fits, key, plain, comment, &draft->status);
}

void aom_draft_count(aom_draft *draft, const char *key, long long count, const char *comment)
{
    fits_update_key_lng(draft->fits, key, count, comment, &draft->status);
}

void aom_draft_number(aom_draft *draft, const char *key, double number, const char *comment)
{
    fits_update_key_dbl(draft->fits, key, number, DIGITS, comment, &draft->status);
}

void aom_draft_flag(aom_draft *draft, const char *key, bool flag, const char *comment)
{
    fits_update_key_log(draft->fits, key, flag, comment, &draft->status);
}

void aom_draft_history(aom_draft *draft, const char *text)
{
    char plain[PATH_MAX] = "";
    for (size_t i = 0; text[i] && i < sizeof plain - 1; i++)
        plain[i] = ascii(text[i]);
    fits_write_history(draft->fits, plain, &draft->status);
}
