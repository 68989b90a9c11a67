#include "loop/parameters.h"

#include <stdlib.h>

#include "array/shape.h"
#include "base/error.h"
#include "base/memory.h"

static const double *values_of(const aom_source *source)
{
    return source ? source->array.data : NULL;
}

static int round_reference(aom_parameters *set, aom_error *error)
{
    if (!set->reference)
        return 0;
    for (size_t i = 0; i < set->inputs; i++)
        if ((float)set->reference[i] != set->reference[i])
            return 0;
    set->float_reference = aom_pages_alloc(set->inputs * sizeof(float));
    if (!set->float_reference)
        return aom_fail_memory(error);
    for (size_t i = 0; i < set->inputs; i++)
        set->float_reference[i] = (float)set->reference[i];
    return 0;
}

static int prepare_matrix(aom_parameters *set, aom_multiplier *multiplier,
                          const aom_parameters *before, aom_error *error)
{
    aom_source *source = set->recipe->source[AOM_KEY_MATRIX];
    if (before && before->recipe->source[AOM_KEY_MATRIX] == source) {
        set->matrix = before->matrix;
        set->matrix->holders++;
        return 0;
    }
    set->matrix = malloc(sizeof *set->matrix);
    if (!set->matrix)
        return aom_fail_memory(error);
    *set->matrix = (aom_shared_matrix){.holders = 1, .multiplier = multiplier};
    aom_matrix_view view;
    int code = aom_array_as_matrix(&source->array, set->recipe->reading.orientation, &view, error);
    if (code == 0)
        code = aom_multiplier_prepare(multiplier, &view, &set->matrix->prepared, error);
    if (code == 0)
        aom_source_shed(source);
    return code;
}

static int fill(aom_parameters *set, aom_multiplier *multiplier, const aom_parameters *before,
                aom_error *error)
{
    const aom_recipe *recipe = set->recipe;
    set->inputs = aom_shape_count(&recipe->reading.inputs);
    set->outputs = aom_shape_count(&recipe->reading.outputs);
    set->reference = values_of(recipe->source[AOM_KEY_REFERENCE]);
    set->offset = values_of(recipe->source[AOM_KEY_OFFSET]);
    set->alpha = recipe->settings.alpha;
    set->generation = recipe->generation;
    int code = round_reference(set, error);
    return code != 0 ? code : prepare_matrix(set, multiplier, before, error);
}

int aom_parameters_create(const aom_recipe *recipe, aom_multiplier *multiplier,
                          const aom_parameters *before, aom_parameters **parameters,
                          aom_error *error)
{
    aom_parameters *set = calloc(1, sizeof *set);
    if (!set)
        return aom_fail_memory(error);
    set->recipe = aom_recipe_copy(recipe);
    int code = set->recipe ? fill(set, multiplier, before, error) : aom_fail_memory(error);
    if (code == 0)
        *parameters = set;
    else
        aom_parameters_destroy(set);
    return code;
}

void aom_parameters_destroy(aom_parameters *parameters)
{
    if (!parameters)
        return;
    aom_shared_matrix *matrix = parameters->matrix;
    if (matrix && --matrix->holders == 0) {
        aom_multiplier_retire(matrix->multiplier, matrix->prepared);
        free(matrix);
    }
    aom_pages_free(parameters->float_reference);
    aom_recipe_destroy(parameters->recipe);
    free(parameters);
}
