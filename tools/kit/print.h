/* Printing. Any process may have written the text in a stream or a status, so all of it passes
 * through here. */
#ifndef KIT_PRINT_H
#define KIT_PRINT_H

#include <stdint.h>
#include <stdio.h>

#include <jansson.h>

#include "base/error.h"

/* Like fprintf, but through aom_text_defuse: not even a line feed gets through. */
void kit_print(FILE *out, const char *format, ...) AOM_PRINTF(2, 3);
/* One defused line, to standard output. */
void kit_line(const char *format, ...) AOM_PRINTF(1, 2);

json_t *kit_json_text(const char *text);
/* Beyond jansson's signed integers, the nearest real. */
json_t *kit_json_counter(uint64_t value);
/* What the daemon said, in ASCII and with numbers as they were typed. */
void kit_print_json(const json_t *value);
/* Takes over a value made here. NULL is how jansson reports a lack of memory. */
int kit_print_new_json(json_t *value, aom_error *error);

#endif
