/* Whether a file's writer has finished, for a format that does not say how long it is. */
#ifndef AOM_ARRAY_SETTLED_H
#define AOM_ARRAY_SETTLED_H

#include "array/io.h"

/* EBUSY if a program is seen to have the file open for writing, or if it does not stay unchanged
 * for a quarter of a second. Waits for that if the file is younger. */
int aom_source_require_settled(const aom_source *source, aom_error *error);

#endif
