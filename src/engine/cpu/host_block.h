/* A prepared block in host memory, as both CPU engines keep it. */
#ifndef AOM_ENGINE_CPU_HOST_BLOCK_H
#define AOM_ENGINE_CPU_HOST_BLOCK_H

#include "engine/engine.h"

/* Floats in a cache line. Lines of the matrix, the inbox and the result are zero-padded to it. */
#define AOM_LINE_FLOATS 16

typedef struct aom_host_block {
    aom_prepared base;
    void *values;
    float *scales;  /* of each row if the values are float16, else NULL */
    float *scratch; /* as long as the result */
    size_t stride;  /* in values, from one row to the next, or one column for AOM_AXIS_COLUMNS */
    aom_axis layout;
} aom_host_block;

/* float16 is kept by rows only. */
int aom_host_block_create(const aom_matrix_view *view, aom_axis layout, aom_precision precision,
                          aom_prepared **block, aom_error *error);
void aom_host_block_retire(aom_engine *engine, aom_prepared *block);

#endif
