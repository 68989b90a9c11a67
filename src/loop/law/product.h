/* A matrix that is ready to multiply, with room for its result. Sets that differ only in other
 * things share one. */
#ifndef AOM_LOOP_LAW_PRODUCT_H
#define AOM_LOOP_LAW_PRODUCT_H

#include <stdint.h>

#include "engine/engine.h"

typedef struct aom_product {
    int holders; /* under the loop's lock for changes */
    aom_multiplier *multiplier;
    aom_matrix *prepared;
    size_t rows, columns;
    bool eager;            /* as aom_matrix_is_eager */
    float *input, *result; /* the frame's thread's */
} aom_product;

/* Keeps only `count` rows or columns, those in `index`, unless that is NULL. */
typedef struct aom_selection {
    aom_axis axis;
    const uint32_t *index;
    size_t count;
} aom_selection;

int aom_product_create(aom_multiplier *multiplier, const aom_matrix_view *view,
                       const aom_selection *selection, const aom_storage *storage,
                       aom_product **product, aom_error *error);
/* Both accept NULL. */
aom_product *aom_product_hold(aom_product *product);
void aom_product_drop(aom_product *product);

#endif
