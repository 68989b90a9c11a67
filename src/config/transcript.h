/* A configuration and the files that it includes, as one text that is safe to give to libconfig.
 * Left to itself, libconfig exits when a read fails, knows no line end but LF, refuses [1, 0.5],
 * wraps 5000000000 to 32 bits, and takes minutes over a megabyte of keys. */
#ifndef AOM_CONFIG_TRANSCRIPT_H
#define AOM_CONFIG_TRANSCRIPT_H

#include <aomatmul/error.h>

#include "config/values.h"

enum {
    AOM_MAX_CONFIG_KEYS = 1 << 14,
    AOM_MAX_CONFIG_DEPTH = 16, /* of brackets, and of files that include files */
    AOM_MAX_CONFIG_INCLUDES = 256
};

/* Lines that follow one another in one file. */
typedef struct aom_passage {
    unsigned start; /* in the transcript */
    unsigned line;  /* in the file */
    char *path;
} aom_passage;

typedef struct aom_transcript {
    char *text;
    size_t passages;
    aom_passage passage[2 * AOM_MAX_CONFIG_INCLUDES + 1];
} aom_transcript;

/* An included file's name is relative to `folder`, which is "" or ends in a slash. Free the
 * transcript even if this fails. */
int aom_transcript_read(aom_transcript *transcript, const char *path, const char *folder,
                        aom_error *error);
void aom_transcript_free(aom_transcript *transcript);

/* "file:line" for a line of the transcript. */
aom_origin aom_transcript_origin(const aom_transcript *transcript, unsigned line);

#endif
