/* The words of a heading: its runs of letters. */
#ifndef AOM_FRINGE_FILES_WORDS_H
#define AOM_FRINGE_FILES_WORDS_H

#include "array/text_fields.h"

/* Takes the next one off *rest. */
bool aom_span_next_word(aom_span *rest, aom_span *word);
/* Whether the list has it among its words, in either case. */
bool aom_span_is_among(aom_span word, const char *list);

#endif
