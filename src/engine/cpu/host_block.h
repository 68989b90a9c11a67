/* A prepared block in host memory: what both CPU engines keep of it. */
#ifndef AOM_ENGINE_CPU_HOST_BLOCK_H
#define AOM_ENGINE_CPU_HOST_BLOCK_H

#include "engine/engine.h"

typedef struct aom_host_block {
    aom_prepared base;
    void *values;
    float *spare; /* as long as the result */
} aom_host_block;

/* Bytes from one row or column of that many bytes to the next. */
size_t aom_host_pitch(size_t bytes);
/* A zeroed structure of `size` bytes that begins with the block, or NULL if there is no memory.
 * The values are zeros too, and the vectors are padded with zeros to two cache lines. */
void *aom_host_block_create(size_t size, const aom_matrix_view *view, size_t value_bytes,
                            aom_error *error);
void aom_host_block_retire(aom_engine *engine, aom_prepared *block);

#endif
