/* Writing an array to a descriptor, which need not be seekable. Messages name no file. */
#ifndef AOM_ARRAY_SAVE_H
#define AOM_ARRAY_SAVE_H

#include <aomatmul/array.h>

int aom_array_write_npy(int fd, const aom_array *array, aom_error *error);

#endif
