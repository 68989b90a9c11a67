/* A file of any format, as a list of images that can be looked at before one is read. */
#ifndef AOM_ARRAY_FILE_H
#define AOM_ARRAY_FILE_H

#include <aomatmul/array.h>

#include "array/io.h"

typedef struct aom_image {
    int hdu;         /* -1 in a format without HDUs */
    char name[72];   /* EXTNAME */
    bool blank;      /* has a BLANK keyword */
    aom_shape shape; /* no axes: a table, or an HDU without data */
} aom_image;

typedef struct aom_format aom_format;

typedef struct aom_array_file {
    aom_source source;
    const aom_format *format;
    void *state; /* the format's */
    aom_image *images;
    size_t count;
} aom_array_file;

/* No message from a format, or from the functions below, names the file. */
struct aom_format {
    const char *magic; /* what its files start with */
    /* Lists every HDU with aom_array_file_add, and checks that the file is long enough. Expands a
     * gzipped one to its end. */
    int (*open)(aom_array_file *file, aom_error *error);
    /* The caller frees the array, even on failure. */
    int (*read)(aom_array_file *file, const aom_image *image, aom_array *array, aom_error *error);
    /* Called after a failed open too. */
    void (*close)(aom_array_file *file);
};

extern const aom_format aom_format_fits, aom_format_npy, aom_format_text;

int aom_array_file_add(aom_array_file *file, const aom_image *image, aom_error *error);

/* Leaves at least one image, each with data; just one if the path ends in "[HDU]". */
int aom_array_file_open(const char *path, aom_array_file *file, aom_error *error);
void aom_array_file_close(aom_array_file *file);
int aom_array_file_read(aom_array_file *file, const aom_image *image, aom_array *array,
                        aom_error *error);
/* The same, converted to `type` and refused unless every value is finite. */
int aom_array_file_read_finite(aom_array_file *file, const aom_image *image, aom_type type,
                               aom_array *array, aom_error *error);
/* The first of those with the most elements. */
const aom_image *aom_array_file_largest(const aom_array_file *file);

typedef struct aom_images_text {
    char text[400];
} aom_images_text;

/* "HDU 0 (2,), HDU 1 (54, 1464)", or "shape (54, 1464)" without HDUs. Long lists are cut. */
aom_images_text aom_images_format(const aom_image *images, size_t count);

#endif
