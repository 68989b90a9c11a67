/* A FITS file that is written beside its path, and takes that name once it is whole. */
#ifndef AOM_ARRAY_DRAFT_H
#define AOM_ARRAY_DRAFT_H

#include <fitsio.h>

#include <aomatmul/array.h>

#include "base/error.h"

typedef struct aom_draft {
    const char *path;
    char name[FLEN_FILENAME]; /* until then */
    fitsfile *fits;           /* NULL until it has begun */
    int status;               /* cfitsio's, for every call on `fits` */
    int file;                 /* for reserving and syncing, which cfitsio cannot do */
    int64_t reserved;
} aom_draft;

/* Finds out whether `path` can be written, and holds room for so many bytes. Nothing shows in the
 * folder yet. Whatever the result, end with aom_draft_drop. */
int aom_draft_open(aom_draft *draft, const char *path, int64_t bytes, aom_error *error);
/* Creates the file under its first name. */
int aom_draft_begin(aom_draft *draft, aom_error *error);
/* Makes sure that the file can grow to this size: cfitsio cannot recover from a failed write. */
int aom_draft_reserve(aom_draft *draft, int64_t bytes, aom_error *error);
/* Begins an HDU for a float32 or float64 image. Its cards go between these two calls. */
void aom_draft_image(aom_draft *draft, const aom_array *image);
void aom_draft_pixels(aom_draft *draft, const aom_array *image);
/* 0 unless a call of cfitsio has failed. */
int aom_draft_check(const aom_draft *draft, aom_error *error);
/* Closes the file and renames it. If that fails it is left under its first name, which the error
 * gives, since what it holds may not be had again. */
int aom_draft_keep(aom_draft *draft, aom_error *error);
/* Removes a file that was not kept. */
void aom_draft_drop(aom_draft *draft);

#endif
