/* A FITS file that is written beside its path, and takes that name once it is whole. */
#ifndef CTL_FITS_DRAFT_H
#define CTL_FITS_DRAFT_H

#include <fitsio.h>

#include "base/error.h"

typedef struct ctl_draft {
    const char *path;
    char name[FLEN_FILENAME]; /* until then */
    fitsfile *fits;           /* NULL until it has begun */
    int status;               /* cfitsio's, for every call on `fits` */
    int file;                 /* for reserving and syncing, which cfitsio cannot do */
    int64_t reserved;
} ctl_draft;

/* Finds out whether `path` can be written, and holds room for so many bytes. Nothing shows in the
 * folder yet. Whatever the result, end with ctl_draft_drop. */
int ctl_draft_open(ctl_draft *draft, const char *path, int64_t bytes, aom_error *error);
/* Creates the file under its first name. */
int ctl_draft_begin(ctl_draft *draft, aom_error *error);
/* Makes sure that the file can grow to this size: cfitsio cannot recover from a failed write. */
int ctl_draft_reserve(ctl_draft *draft, int64_t bytes, aom_error *error);
/* 0 unless a call of cfitsio has failed. */
int ctl_draft_check(const ctl_draft *draft, aom_error *error);
/* Closes the file and renames it. If that fails it is left under its first name, which the error
 * gives, since what it holds may not be had again. */
int ctl_draft_keep(ctl_draft *draft, aom_error *error);
/* Removes a file that was not kept. */
void ctl_draft_drop(ctl_draft *draft);

#endif
