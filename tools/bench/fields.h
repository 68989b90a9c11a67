/* Reading a report. What is absent or null reads as NaN, or as empty. */
#ifndef BENCH_FIELDS_H
#define BENCH_FIELDS_H

#include <jansson.h>
#include <math.h>

static inline double bench_number(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    return json_is_number(value) ? json_number_value(value) : NAN;
}

static inline const char *bench_text(const json_t *object, const char *key)
{
    const char *value = json_string_value(json_object_get(object, key));
    return value ? value : "";
}

static inline const json_t *bench_item(const json_t *object, const char *key, size_t index)
{
    return json_array_get(json_object_get(object, key), index);
}

#endif
