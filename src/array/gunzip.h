/* Expanding a gzip file no further than its reader has asked for, so that a header can be refused
 * before the data behind it takes any memory. */
#ifndef AOM_ARRAY_GUNZIP_H
#define AOM_ARRAY_GUNZIP_H

#include "array/io.h"

/* Turns the source of a gzip file into that of its contents, with none of them there yet. */
int aom_gunzip_begin(aom_source *source, aom_error *error);
/* Until there are `size` bytes, or up to the end, which clears source->gunzip. */
int aom_gunzip_until(aom_source *source, size_t size, aom_error *error);
/* Accepts NULL. */
void aom_gunzip_destroy(aom_gunzip *gunzip);

#endif
