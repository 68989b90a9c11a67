/* From one pixel type to another. Pointers need no alignment. */
#ifndef AOM_ARRAY_CONVERT_H
#define AOM_ARRAY_CONVERT_H

#include <aomatmul/array.h>

/* `type` must be real. Neither allocates, so both may be used on a frame's path. */
void aom_convert_to_float(float *to, const void *from, aom_type type, size_t count);
void aom_convert_to_double(double *to, const void *from, aom_type type, size_t count);

/* A copy in another real type. To a floating type, values are rounded; to an integer type, they
 * must be exact. A finite value that the type cannot hold is an error that gives its position. */
int aom_array_convert(const aom_array *from, aom_type type, aom_array *to, aom_error *error);
/* The same in place, at no cost if the array already has the type. Frees the array on failure. */
int aom_array_retype(aom_array *array, aom_type type, aom_error *error);

/* Names the first NaN or infinity and its position: "NaN at [3, 17]". */
int aom_array_check_finite(const aom_array *array, aom_error *error);

#endif
