/* Header cards of a draft. Each replaces one of the same name. */
#ifndef CTL_FITS_CARDS_H
#define CTL_FITS_CARDS_H

#include <stdbool.h>

#include <jansson.h>

#include "ctl/fits/draft.h"

/* Text is cut to one card, and what is not ASCII becomes '?'. */
void ctl_card_text(ctl_draft *draft, const char *key, const char *text, const char *comment);
void ctl_card_count(ctl_draft *draft, const char *key, long long count, const char *comment);
void ctl_card_number(ctl_draft *draft, const char *key, double number, const char *comment);
void ctl_card_flag(ctl_draft *draft, const char *key, bool flag, const char *comment);
/* The program, the date, and which loop it was, from that loop's status. */
void ctl_cards_of_origin(ctl_draft *draft, const json_t *loop);

#endif
