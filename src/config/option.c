#include "config/option.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/names.h"
#include "base/spelling.h"
#include "stream/inspect.h"

static size_t size_of(const aom_option *option)
{
    static const size_t sizes[] = {
        [AOM_OPTION_NAME] = AOM_NAME_BYTES,
        [AOM_OPTION_PATH] = PATH_MAX,
        [AOM_OPTION_ARRAY] = sizeof(aom_array_setting),
        [AOM_OPTION_FLAG] = sizeof(bool),
        [AOM_OPTION_SWITCH] = sizeof(int),
        [AOM_OPTION_INTEGER] = sizeof(int),
        [AOM_OPTION_REAL] = sizeof(double),
        [AOM_OPTION_CHOICE] = sizeof(int),
        [AOM_OPTION_INTEGERS] = sizeof(aom_integers),
        [AOM_OPTION_REALS] = sizeof(aom_reals),
        [AOM_OPTION_WORDS] = sizeof(aom_words),
        [AOM_OPTION_PAIR] = 2 * sizeof(double),
        [AOM_OPTION_GROUPS] = sizeof(int),
    };
    return sizes[option->kind];
}

static void set_default(const aom_option *option, void *field)
{
    memset(field, 0, size_of(option));
    if (option->kind == AOM_OPTION_FLAG)
        *(bool *)field = option->fallback != 0;
    else if (option->kind == AOM_OPTION_SWITCH)
        *(int *)field = -1;
    else if (option->kind == AOM_OPTION_INTEGER)
        *(int *)field = (int)option->fallback;
    else if (option->kind == AOM_OPTION_REAL)
        *(double *)field = option->fallback;
}

void aom_options_default(const aom_option *table, void *values)
{
    for (const aom_option *option = table; option->key; option++)
        set_default(option, (char *)values + option->offset);
}

void aom_option_copy(const aom_option *option, void *to, const void *from)
{
    memcpy((char *)to + option->offset, (const char *)from + option->offset, size_of(option));
}

bool aom_option_in_group(const aom_option *option, const char *group)
{
    return strncmp(option->key, group, strlen(group)) == 0 && option->key[strlen(group)] == '.';
}

const aom_option *aom_option_list(const aom_option *table, const aom_option *option)
{
    for (; option->key && table < option; table++)
        if (table->kind == AOM_OPTION_GROUPS && aom_option_in_group(option, table->key))
            return table;
    return NULL;
}

int aom_option_find(const aom_option *table, const char *key, const aom_option **option,
                    aom_error *error)
{
    aom_speller speller = {.typed = key};
    for (*option = table; (*option)->key; ++*option) {
        if (strcmp((*option)->key, key) == 0)
            return 0;
        aom_speller_offer(&speller, (*option)->key);
    }
    if (speller.nearest)
        return aom_fail(error, EINVAL, "unknown key `%s`; did you mean `%s`?", key,
                        speller.nearest);
    return aom_fail(error, EINVAL, "unknown key `%s`; `%s` lists them all", key, (*option)->help);
}

static int refuse(const json_t *value, const char *wanted, aom_error *error)
{
    char *text = json_dumps(value, JSON_ENCODE_ANY | JSON_REAL_PRECISION(15));
    int code = aom_fail(error, EINVAL, "must be %s, not %.200s", wanted, text ? text : "that");
    free(text);
    return code;
}

static int read_text(const json_t *value, char *text, size_t most, aom_error *error)
{
    const char *given = json_string_value(value);
    if (!given || !*given)
        return refuse(value, "some text in double quotes", error);
    if (strlen(given) > most)
        return aom_fail(error, EINVAL, "must be at most %zu bytes long", most);
    memcpy(text, given, strlen(given) + 1);
    return 0;
}

static int read_name(const aom_option *option, const json_t *value, char *name, aom_error *error)
{
    const char *given = json_string_value(value);
    int code = given && *given ? aom_stream_check_name(given, error) : 0;
    return code != 0 ? code : read_text(value, name, (size_t)option->most, error);
}

static int read_number(const aom_option *option, const json_t *value, double *number,
                       aom_error *error)
{
    bool whole = option->kind == AOM_OPTION_INTEGER || option->kind == AOM_OPTION_INTEGERS;
    const char *word = json_string_value(value);
    bool infinite = word && strcmp(word, AOM_INFINITY_WORD) == 0;
    double given = infinite ? INFINITY : json_number_value(value);
    if (!(json_is_number(value) || infinite) || given < option->least || given > option->most ||
        (whole && given != floor(given))) {
        char wanted[80], most[32];
        snprintf(most, sizeof most, "%.10g", option->most);
        snprintf(wanted, sizeof wanted, "a %snumber from %.10g to %s", whole ? "whole " : "",
                 option->least, isinf(option->most) ? "\"" AOM_INFINITY_WORD "\"" : most);
        return refuse(value, wanted, error);
    }
    *number = given;
    return 0;
}

static int read_integer(const aom_option *option, const json_t *value, int *integer,
                        aom_error *error)
{
    double number = 0;
    int code = read_number(option, value, &number, error);
    if (code == 0)
        *integer = (int)number;
    return code;
}

static int read_list(const aom_option *option, const json_t *value, void *field, aom_error *error)
{
    size_t count = json_array_size(value);
    if (count == 0)
        return refuse(value, "a list in square brackets, with something in it", error);
    if (count > AOM_MAX_ENTRIES)
        return aom_fail(error, EINVAL, "must have at most %d entries", AOM_MAX_ENTRIES);
    aom_integers integers = {.count = count};
    aom_reals reals = {.count = count};
    aom_words words = {.count = count};
    for (size_t i = 0; i < count; i++) {
        const json_t *entry = json_array_get(value, i);
        int code = option->kind == AOM_OPTION_WORDS
                       ? read_text(entry, words.each[i], sizeof words.each[i] - 1, error)
                   : option->kind == AOM_OPTION_REALS
                       ? read_number(option, entry, &reals.each[i], error)
                       : read_integer(option, entry, &integers.each[i], error);
        if (code != 0)
            return aom_fail_within(error, code, "entry %zu", i + 1);
    }
    if (option->kind == AOM_OPTION_WORDS)
        *(aom_words *)field = words;
    else if (option->kind == AOM_OPTION_REALS)
        *(aom_reals *)field = reals;
    else
        *(aom_integers *)field = integers;
    return 0;
}

static int read_pair(const aom_option *option, const json_t *value, double *pair, aom_error *error)
{
    double read[2];
    if (json_array_size(value) != 2)
        return refuse(value, "two numbers in square brackets", error);
    for (size_t i = 0; i < 2; i++) {
        int code = read_number(option, json_array_get(value, i), &read[i], error);
        if (code != 0)
            return aom_fail_within(error, code, "entry %zu", i + 1);
    }
    memcpy(pair, read, sizeof read);
    return 0;
}

/* One group by itself is a list of one. */
static int count_groups(const aom_option *option, const json_t *value, int *count, aom_error *error)
{
    size_t length = json_array_size(value), groups = json_is_object(value);
    for (size_t i = 0; i < length; i++)
        groups += json_is_object(json_array_get(value, i));
    if (groups == 0 || groups < length || groups > (size_t)option->most)
        return aom_fail(error, EINVAL, "must list 1 to %g groups: ({ ... }, { ... })",
                        option->most);
    *count = (int)groups;
    return 0;
}

static int read_array(const aom_option *option, const json_t *value, aom_array_setting *array,
                      aom_error *error)
{
    aom_array_setting read = {.form = AOM_FORM_FILE};
    const char *text = json_string_value(value);
    int code = 0;
    if (json_is_number(value) && option->least < option->most) {
        read.form = AOM_FORM_NUMBER;
        code = read_number(option, value, &read.number, error);
    } else if (text && strncmp(text, AOM_STREAM_PREFIX, strlen(AOM_STREAM_PREFIX)) == 0) {
        read.form = AOM_FORM_STREAM;
        code = aom_stream_check_name(text + strlen(AOM_STREAM_PREFIX), error);
        snprintf(read.path, sizeof read.path, "%s", text + strlen(AOM_STREAM_PREFIX));
    } else if (text) {
        code = read_text(value, read.path, PATH_MAX - 1, error);
    } else {
        code = refuse(value,
                      option->least < option->most
                          ? "a number, or a file's path or \"stream:NAME\" in double quotes"
                          : "a file's path or \"stream:NAME\", in double quotes",
                      error);
    }
    if (code == 0)
        *array = read;
    return code;
}

static int read_value(const aom_option *option, const json_t *value, void *field, aom_error *error)
{
    switch (option->kind) {
    case AOM_OPTION_NAME:
        return read_name(option, value, field, error);
    case AOM_OPTION_PATH:
        return read_text(value, field, PATH_MAX - 1, error);
    case AOM_OPTION_ARRAY:
        return read_array(option, value, field, error);
    case AOM_OPTION_FLAG:
    case AOM_OPTION_SWITCH:
        if (!json_is_boolean(value))
            return refuse(value, "true or false", error);
        if (option->kind == AOM_OPTION_FLAG)
            *(bool *)field = json_is_true(value);
        else
            *(int *)field = json_is_true(value);
        return 0;
    case AOM_OPTION_INTEGER:
        return read_integer(option, value, field, error);
    case AOM_OPTION_REAL:
        return read_number(option, value, field, error);
    case AOM_OPTION_CHOICE:
        if (!json_is_string(value))
            return refuse(value, "a word in double quotes", error);
        return aom_name_find(option->choices, json_string_value(value), field, error);
    case AOM_OPTION_PAIR:
        return read_pair(option, value, field, error);
    case AOM_OPTION_GROUPS:
        return count_groups(option, value, field, error);
    default:
        return read_list(option, value, field, error);
    }
}

int aom_option_set(const aom_option *option, void *values, const json_t *value, aom_error *error)
{
    void *field = (char *)values + option->offset;
    int code = 0;
    if (!json_is_null(value))
        code = read_value(option, value, field, error);
    else if (option->required)
        code = aom_fail(error, EINVAL, "cannot be removed");
    else
        set_default(option, field);
    return code != 0 ? aom_fail_within(error, code, "%s", option->key) : 0;
}
