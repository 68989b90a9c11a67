/* Reading the daemon's JSON. What is absent reads as empty or zero. */
#ifndef CTL_FIELDS_H
#define CTL_FIELDS_H

#include "array/json.h"

static inline const char *ctl_text_at(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

static inline long long ctl_count_at(const json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}

static inline double ctl_number_at(const json_t *object, const char *key)
{
    return json_number_value(json_object_get(object, key));
}

static inline aom_shape ctl_shape_at(const json_t *object, const char *key)
{
    aom_shape shape;
    return aom_shape_from_json(json_object_get(object, key), &shape, NULL) == 0 ? shape
                                                                                : (aom_shape){0};
}

/* Neither absent nor null. */
static inline bool ctl_has(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    return value && !json_is_null(value);
}

static inline json_t *ctl_loop_at(const json_t *status, size_t index)
{
    return json_array_get(json_object_get(status, "loops"), index);
}

#endif
