/* Shapes in messages, and whether two shapes describe the same pixels. */
#ifndef AOM_ARRAY_SHAPE_H
#define AOM_ARRAY_SHAPE_H

#include <aomatmul/array.h>

typedef struct aom_shape_text {
    char text[AOM_MAX_AXES * 22 + 4];
} aom_shape_text;

/* As NumPy prints it: "(54, 1464)", "(1464,)". */
aom_shape_text aom_shape_format(const aom_shape *shape);
/* Where an element lies, as NumPy indexes it: "[3, 17]". */
aom_shape_text aom_shape_position(const aom_shape *shape, size_t index);

bool aom_shape_equal(const aom_shape *a, const aom_shape *b);

/* As many elements, unless one is the other's transpose: (11, 22) fits (242,) and (242, 1) but not
 * (22, 11), which would put every pixel in the wrong place. Axes of length one do not count. */
bool aom_shape_fits(const aom_shape *a, const aom_shape *b);

#endif
