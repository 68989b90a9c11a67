/* What the targets for array files share. */
#ifndef TESTS_FUZZ_ARRAYS_H
#define TESTS_FUZZ_ARRAYS_H

#include <aomatmul/array.h>

#include "fuzz/harness.h"

/* Loads a file of these bytes, and checks the form of the array or of the refusal. */
bool load_bytes(const char *data, size_t size, aom_array *array);
void require_same_array(const aom_array *one, const aom_array *other);
/* A file of these bytes gives that array or, if that is all zero, is refused. */
void require_loads_as(const char *data, size_t size, const aom_array *array);
/* The same for those bytes, gzipped. */
void require_gzip_loads_as(const char *data, size_t size, const aom_array *array);
/* The suffix picks the format. */
void require_round_trip(const aom_array *array, const char *suffix);

/* Arrays of every real type and of several shapes, as aom_array_save writes them. */
void sow_arrays(fuzz_bed *bed, const char *suffix);

#endif
