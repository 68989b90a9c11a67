#include "loop/option.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/names.h"
#include "base/spelling.h"
#include "loop/settings.h"
#include "stream/inspect.h"

void aom_options_default(const aom_option *table, void *values)
{
    for (const aom_option *option = table; option->key; option++) {
        void *field = (char *)values + option->offset;
        if (option->kind == AOM_OPTION_FLAG)
            *(bool *)field = option->fallback != 0;
        else if (option->kind == AOM_OPTION_INTEGER)
            *(int *)field = (int)option->fallback;
        else if (option->kind == AOM_OPTION_REAL)
            *(double *)field = option->fallback;
    }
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
    return aom_fail(error, EINVAL, "unknown key `%s`; `aomatmuld --keys` lists them all", key);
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
    bool whole = option->kind != AOM_OPTION_REAL;
    double given = json_number_value(value);
    if (!json_is_number(value) || given < option->least || given > option->most ||
        (whole && given != floor(given))) {
        char wanted[80];
        snprintf(wanted, sizeof wanted, "a %snumber from %.10g to %.10g", whole ? "whole " : "",
                 option->least, option->most);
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
    if (count > AOM_MAX_PARTITIONS)
        return aom_fail(error, EINVAL, "must have at most %d entries", AOM_MAX_PARTITIONS);
    aom_integers integers = {.count = count};
    aom_words words = {.count = count};
    for (size_t i = 0; i < count; i++) {
        const json_t *entry = json_array_get(value, i);
        int code = option->kind == AOM_OPTION_WORDS
                       ? read_text(entry, words.each[i], sizeof words.each[i] - 1, error)
                       : read_integer(option, entry, &integers.each[i], error);
        if (code != 0)
            return aom_fail_within(error, code, "entry %zu", i + 1);
    }
    if (option->kind == AOM_OPTION_WORDS)
        *(aom_words *)field = words;
    else
        *(aom_integers *)field = integers;
    return 0;
}

static int read_value(const aom_option *option, const json_t *value, void *field, aom_error *error)
{
    switch (option->kind) {
    case AOM_OPTION_NAME:
        return read_name(option, value, field, error);
    case AOM_OPTION_PATH:
    case AOM_OPTION_ARRAY:
        return read_text(value, field, PATH_MAX - 1, error);
    case AOM_OPTION_FLAG:
        if (!json_is_boolean(value))
            return refuse(value, "true or false", error);
        *(bool *)field = json_is_true(value);
        return 0;
    case AOM_OPTION_INTEGER:
        return read_integer(option, value, field, error);
    case AOM_OPTION_REAL:
        return read_number(option, value, field, error);
    case AOM_OPTION_CHOICE:
        if (!json_is_string(value))
            return refuse(value, "a word in double quotes", error);
        return aom_name_find(option->choices, json_string_value(value), field, error);
    default:
        return read_list(option, value, field, error);
    }
}

int aom_option_set(const aom_option *option, void *values, const json_t *value, aom_error *error)
{
    int code = read_value(option, value, (char *)values + option->offset, error);
    return code != 0 ? aom_fail_within(error, code, "%s", option->key) : 0;
}

static json_t *list_of(const aom_option *option, const void *field)
{
    const aom_words *words = field;
    const aom_integers *integers = field;
    size_t count = option->kind == AOM_OPTION_WORDS ? words->count : integers->count;
    json_t *list = count > 0 ? json_array() : json_null();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(list, option->kind == AOM_OPTION_WORDS
                                        ? aom_json_text(words->each[i])
                                        : json_integer(integers->each[i]));
    return list;
}

json_t *aom_option_get(const aom_option *option, const void *values)
{
    const void *field = (const char *)values + option->offset;
    switch (option->kind) {
    case AOM_OPTION_NAME:
    case AOM_OPTION_PATH:
    case AOM_OPTION_ARRAY:
        return *(const char *)field ? aom_json_text(field) : json_null();
    case AOM_OPTION_FLAG:
        return json_boolean(*(const bool *)field);
    case AOM_OPTION_INTEGER:
        return *(const int *)field < option->least ? json_null()
                                                   : json_integer(*(const int *)field);
    case AOM_OPTION_REAL:
        return json_real(*(const double *)field);
    case AOM_OPTION_CHOICE:
        return json_string(option->choices[*(const int *)field]);
    default:
        return list_of(option, field);
    }
}
