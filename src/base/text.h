/* Text that any process may have written, on its way to a log, a terminal or a file. */
#ifndef AOM_BASE_TEXT_H
#define AOM_BASE_TEXT_H

#include <stddef.h>

/* The bytes of the first character, or 0 if it is not UTF-8, or could begin a line, steer a
 * terminal, or reorder what is around it. */
size_t aom_text_printable(const char *start);
/* Turns every byte of such a character into '?'. */
void aom_text_defuse(char *text);

#endif
