/* Writing an array to a descriptor, which need not be seekable. Messages name no file. */
#ifndef AOM_ARRAY_SAVE_H
#define AOM_ARRAY_SAVE_H

#include <aomatmul/array.h>

/* float16, which FITS lacks, is written as float32. */
int aom_array_write_fits(int fd, const aom_array *array, aom_error *error);
int aom_array_write_npy(int fd, const aom_array *array, aom_error *error);

#endif
