/* One key of the configuration: a row of a table that says where its value lives in a structure.
 * Values come and go as JSON, whether they are from a file or from the socket. */
#ifndef AOM_CONFIG_OPTION_H
#define AOM_CONFIG_OPTION_H

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

#include "base/error.h"
#include "base/json.h"
#include "config/values.h"

#define AOM_STREAM_PREFIX "stream:"
#define AOM_INFINITY_WORD "infinity"

typedef enum aom_option_kind {
    AOM_OPTION_NAME,     /* char[AOM_NAME_BYTES], fit to name a stream, of at most `most` bytes */
    AOM_OPTION_PATH,     /* char[PATH_MAX] */
    AOM_OPTION_ARRAY,    /* aom_array_setting */
    AOM_OPTION_FLAG,     /* bool */
    AOM_OPTION_SWITCH,   /* int: 1, 0, or -1 if it is not set */
    AOM_OPTION_INTEGER,  /* int */
    AOM_OPTION_REAL,     /* double; takes "infinity" if that is its `most` */
    AOM_OPTION_CHOICE,   /* int: a place in `choices` */
    AOM_OPTION_INTEGERS, /* aom_integers */
    AOM_OPTION_REALS,    /* aom_reals */
    AOM_OPTION_WORDS,    /* aom_words */
    AOM_OPTION_PAIR,     /* double[2] */
    /* int: the length of a list of at most `most` groups. The rows of their members, "list.member",
     * come next, with the offsets of the first group's. */
    AOM_OPTION_GROUPS,
} aom_option_kind;

/* The first three fields are given by position in the tables. */
typedef struct aom_option { /* NOLINT(clang-analyzer-optin.performance.Padding) */
    const char *key;        /* "group.member" within a group; NULL ends a table */
    aom_option_kind kind;
    size_t offset;
    const char *help; /* of the row that ends a table: where a user finds all its keys */
    bool required;
    bool leads;         /* its group means nothing without it */
    bool live;          /* may change while frames flow */
    double fallback;    /* the default, which may lie outside the range to mean "not set" */
    double least, most; /* of an array: of each element; both 0 if it cannot be one number */
    const char *const *choices; /* the first is the default */
    size_t stride;              /* from one group of a list to the next */
} aom_option;

/* `values` starts as zeros. */
void aom_options_default(const aom_option *table, void *values);
/* The error suggests the nearest key. */
int aom_option_find(const aom_option *table, const char *key, const aom_option **option,
                    aom_error *error);
/* The error names the key. JSON's null restores the default. A value that is refused changes
 * nothing. */
int aom_option_set(const aom_option *option, void *values, const json_t *value, aom_error *error);
/* JSON's null if it is not set. */
json_t *aom_option_get(const aom_option *option, const void *values);
/* The same, but a path is as it was written. */
json_t *aom_option_written(const aom_option *option, const void *values);
bool aom_option_equal(const aom_option *option, const void *values, const void *others);
void aom_option_copy(const aom_option *option, void *to, const void *from);
/* Whether the option's key is "group.something". */
bool aom_option_in_group(const aom_option *option, const char *group);
/* The list of whose groups the option is a member, or NULL. */
const aom_option *aom_option_list(const aom_option *table, const aom_option *option);
/* What the option takes, default first, as a cell of a Markdown table. */
void aom_option_print_values(FILE *out, const aom_option *option);

#endif
