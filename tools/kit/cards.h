/* Header cards of a draft. Each replaces one of the same name. */
#ifndef KIT_CARDS_H
#define KIT_CARDS_H

#include <stdbool.h>

#include "kit/draft.h"

/* Text is cut to one card, and what is not ASCII becomes '?'. */
void kit_card_text(kit_draft *draft, const char *key, const char *text, const char *comment);
void kit_card_count(kit_draft *draft, const char *key, long long count, const char *comment);
void kit_card_number(kit_draft *draft, const char *key, double number, const char *comment);
void kit_card_flag(kit_draft *draft, const char *key, bool flag, const char *comment);
/* Adds as many HISTORY cards as the text needs. */
void kit_card_history(kit_draft *draft, const char *text);

#endif
