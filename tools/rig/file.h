/* Whole files. */
#ifndef RIG_FILE_H
#define RIG_FILE_H

#include <aomatmul/array.h>

#include "base/path.h"

/* A string that the caller frees; NULL if it cannot be read. Works under /proc and /sys too. */
char *rig_read_text(const char *path);
/* The same from the start of an open file, whose offset stays where it is. */
char *rig_read_descriptor(int fd);

/* Unlike aom_array_save, does not wait for the disk: these files live for seconds. */
int rig_write_npy(const char *path, const aom_array *array, aom_error *error);
/* float32 values as shape (rows, columns), or as (columns) if `rows` is 0. */
int rig_write_floats(const char *path, const float *values, size_t rows, size_t columns,
                     aom_error *error);

#endif
