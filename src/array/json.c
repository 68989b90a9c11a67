#include "array/json.h"

#include <string.h>

#include "base/error.h"

json_t *aom_shape_to_json(const aom_shape *shape)
{
    json_t *list = json_array();
    for (int axis = 0; axis < shape->axes; axis++)
        json_array_append_new(list, json_integer((json_int_t)shape->length[axis]));
    return list;
}

int aom_shape_from_json(const json_t *list, aom_shape *shape, aom_error *error)
{
    size_t axes = json_array_size(list);
    if (axes < 1 || axes > AOM_MAX_AXES)
        return aom_fail(error, EINVAL, "a shape is a list of 1 to %d lengths", AOM_MAX_AXES);
    *shape = (aom_shape){.axes = (int)axes};
    for (size_t axis = 0; axis < axes; axis++) {
        json_int_t length = json_integer_value(json_array_get(list, axis));
        if (length < 1)
            return aom_fail(error, EINVAL, "the lengths of a shape are whole numbers from 1 up");
        shape->length[axis] = (size_t)length;
    }
    return 0;
}

int aom_type_from_name(const char *name, aom_type *type, aom_error *error)
{
    for (*type = AOM_UINT8; *type <= AOM_FLOAT16; ++*type)
        if (aom_type_is_real(*type) && strcmp(aom_type_name(*type), name) == 0)
            return 0;
    return aom_fail(error, EINVAL, "\"%s\" is not NumPy's name for a real type", name);
}
