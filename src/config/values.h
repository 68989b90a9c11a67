/* The types in which options keep their values. All are plain, so that assignment copies them. */
#ifndef AOM_CONFIG_VALUES_H
#define AOM_CONFIG_VALUES_H

#include <limits.h>
#include <stddef.h>

#define AOM_NAME_BYTES 80
/* Of a list. */
#define AOM_MAX_ENTRIES 64

typedef struct aom_integers {
    size_t count;
    int each[AOM_MAX_ENTRIES];
} aom_integers;

typedef struct aom_reals {
    size_t count;
    double each[AOM_MAX_ENTRIES];
} aom_reals;

typedef struct aom_words {
    size_t count;
    char each[AOM_MAX_ENTRIES][16];
} aom_words;

typedef enum aom_form {
    AOM_FORM_NONE,
    AOM_FORM_FILE,
    AOM_FORM_STREAM,
    AOM_FORM_NUMBER, /* the same for every element */
    AOM_FORM_LOADED, /* sent by a client */
} aom_form;

typedef struct aom_array_setting {
    char path[PATH_MAX]; /* or the stream's name */
    size_t anchor;       /* bytes that were put before the path as it was written */
    aom_form form;
    double number;
} aom_array_setting;

/* "file:line", or "". */
typedef struct aom_origin {
    char text[320];
} aom_origin;

#endif
