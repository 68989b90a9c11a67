/* Printing for the `stream` commands. Any process may have written the text in a stream file, so
 * all of it passes through here. */
#ifndef TOOLS_CTL_STREAM_OUTPUT_H
#define TOOLS_CTL_STREAM_OUTPUT_H

#include <jansson.h>

#include <aomatmul/stream.h>

#include "base/error.h"

/* Turns every byte of a control character, or of what is not UTF-8, into '?'. */
void ctl_stream_defuse(char *text);
/* Prints one defused line. */
void ctl_stream_line(const char *format, ...) AOM_PRINTF(1, 2);

json_t *ctl_stream_string(const char *text);
/* Beyond jansson's signed integers, the nearest real. */
json_t *ctl_stream_counter(uint64_t value);
json_t *ctl_stream_shape(const aom_shape *shape);
/* What `list` and `info` both say of a stream. */
json_t *ctl_stream_summary(const aom_stream *stream);
/* Takes over the value. NULL is how jansson reports a lack of memory. */
int ctl_stream_print_json(json_t *value, aom_error *error);

#endif
