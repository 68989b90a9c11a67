/* Arrays in memory, and the FITS, .npy and text files that hold them. */
#ifndef AOMATMUL_ARRAY_H
#define AOMATMUL_ARRAY_H

#include <stdbool.h>
#include <stddef.h>

#include "error.h"

/* The values are milk's type codes. The complex types are recognised but never computed with. */
typedef enum aom_type {
    AOM_UINT8 = 1,
    AOM_INT8 = 2,
    AOM_UINT16 = 3,
    AOM_INT16 = 4,
    AOM_UINT32 = 5,
    AOM_INT32 = 6,
    AOM_UINT64 = 7,
    AOM_INT64 = 8,
    AOM_FLOAT32 = 9,
    AOM_FLOAT64 = 10,
    AOM_COMPLEX64 = 11,
    AOM_COMPLEX128 = 12,
    AOM_FLOAT16 = 13,
} aom_type;

/* Bytes in one element; 0 for a value that is no type. */
AOM_API size_t aom_type_size(aom_type type);
/* NumPy's name for the type. */
AOM_API const char *aom_type_name(aom_type type);
AOM_API bool aom_type_is_real(aom_type type);

#define AOM_MAX_AXES 8

/* NumPy's order, slowest axis first: the last length is FITS NAXIS1 and milk's size[0]. */
typedef struct aom_shape {
    int axes;
    size_t length[AOM_MAX_AXES];
} aom_shape;

/* The number of elements; 0 if there are no axes or the product overflows. */
AOM_API size_t aom_shape_count(const aom_shape *shape);

/* Elements in C order and the host's byte order. */
typedef struct aom_array {
    aom_type type;
    aom_shape shape;
    void *data;
} aom_array;

/* The most that one array may hold, and that a gzipped file may expand to. */
#define AOM_MAX_ARRAY_BYTES ((size_t)64 << 30)

/* Allocates zeros. A call that fails to make an array, here and below, leaves it all zero. */
AOM_API int aom_array_create(aom_type type, const aom_shape *shape, aom_array *array,
                             aom_error *error);
/* Frees the data and clears the structure. An all-zero structure may be freed. */
AOM_API void aom_array_free(aom_array *array);

/* A copy in another real type. To a floating type, values are rounded; to an integer type, they
 * must be exact. A finite value that the type cannot hold is an error that gives its position. */
AOM_API int aom_array_convert(const aom_array *from, aom_type type, aom_array *to,
                              aom_error *error);
/* Names the first NaN or infinity and its position: "NaN at [3, 17]". */
AOM_API int aom_array_check_finite(const aom_array *array, aom_error *error);

/* Reads FITS (plain, .gz or .fz) or .npy in the type that holds the file's values exactly, and text
 * or CSV as float64.
 * "file.fits[2]" or "file.fits[NAME]" names an HDU; otherwise the largest image is taken.
 * *hdu, if wanted, tells which (0 is the primary), or is -1 for another format.
 * Any number of threads may load at once. */
AOM_API int aom_array_load(const char *path, aom_array *array, int *hdu, aom_error *error);
/* Writes .npy if the path ends that way, otherwise FITS. The file appears whole or not at all. */
AOM_API int aom_array_save(const char *path, const aom_array *array, aom_error *error);

typedef enum aom_orientation {
    AOM_ORIENTATION_AUTO,
    AOM_OUTPUTS_FIRST, /* (M, N) or (M, ny, nx); milk's 0 */
    AOM_INPUTS_FIRST,  /* (N, M) or (N, ny, nx); milk's 1 */
} aom_orientation;

/* A float32 matrix in someone else's memory. The weight of input `column` in output `row` is
 * data[row * row_stride + column * column_stride]. */
typedef struct aom_matrix_view {
    const float *data;
    size_t rows, columns;
    size_t row_stride, column_stride;
} aom_matrix_view;

/* Views a float32 array as a matrix. The orientation must not be AOM_ORIENTATION_AUTO. */
AOM_API int aom_array_as_matrix(const aom_array *array, aom_orientation orientation,
                                aom_matrix_view *view, aom_error *error);

#endif
