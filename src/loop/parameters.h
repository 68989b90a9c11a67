/* Everything that one frame is computed from. A set never changes once it is made. */
#ifndef AOM_LOOP_PARAMETERS_H
#define AOM_LOOP_PARAMETERS_H

#include "loop/recipe.h"

/* Sets that differ only in other things share one. */
typedef struct aom_shared_matrix {
    int holders;
    aom_multiplier *multiplier;
    aom_matrix *prepared;
} aom_shared_matrix;

typedef struct aom_parameters {
    size_t inputs, outputs;
    const double *reference; /* NULL for none, like the two below */
    float *float_reference;  /* the same values, if float32 holds every one exactly */
    const double *offset;
    double alpha;
    uint64_t generation;
    aom_shared_matrix *matrix;
    aom_recipe *recipe; /* a copy, which keeps the vectors alive */
} aom_parameters;

/* From a resolved recipe. Shares what it can with `before`, which may be NULL. */
int aom_parameters_create(const aom_recipe *recipe, aom_multiplier *multiplier,
                          const aom_parameters *before, aom_parameters **parameters,
                          aom_error *error);
/* No frame may be using the set. Accepts NULL. */
void aom_parameters_destroy(aom_parameters *parameters);

#endif
