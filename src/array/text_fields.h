/* Taking one line of text apart. */
#ifndef AOM_ARRAY_TEXT_FIELDS_H
#define AOM_ARRAY_TEXT_FIELDS_H

#include <stdbool.h>
#include <stddef.h>

typedef struct aom_span {
    const char *at, *end;
} aom_span;

static inline size_t aom_span_length(aom_span span)
{
    return (size_t)(span.end - span.at);
}

static inline bool aom_is_blank(char c)
{
    return c == ' ' || c == '\t';
}

static inline bool aom_is_digit(char c)
{
    return c >= '0' && c <= '9';
}

/* These two ignore case. */
bool aom_span_starts(aom_span span, const char *start);
bool aom_span_is(aom_span span, const char *word);
/* Without the blanks around it; and then without the quotes, and the blanks within those. */
aom_span aom_span_trim(aom_span span);
aom_span aom_span_unquote(aom_span span);
/* Up to a `#`; nothing of a line that starts with `%`. */
aom_span aom_span_uncomment(aom_span line);

/* Takes the next field off *rest, trimmed but still quoted. A space as the separator stands for
 * any run of blanks. */
bool aom_span_next_field(aom_span *rest, char separator, aom_span *field);

typedef struct aom_span_text {
    char text[128];
} aom_span_text;

/* For a message: the start of it, with anything but printable ASCII as \xNN. */
aom_span_text aom_span_format(aom_span span);

#endif
