/* A FITS file that is written beside its path, and takes that name once it is whole. */
#ifndef KIT_DRAFT_H
#define KIT_DRAFT_H

#include <fitsio.h>

#include <aomatmul/array.h>

#include "base/error.h"

typedef struct kit_draft {
    const char *path;
    char name[FLEN_FILENAME]; /* until then */
    fitsfile *fits;           /* NULL until it has begun */
    int status;               /* cfitsio's, for every call on `fits` */
    int file;                 /* for reserving and syncing, which cfitsio cannot do */
    int64_t reserved;
} kit_draft;

/* Finds out whether `path` can be written, and holds room for so many bytes. Nothing shows in the
 * folder yet. Whatever the result, end with kit_draft_drop. */
int kit_draft_open(kit_draft *draft, const char *path, int64_t bytes, aom_error *error);
/* Creates the file under its first name. */
int kit_draft_begin(kit_draft *draft, aom_error *error);
/* Makes sure that the file can grow to this size: cfitsio cannot recover from a failed write. */
int kit_draft_reserve(kit_draft *draft, int64_t bytes, aom_error *error);
/* Begins an HDU for a float32 or float64 image. Its cards go between these two calls. */
void kit_draft_image(kit_draft *draft, const aom_array *image);
void kit_draft_pixels(kit_draft *draft, const aom_array *image);
/* 0 unless a call of cfitsio has failed. */
int kit_draft_check(const kit_draft *draft, aom_error *error);
/* Closes the file and renames it. If that fails it is left under its first name, which the error
 * gives, since what it holds may not be had again. */
int kit_draft_keep(kit_draft *draft, aom_error *error);
/* Removes a file that was not kept. */
void kit_draft_drop(kit_draft *draft);

#endif
