#include "array/shape.h"

#include <stdio.h>

size_t aom_shape_count(const aom_shape *shape)
{
    if (shape->axes < 1 || shape->axes > AOM_MAX_AXES)
        return 0;
    size_t count = 1;
    for (int axis = 0; axis < shape->axes; axis++)
        if (__builtin_mul_overflow(count, shape->length[axis], &count))
            return 0;
    return count;
}

aom_shape_text aom_shape_format(const aom_shape *shape)
{
    aom_shape_text out = {"("};
    size_t used = 1;
    for (int axis = 0; axis < shape->axes && axis < AOM_MAX_AXES; axis++)
        used += (size_t)snprintf(out.text + used, sizeof out.text - used, "%s%zu",
                                 axis > 0 ? ", " : "", shape->length[axis]);
    snprintf(out.text + used, sizeof out.text - used, "%s)", shape->axes == 1 ? "," : "");
    return out;
}

aom_shape_text aom_shape_position(const aom_shape *shape, size_t index)
{
    aom_shape_text out = {"["};
    size_t used = 1, stride = aom_shape_count(shape);
    for (int axis = 0; axis < shape->axes && stride > 0; axis++) {
        stride /= shape->length[axis];
        used += (size_t)snprintf(out.text + used, sizeof out.text - used, "%s%zu",
                                 axis > 0 ? ", " : "", index / stride);
        index %= stride;
    }
    snprintf(out.text + used, sizeof out.text - used, "]");
    return out;
}

bool aom_shape_equal(const aom_shape *a, const aom_shape *b)
{
    if (a->axes != b->axes)
        return false;
    for (int axis = 0; axis < a->axes && axis < AOM_MAX_AXES; axis++)
        if (a->length[axis] != b->length[axis])
            return false;
    return true;
}

static aom_shape squeezed(const aom_shape *shape)
{
    aom_shape out = {0};
    for (int axis = 0; axis < shape->axes; axis++)
        if (shape->length[axis] != 1)
            out.length[out.axes++] = shape->length[axis];
    return out;
}

bool aom_shape_fits(const aom_shape *a, const aom_shape *b)
{
    size_t count = aom_shape_count(a);
    if (count == 0 || count != aom_shape_count(b))
        return false;
    aom_shape p = squeezed(a), q = squeezed(b);
    return !(p.axes == 2 && q.axes == 2 && p.length[0] != q.length[0] &&
             p.length[0] == q.length[1]);
}
