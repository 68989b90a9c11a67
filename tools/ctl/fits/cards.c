#include "ctl/fits/cards.h"

#include <aomatmul/version.h>

#include "ctl/fields.h"

enum {
    LONGEST_VALUE = 68,
    DIGITS = -15, /* cfitsio's way to ask for %G */
};

void ctl_card_text(ctl_draft *draft, const char *key, const char *text, const char *comment)
{
    char plain[LONGEST_VALUE + 1] = "";
    /* A quote is stored twice. */
    for (size_t i = 0, used = 0; text[i] && (used += text[i] == '\'' ? 2 : 1) <= LONGEST_VALUE; i++)
        plain[i] = (char)(text[i] >= ' ' && text[i] <= '~' ? text[i] : '?');
    fits_update_key_str(draft->fits, key, plain, comment, &draft->status);
}

void ctl_card_count(ctl_draft *draft, const char *key, long long count, const char *comment)
{
    fits_update_key_lng(draft->fits, key, count, comment, &draft->status);
}

void ctl_card_number(ctl_draft *draft, const char *key, double number, const char *comment)
{
    fits_update_key_dbl(draft->fits, key, number, DIGITS, comment, &draft->status);
}

void ctl_card_flag(ctl_draft *draft, const char *key, bool flag, const char *comment)
{
    fits_update_key_log(draft->fits, key, flag, comment, &draft->status);
}

void ctl_cards_of_origin(ctl_draft *draft, const json_t *loop)
{
    ctl_card_text(draft, "CREATOR", "aomatmul-ctl " AOM_VERSION, "");
    fits_write_date(draft->fits, &draft->status);
    ctl_card_text(draft, "LOOP", ctl_text_at(loop, "name"), "");
    ctl_card_text(draft, "INPUT", ctl_text_at(json_object_get(loop, "input"), "stream"),
                  "the sensor's stream");
    ctl_card_text(draft, "OUTPUT", ctl_text_at(json_object_get(loop, "output"), "stream"),
                  "the mirror's stream");
    ctl_card_text(draft, "SETSUM", ctl_text_at(loop, "checksum"),
                  "checksum of the loop's set at the start");
}
