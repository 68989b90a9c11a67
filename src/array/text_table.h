/* The rows of a text file. */
#ifndef AOM_ARRAY_TEXT_TABLE_H
#define AOM_ARRAY_TEXT_TABLE_H

#include <aomatmul/array.h>

#include "array/text_layout.h"

/* Checks every row and tells the shape. With an `array` of float64, also fills that, and fails
 * unless it has that shape. */
int aom_text_read_table(aom_lines *lines, const aom_text_layout *layout, aom_shape *shape,
                        aom_array *array, aom_error *error);

#endif
