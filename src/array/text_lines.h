/* The lines of a text file, one in memory at a time. */
#ifndef AOM_ARRAY_TEXT_LINES_H
#define AOM_ARRAY_TEXT_LINES_H

#include "array/io.h"
#include "array/text_fields.h"

/* Set `source` and leave the rest zero. */
typedef struct aom_lines {
    aom_source *source;
    aom_span line; /* without its comment; valid until the next is taken */
    size_t number; /* from 1 */
    bool ended;    /* by a line break */
    size_t blank;  /* the last line so far with nothing on it, not even a comment; or 0 */
    int code;      /* why there was no next line; 0 at the end of the file */

    char *buffer;
    size_t capacity, start, filled; /* buffer[start] to buffer[filled] is yet to be taken */
    size_t offset;                  /* in the file, of what follows that */
} aom_lines;

/* Any line, with its comment. */
bool aom_lines_next_raw(aom_lines *lines, aom_error *error);
/* Passes over lines that are blank or only a comment. LF, CRLF and CR each end a line. */
bool aom_lines_next(aom_lines *lines, aom_error *error);
void aom_lines_rewind(aom_lines *lines);
void aom_lines_free(aom_lines *lines);

#endif
