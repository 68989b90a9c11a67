/* An option's value as JSON. */
#include <math.h>
#include <stdio.h>

#include "config/option.h"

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

static json_t *reals_of(const aom_reals *reals)
{
    json_t *list = reals->count > 0 ? json_array() : json_null();
    for (size_t i = 0; i < reals->count; i++)
        json_array_append_new(list, json_real(reals->each[i]));
    return list;
}

static json_t *array_of(const aom_array_setting *array, bool as_written)
{
    char text[sizeof AOM_STREAM_PREFIX + PATH_MAX];
    switch (array->form) {
    case AOM_FORM_FILE:
        return aom_json_text(array->path + (as_written ? array->anchor : 0));
    case AOM_FORM_STREAM:
        snprintf(text, sizeof text, AOM_STREAM_PREFIX "%s", array->path);
        return aom_json_text(text);
    case AOM_FORM_NUMBER:
        return json_real(array->number);
    case AOM_FORM_LOADED:
        return json_string("(loaded)");
    default:
        return json_null();
    }
}

static json_t *get(const aom_option *option, const void *values, bool as_written)
{
    const void *field = (const char *)values + option->offset;
    const int *integer = field;
    const double *real = field;
    switch (option->kind) {
    case AOM_OPTION_NAME:
    case AOM_OPTION_PATH:
        return *(const char *)field ? aom_json_text(field) : json_null();
    case AOM_OPTION_ARRAY:
        return array_of(field, as_written);
    case AOM_OPTION_FLAG:
        return json_boolean(*(const bool *)field);
    case AOM_OPTION_SWITCH:
        return *integer < 0 ? json_null() : json_boolean(*integer);
    case AOM_OPTION_INTEGER:
    case AOM_OPTION_GROUPS:
        return *integer < option->least ? json_null() : json_integer(*integer);
    case AOM_OPTION_REAL:
        if (*real < option->least)
            return json_null();
        return isinf(*real) ? json_string(AOM_INFINITY_WORD) : json_real(*real);
    case AOM_OPTION_PAIR:
        return json_pack("[ff]", real[0], real[1]);
    case AOM_OPTION_CHOICE:
        return json_string(option->choices[*integer]);
    case AOM_OPTION_REALS:
        return reals_of(field);
    default:
        return list_of(option, field);
    }
}

json_t *aom_option_get(const aom_option *option, const void *values)
{
    return get(option, values, false);
}

json_t *aom_option_written(const aom_option *option, const void *values)
{
    return get(option, values, true);
}

bool aom_option_equal(const aom_option *option, const void *values, const void *others)
{
    json_t *one = get(option, values, true), *other = get(option, others, true);
    bool equal = json_equal(one, other);
    json_decref(one);
    json_decref(other);
    return equal;
}
