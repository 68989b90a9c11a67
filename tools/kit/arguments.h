/* The command line of a program with commands: words, and options that a table describes. */
#ifndef KIT_ARGUMENTS_H
#define KIT_ARGUMENTS_H

#include <stdbool.h>
#include <stddef.h>

#include "base/error.h"

/* The code of a mistake on the command line, for which the exit status is 2. */
#define KIT_WRONG_USAGE EBADRQC

typedef struct kit_option {
    const char *name;  /* NULL ends the table */
    const char *value; /* as --help shows it, such as "FILE"; NULL for a flag */
    const char *help;
    char letter;
    bool repeats;
} kit_option;

#define KIT_MAX_ARGUMENTS 256

typedef struct kit_arguments {
    size_t word_count, option_count;
    const char *words[KIT_MAX_ARGUMENTS];
    struct {
        const char *name, *text;
    } options[KIT_MAX_ARGUMENTS];
} kit_arguments;

/* `argv` ends with NULL, and so does `tables`. */
int kit_arguments_read(kit_arguments *arguments, char *const *argv, const kit_option *const *tables,
                       aom_error *error);
void kit_options_print(const kit_option *table);

/* What the option was given the index-th time: "" for a flag, and NULL if it was not. */
const char *kit_option_at(const kit_arguments *arguments, const char *name, size_t index);
const char *kit_option_text(const kit_arguments *arguments, const char *name);

/* Each leaves *value alone if the option is absent. */
int kit_option_number(const kit_arguments *arguments, const char *name, double least, double most,
                      double *value, aom_error *error);
int kit_option_count(const kit_arguments *arguments, const char *name, size_t least, size_t most,
                     size_t *value, aom_error *error);
/* An index into `choices`, which ends with NULL. */
int kit_option_choice(const kit_arguments *arguments, const char *name, const char *const *choices,
                      int *value, aom_error *error);
/* The same as kit_option_number, for a part of an option's text. */
int kit_parse_number(const char *name, const char *text, double least, double most, double *value,
                     aom_error *error);

#endif
