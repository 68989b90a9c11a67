/* A set's matrices, each prepared anew only if what it is made from has changed. */
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "loop/law/parameters.h"
#include "loop/law/pseudo_inverse.h"

typedef struct job {
    aom_parameters *set;
    const aom_recipe *recipe;
    const aom_multipliers *multipliers;
    const aom_edition *before;
} job;

/* `precision` is for the control matrix alone. */
static const aom_storage in_full = {.precision = AOM_PRECISION_F32};

static bool is_unchanged(const job *self, aom_array_key key)
{
    const aom_recipe *old = self->before->recipe;
    return self->before->set && old->ingredient[key] == self->recipe->ingredient[key] &&
           old->reading[key].orientation == self->recipe->reading[key].orientation;
}

static aom_matrix_view view_of(const job *self, aom_array_key key)
{
    aom_matrix_view view = {0};
    aom_array_as_matrix(&self->recipe->ingredient[key]->array,
                        self->recipe->reading[key].orientation, &view, NULL);
    return view;
}

static aom_multiplier *multiplier_for(const job *self, size_t elements)
{
    return elements >= AOM_LARGE_MATRIX ? self->multipliers->wide : self->multipliers->inline_cpu;
}

/* The matrix, or the response: one side of either is the pixels that the mask keeps. */
static int prepare_masked(const job *self, aom_array_key key, aom_product *old,
                          aom_product **product, aom_error *error)
{
    const aom_calibration *pixels = &self->set->calibration;
    if (is_unchanged(self, key) &&
        aom_calibration_same_pixels(pixels, &self->before->set->calibration)) {
        *product = aom_product_hold(old);
        return 0;
    }
    bool first = key == AOM_KEY_MATRIX;
    aom_matrix_view view = view_of(self, key);
    aom_selection kept = {first ? AOM_AXIS_COLUMNS : AOM_AXIS_ROWS, pixels->index, pixels->used};
    aom_multiplier *multiplier =
        first ? self->multipliers->wide : multiplier_for(self, pixels->used * view.columns);
    const aom_loop_settings *settings = &self->recipe->settings;
    aom_storage chosen = {settings->precision,
                          settings->progress[0] ? (size_t)settings->slices : 0};
    return aom_product_create(multiplier, &view, &kept, first ? &chosen : &in_full, product, error);
}

static int prepare_projection(const job *self, aom_error *error)
{
    aom_parameters *set = self->set;
    aom_matrix_view view = view_of(self, AOM_KEY_PROJECTION);
    aom_multiplier *multiplier = multiplier_for(self, view.rows * view.columns);
    bool same = is_unchanged(self, AOM_KEY_PROJECTION);
    int code = 0;
    if (same)
        set->projection = aom_product_hold(self->before->set->projection);
    else
        code = aom_product_create(multiplier, &view, NULL, &in_full, &set->projection, error);
    if (code != 0 || !aom_recipe_has(self->recipe, AOM_KEY_GAIN))
        return code;
    set->inverse = same ? aom_product_hold(self->before->set->inverse) : NULL;
    if (set->inverse)
        return 0;
    aom_array inverse;
    aom_matrix_view inverted;
    code = aom_pseudo_inverse(&view, &inverse, &inverted, error);
    if (code == 0)
        code = aom_product_create(multiplier, &inverted, NULL, &in_full, &set->inverse, error);
    aom_array_free(&inverse);
    return code;
}

static int find_norms(const job *self, aom_error *error)
{
    size_t modes = self->set->modes;
    double *norm = self->set->norm = aom_lines_alloc(modes, sizeof *norm);
    if (!norm)
        return aom_fail_memory(error);
    if (is_unchanged(self, AOM_KEY_MATRIX) && self->before->set->norm) {
        memcpy(norm, self->before->set->norm, modes * sizeof *norm);
        return 0;
    }
    aom_matrix_view view = view_of(self, AOM_KEY_MATRIX);
    bool by_rows = view.column_stride == 1;
    const float *value = view.data;
    for (size_t outer = 0; outer < (by_rows ? view.rows : view.columns); outer++)
        for (size_t inner = 0; inner < (by_rows ? view.columns : view.rows); inner++, value++)
            norm[by_rows ? outer : inner] += (double)*value * *value;
    for (size_t k = 0; k < modes; k++)
        norm[k] = norm[k] > 0 ? 1 / norm[k] : 0;
    return 0;
}

static int prepare(const job *self, aom_array_key key, aom_error *error)
{
    const aom_parameters *old = self->before->set;
    if (key == AOM_KEY_PROJECTION)
        return prepare_projection(self, error);
    if (key == AOM_KEY_RESPONSE)
        return prepare_masked(self, key, old ? old->response : NULL, &self->set->response, error);
    int code = prepare_masked(self, key, old ? old->matrix : NULL, &self->set->matrix, error);
    return code == 0 && self->recipe->settings.mode_norm ? find_norms(self, error) : code;
}

int aom_parameters_prepare(aom_parameters *set, const aom_recipe *recipe,
                           const aom_multipliers *multipliers, const aom_edition *before,
                           aom_error *error)
{
    job self = {set, recipe, multipliers, before};
    for (int key = 0; key < AOM_MATRIX_KEYS; key++) {
        if (!recipe->ingredient[key])
            continue;
        int code = aom_ingredient_fetch(recipe->ingredient[key], error);
        if (code == 0)
            code = prepare(&self, key, error);
        if (code != 0)
            return aom_fail_within(error, code, "loop \"%s\": cannot prepare the %s",
                                   recipe->settings.name, aom_array_roles[key].key);
    }
    return 0;
}
