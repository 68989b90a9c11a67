#include "array/text_lines.h"

#include <stdlib.h>
#include <string.h>

#include "array/limits.h"
#include "base/error.h"
#include "base/memory.h"

enum {
    CHUNK = 1 << 16
};

/* *more is false at the end of the file. */
static int refill(aom_lines *self, bool *more, aom_error *error)
{
    int code = aom_source_expand(self->source, self->offset + CHUNK, error);
    size_t size = aom_min_size(CHUNK, self->source->size - self->offset);
    *more = !code && size > 0;
    if (!*more)
        return code;
    if (self->start > 0)
        memmove(self->buffer, self->buffer + self->start, self->filled - self->start);
    self->filled -= self->start;
    self->start = 0;
    if (self->filled + size > self->capacity) {
        size_t capacity = aom_min_size(2 * (self->filled + size), AOM_MAX_TEXT_LINE + 2 * CHUNK);
        char *grown = realloc(self->buffer, capacity);
        if (!grown)
            return aom_fail_memory(error);
        self->buffer = grown;
        self->capacity = capacity;
    }
    code = aom_source_read(self->source, self->offset, self->buffer + self->filled, size, error);
    self->offset += size;
    self->filled += size;
    return code;
}

static bool is_plain(char c)
{
    return (unsigned char)c >= ' ' || c == '\t';
}

/* Finds the first control character, and has the two bytes after it in the buffer too. */
static int measure_line(aom_lines *self, size_t *length, aom_error *error)
{
    size_t at = 0;
    for (bool more = true; more;) {
        size_t held = self->filled - self->start;
        while (at < held && is_plain(self->buffer[self->start + at]))
            at++;
        if (at > AOM_MAX_TEXT_LINE)
            return aom_fail(error, EFBIG, "line %zu is longer than the limit of %d MiB; use .npy",
                            self->number + 1, AOM_MAX_TEXT_LINE >> 20);
        if (at + 2 < held)
            break;
        int code = refill(self, &more, error);
        if (code)
            return code;
    }
    *length = at;
    return 0;
}

/* Leaves line.at NULL at the end of the file. */
static int take_line(aom_lines *self, aom_error *error)
{
    size_t length = 0;
    self->line = (aom_span){0};
    int code = measure_line(self, &length, error);
    size_t held = self->filled - self->start;
    if (code || held == 0)
        return code;
    if (++self->number > AOM_MAX_SIDE)
        return aom_fail(error, EFBIG, "has more than the limit of %d lines; use .npy",
                        AOM_MAX_SIDE);
    const char *at = self->buffer + self->start, *end = at + length;
    self->ended = length < held;
    if (self->ended && *end != '\n' && *end != '\r')
        return aom_fail(error, EINVAL,
                        "is neither FITS, .npy nor text in UTF-8: line %zu has the byte 0x%02x",
                        self->number, (unsigned)*end);
    /* Python's csv module ends lines with CR CR LF on Windows. */
    aom_span rest = {end, at + held};
    self->start += length + (aom_span_starts(rest, "\r\r\n") ? 3
                             : aom_span_starts(rest, "\r\n") ? 2
                                                             : self->ended);
    self->line = (aom_span){at, end};
    if (self->number == 1 && aom_span_starts(self->line, "\xef\xbb\xbf"))
        self->line.at += 3;
    return 0;
}

bool aom_lines_next_raw(aom_lines *lines, aom_error *error)
{
    return (lines->code = take_line(lines, error)) == 0 && lines->line.at;
}

bool aom_lines_next(aom_lines *lines, aom_error *error)
{
    while (aom_lines_next_raw(lines, error)) {
        if (aom_span_length(aom_span_trim(lines->line)) == 0)
            lines->blank = lines->number;
        lines->line = aom_span_uncomment(lines->line);
        if (aom_span_length(aom_span_trim(lines->line)) > 0)
            return true;
    }
    return false;
}

void aom_lines_rewind(aom_lines *lines)
{
    *lines =
        (aom_lines){.source = lines->source, .buffer = lines->buffer, .capacity = lines->capacity};
}

void aom_lines_free(aom_lines *lines)
{
    free(lines->buffer);
    *lines = (aom_lines){0};
}
