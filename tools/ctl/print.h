/* Printing. Any process may have written the text in a stream or a status, so all of it passes
 * through here. */
#ifndef CTL_PRINT_H
#define CTL_PRINT_H

#include <stdint.h>
#include <stdio.h>

#include <jansson.h>

#include "base/error.h"

/* Turns every byte of a control character, or of what is not UTF-8, into '?'. */
void ctl_defuse(char *text);
/* Like fprintf, but defused: not even a line feed gets through. */
void ctl_print(FILE *out, const char *format, ...) AOM_PRINTF(2, 3);
/* One defused line, to standard output. */
void ctl_line(const char *format, ...) AOM_PRINTF(1, 2);

json_t *ctl_json_text(const char *text);
/* Beyond jansson's signed integers, the nearest real. */
json_t *ctl_json_counter(uint64_t value);
/* What the daemon said, in ASCII and with numbers as they were typed. */
void ctl_print_json(const json_t *value);
/* Takes over a value made here. NULL is how jansson reports a lack of memory. */
int ctl_print_new_json(json_t *value, aom_error *error);

#endif
