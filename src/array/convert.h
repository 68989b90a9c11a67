/* From one pixel type to another. Pointers need no alignment. */
#ifndef AOM_ARRAY_CONVERT_H
#define AOM_ARRAY_CONVERT_H

#include <aomatmul/array.h>

/* `type` must be real. Neither allocates, so both may be used on a frame's path. */
void aom_convert_to_float(float *to, const void *from, aom_type type, size_t count);
void aom_convert_to_double(double *to, const void *from, aom_type type, size_t count);

/* aom_array_convert in place, at no cost if the type is the same. Frees the array on failure. */
int aom_array_retype(aom_array *array, aom_type type, aom_error *error);

#endif
