#include "array/array.h"

#include <stdlib.h>

#include "array/shape.h"
#include "base/error.h"

int aom_array_bytes(aom_type type, const aom_shape *shape, size_t *bytes, aom_error *error)
{
    if (aom_type_size(type) == 0)
        return aom_fail(error, EINVAL, "%d is not an element type", (int)type);
    if (shape->axes < 1 || shape->axes > AOM_MAX_AXES)
        return aom_fail(error, EINVAL, "an array has 1 to %d axes, not %d", AOM_MAX_AXES,
                        shape->axes);
    for (int axis = 0; axis < shape->axes; axis++)
        if (shape->length[axis] == 0)
            return aom_fail(error, EINVAL, "an array of shape %s has no elements",
                            aom_shape_format(shape).text);
    size_t count = aom_shape_count(shape);
    if (count == 0 || count > AOM_MAX_ARRAY_BYTES / aom_type_size(type))
        return aom_fail(error, EFBIG, "%s of shape %s is larger than the limit of %zu GiB",
                        aom_type_name(type), aom_shape_format(shape).text,
                        AOM_MAX_ARRAY_BYTES >> 30);
    *bytes = count * aom_type_size(type);
    return 0;
}

int aom_array_require_real(const aom_array *array, aom_error *error)
{
    if (!aom_type_is_real(array->type))
        return aom_fail(error, EINVAL, "the array is %s; only real numbers can be used",
                        aom_type_name(array->type));
    if (!array->data)
        return aom_fail(error, EINVAL, "the array has no data");
    size_t bytes;
    return aom_array_bytes(array->type, &array->shape, &bytes, error);
}

int aom_array_create(aom_type type, const aom_shape *shape, aom_array *array, aom_error *error)
{
    /* Copied first, since the shape may be the array's own. */
    aom_array created = {.type = type, .shape = *shape};
    *array = (aom_array){0};
    size_t bytes;
    int code = aom_array_bytes(type, &created.shape, &bytes, error);
    if (code)
        return code;
    created.data = calloc(bytes, 1);
    if (!created.data)
        return aom_fail(error, ENOMEM, "out of memory for %s of shape %s (%zu bytes)",
                        aom_type_name(type), aom_shape_format(&created.shape).text, bytes);
    *array = created;
    return 0;
}

void aom_array_free(aom_array *array)
{
    free(array->data);
    *array = (aom_array){0};
}
