/* Vectors and matrices as text or CSV. */
#ifndef AOM_ARRAY_TEXT_H
#define AOM_ARRAY_TEXT_H

#include <aomatmul/array.h>

/* What loading a file of these bytes gives: float64, with one axis for one row or one column.
 * Depends on nothing but the bytes, which need not end in a NUL. */
int aom_text_parse(const void *bytes, size_t size, aom_array *array, aom_error *error);

#endif
