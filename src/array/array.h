/* What every array must satisfy. */
#ifndef AOM_ARRAY_ARRAY_H
#define AOM_ARRAY_ARRAY_H

#include <aomatmul/array.h>

/* The size of the data, or an error if no such array can exist. */
int aom_array_bytes(aom_type type, const aom_shape *shape, size_t *bytes, aom_error *error);
/* For arrays that a caller put together: a real type, a possible shape, and data. */
int aom_array_require_real(const aom_array *array, aom_error *error);

#endif
