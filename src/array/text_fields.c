#include "array/text_fields.h"

#include <stdio.h>
#include <string.h>

/* Not tolower, which follows the locale of the program that uses this library. */
static int lower(char c)
{
    return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
}

bool aom_span_starts(aom_span span, const char *start)
{
    for (; *start; start++, span.at++)
        if (span.at == span.end || lower(*span.at) != lower(*start))
            return false;
    return true;
}

bool aom_span_is(aom_span span, const char *word)
{
    return aom_span_length(span) == strlen(word) && aom_span_starts(span, word);
}

aom_span aom_span_trim(aom_span span)
{
    while (span.at < span.end && aom_is_blank(*span.at))
        span.at++;
    while (span.at < span.end && aom_is_blank(span.end[-1]))
        span.end--;
    return span;
}

aom_span aom_span_unquote(aom_span span)
{
    span = aom_span_trim(span);
    bool quoted = aom_span_length(span) >= 2 && *span.at == '"' && span.end[-1] == '"';
    return quoted ? aom_span_trim((aom_span){span.at + 1, span.end - 1}) : span;
}

/* Taken for a comment, a cell that a spreadsheet could not work out would vanish with its row.
 * Each language has its own, in capitals: #DIV/0!, #WERT!, #NOM?, #N/A, #NV. */
static bool is_failed_cell(aom_span rest)
{
    static const char *const absent[] = {"#N/A", "#N/B", "#N/D", "#NV"};
    aom_span cell = {rest.at, rest.at};
    bool capitals = true, hashes = true;
    for (; cell.end < rest.end && !strchr(" \t,;|", *cell.end); cell.end++) {
        capitals &= *cell.end < 'a' || *cell.end > 'z';
        hashes &= *cell.end == '#';
    }
    /* A column that is too narrow; by itself, that would be a rule across the page. */
    if (hashes)
        return aom_span_length(cell) > 2 && cell.end < rest.end && !aom_is_blank(*cell.end);
    for (size_t i = 0; i < sizeof absent / sizeof absent[0]; i++)
        if (aom_span_is(cell, absent[i]))
            return true;
    return capitals && aom_span_length(cell) > 3 && (cell.end[-1] == '!' || cell.end[-1] == '?');
}

aom_span aom_span_uncomment(aom_span line)
{
    const char *start = aom_span_trim(line).at;
    if (start < line.end && *start == '%')
        return (aom_span){line.at, line.at};
    const char *mark = memchr(line.at, '#', aom_span_length(line));
    /* Within a value it starts no comment: "1.#INF" is how Windows prints infinity. */
    if (mark && (mark == start || aom_is_blank(mark[-1])) &&
        !is_failed_cell((aom_span){mark, line.end}))
        line.end = mark;
    return line;
}

bool aom_span_next_field(aom_span *rest, char separator, aom_span *field)
{
    bool blanks = separator == ' ';
    if (rest->at && blanks)
        *rest = aom_span_trim(*rest);
    if (!rest->at || (blanks && rest->at == rest->end))
        return false;
    const char *at = rest->at;
    for (bool quoted = false; at < rest->end; at++) {
        if (*at == '"')
            quoted = !quoted;
        else if ((*at == separator || (blanks && *at == '\t')) && !quoted)
            break;
    }
    *field = aom_span_trim((aom_span){rest->at, at});
    rest->at = at < rest->end ? at + 1 : NULL;
    return true;
}

aom_span_text aom_span_format(aom_span span)
{
    enum {
        SHOWN = 40
    };
    aom_span_text out = {""};
    size_t used = 0;
    for (; span.at < span.end && used < SHOWN; span.at++) {
        unsigned char c = (unsigned char)*span.at;
        used += (size_t)snprintf(out.text + used, sizeof out.text - used,
                                 c >= ' ' && c <= '~' ? "%c" : "\\x%02x", c);
    }
    if (span.at < span.end)
        memcpy(out.text + used, "...", sizeof "...");
    return out;
}
