/* Storing a matrix as float16, each row with a scale of its own. */
#ifndef AOM_ENGINE_HALF_ROWS_H
#define AOM_ENGINE_HALF_ROWS_H

#include <stdint.h>

#include <aomatmul/array.h>

/* Sums of squares: of what the storage changed, and of the weights themselves. */
typedef struct aom_rounding {
    double error, size;
} aom_rounding;

/* For each row, the power of two that its stored values are to be multiplied by. It puts the row's
 * largest just under 2^15, so that real weights, which lie far outside float16's range, neither
 * overflow nor vanish. */
void aom_half_scales(const aom_matrix_view *view, float *scales);
/* Row r, divided by scales[r], goes to `to + r * stride`. Adds to `rounding`. */
void aom_half_copy(uint16_t *to, size_t stride, const aom_matrix_view *from, const float *scales,
                   aom_rounding *rounding);

#endif
