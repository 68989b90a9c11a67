/* One of a loop's arrays, checked and never changed again, so that recipes can share it. */
#ifndef AOM_LOOP_SOURCE_H
#define AOM_LOOP_SOURCE_H

#include <stdatomic.h>

#include "array/fit.h"
#include "loop/settings.h"

typedef struct aom_source {
    atomic_int holders;
    aom_array array; /* finite; float32 for a matrix, float64 within float32's range for a vector */
    int hdu;         /* -1 unless it was read from FITS */
    bool sent;       /* by a client, so the configuration file is not to blame for it */
} aom_source;

/* Takes over an array that has the key's type and is known to be finite, even if it fails. */
int aom_source_adopt(aom_array *array, int hdu, aom_source **source, aom_error *error);
/* Copies an array of any real type. */
int aom_source_copy(aom_array_key key, const aom_array *array, aom_source **source,
                    aom_error *error);
/* Frees the elements of a matrix that is prepared. Its shape stays. */
void aom_source_shed(aom_source *source);

/* Both accept NULL. */
aom_source *aom_source_hold(aom_source *source);
void aom_source_drop(aom_source *source);

#endif
