/* What the parts of the FITS reader and writer share. */
#ifndef AOM_ARRAY_FITS_H
#define AOM_ARRAY_FITS_H

#include <fitsio.h>

#include "array/file.h"

enum {
    AOM_FITS_BLOCK = 2880,
    AOM_FITS_CARD = 80
};

/* FITS has one integer type of each size. It stores the other shifted by BZERO. */
typedef struct aom_fits_type {
    int bitpix;
    int datatype; /* cfitsio's code for `stored` */
    aom_type stored, shifted;
    const char *zero; /* the BZERO that means `shifted`; NULL for floats */
} aom_fits_type;

/* Ends with a BITPIX of 0. */
extern const aom_fits_type aom_fits_types[];

/* Turns a cfitsio status into an error. */
int aom_fits_fail(int status, int hdu, aom_error *error);
/* Must pass before cfitsio is let into the HDU whose header starts at `offset`. *next is where the
 * header says that the HDU ends. */
int aom_fits_check_header(aom_source *source, size_t offset, int hdu, size_t *next,
                          aom_error *error);
int aom_fits_read(aom_array_file *file, const aom_image *image, aom_array *array, aom_error *error);

#endif
