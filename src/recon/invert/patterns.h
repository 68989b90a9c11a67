/* An array as a list of patterns: a response's images, or modes. */
#ifndef AOM_RECON_INVERT_PATTERNS_H
#define AOM_RECON_INVERT_PATTERNS_H

#include <aomatmul/invert.h>

#include "array/fit.h"

/* Element e of pattern p is the array's element first + p * pattern_step + e * element_step. */
typedef struct aom_patterns {
    const aom_array *array;
    size_t count, length; /* no patterns: there is no such operand */
    size_t first, pattern_step, element_step;
    aom_shape shape; /* of one */
    bool guessed;
} aom_patterns;

/* Some patterns, or some elements of each. */
typedef struct aom_picks {
    size_t count;
    size_t *index;   /* NULL: the first `count` */
    double *factors; /* of elements; NULL: ones */
} aom_picks;

static inline size_t aom_pick(const aom_picks *picks, size_t i)
{
    return picks->index ? picks->index[i] : i;
}

/* The operand's inputs become the patterns. Sides of `job` that are known must fit. */
int aom_patterns_read(const aom_operand *operand, aom_matrix_job job, aom_patterns *patterns,
                      aom_error *error);
/* The same, where the length is known, so that a lone image is one pattern. */
int aom_patterns_read_modes(const aom_operand *operand, const aom_side *mirror,
                            aom_patterns *patterns, aom_error *error);
/* The array in its own order, cut into patterns of this length. */
aom_patterns aom_patterns_plain(const aom_array *array, size_t length);

double aom_patterns_value(const aom_patterns *patterns, size_t pattern, size_t element);
/* The picked elements, times their factors. */
void aom_patterns_gather(const aom_patterns *patterns, size_t pattern, const aom_picks *elements,
                         double *values);
double aom_patterns_norm(const aom_patterns *patterns, size_t pattern, const aom_picks *elements);

#endif
