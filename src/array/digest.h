/* An array, as base/hash.h takes it. */
#ifndef AOM_ARRAY_DIGEST_H
#define AOM_ARRAY_DIGEST_H

#include <aomatmul/array.h>

#include "base/hash.h"

/* Accepts one that is all zeros. */
static inline uint64_t aom_array_digest(uint64_t hash, const aom_array *array)
{
    if (!array->data)
        return aom_hash_word(hash, 0);
    const aom_shape *shape = &array->shape;
    hash = aom_hash_bytes(aom_hash_word(hash, array->type), shape->length,
                          (size_t)shape->axes * sizeof *shape->length);
    return aom_hash_bytes(hash, array->data, aom_shape_count(shape) * aom_type_size(array->type));
}

#endif
