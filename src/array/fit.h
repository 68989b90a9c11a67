/* Choosing the image of a file, and the way to read it, that fits a job. */
#ifndef AOM_ARRAY_FIT_H
#define AOM_ARRAY_FIT_H

#include <aomatmul/array.h>

/* One side of a matrix, as far as it is known. */
typedef struct aom_side {
    aom_shape shape; /* no axes: not known */
    char label[128]; /* for messages: `input stream "wfs"` */
} aom_side;

typedef struct aom_matrix_job {
    aom_side inputs, outputs;
    aom_orientation orientation;
} aom_matrix_job;

/* One way to take an array for a matrix. */
typedef struct aom_reading {
    int hdu;         /* -1 if the array is not from FITS */
    aom_shape shape; /* the array's own, once it is loaded */
    aom_orientation orientation;
    aom_shape inputs, outputs; /* (N,) and (M,); for a cube, one of them is (ny, nx) */
} aom_reading;

#define AOM_MAX_READINGS 32

typedef struct aom_readings {
    size_t count;
    aom_reading each[AOM_MAX_READINGS];
} aom_readings;

/* "auto", "outputs-first", "inputs-first" and NULL, indexed by aom_orientation. */
extern const char *const aom_orientation_names[];

/* Every reading of the file that fits, from its headers alone. None is an error that names the
 * shapes on both sides. */
int aom_matrix_readings(const char *path, const aom_matrix_job *job, aom_readings *readings,
                        aom_error *error);
/* The same for an array in memory. */
int aom_shape_readings(const aom_shape *shape, const aom_matrix_job *job, aom_readings *readings,
                       aom_error *error);
/* 0 if there is just one. Otherwise EINVAL, and a message that asks for `orientation` or an HDU. */
int aom_readings_require_one(const char *path, const aom_readings *readings, aom_error *error);
/* The only reading of an array in memory that fits, with the same errors. */
int aom_matrix_fit(const aom_shape *shape, const aom_matrix_job *job, aom_reading *reading,
                   aom_error *error);
/* The image that a reading names, as finite float32. */
int aom_matrix_load(const char *path, const aom_reading *reading, aom_array *array,
                    aom_error *error);

/* Whether a vector of this shape fits; the error names both shapes. */
int aom_vector_fit(const aom_shape *shape, const aom_side *side, aom_error *error);
/* The only image of the file that fits (the largest, if the side is not known), as finite
 * float64. *hdu is as for aom_array_load. */
int aom_vector_load(const char *path, const aom_side *side, aom_array *array, int *hdu,
                    aom_error *error);

#endif
