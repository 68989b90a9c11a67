/* Header cards of a draft. Each replaces one of the same name. */
#ifndef AOM_ARRAY_DRAFT_CARDS_H
#define AOM_ARRAY_DRAFT_CARDS_H

#include <stdbool.h>

#include "array/draft.h"

/* Text is cut to one card, and what is not ASCII becomes '?'. */
void aom_draft_text(aom_draft *draft, const char *key, const char *text, const char *comment);
void aom_draft_count(aom_draft *draft, const char *key, long long count, const char *comment);
void aom_draft_number(aom_draft *draft, const char *key, double number, const char *comment);
void aom_draft_flag(aom_draft *draft, const char *key, bool flag, const char *comment);
/* Adds as many HISTORY cards as the text needs. */
void aom_draft_history(aom_draft *draft, const char *text);

#endif
