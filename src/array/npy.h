/* The header of a .npy file: a Python dictionary, as text. */
#ifndef AOM_ARRAY_NPY_H
#define AOM_ARRAY_NPY_H

#include <aomatmul/array.h>

#define AOM_NPY_MAGIC "\x93NUMPY"

typedef struct aom_npy_header {
    aom_type type;
    aom_shape shape; /* a scalar is (1,) */
    bool boolean, swapped, fortran;
} aom_npy_header;

/* Depends on nothing but the text, which need not end in a NUL. */
int aom_npy_parse(const char *text, size_t size, aom_npy_header *header, aom_error *error);
/* A real type's `descr` without the byte order: "f4". */
const char *aom_npy_code(aom_type type);

#endif
