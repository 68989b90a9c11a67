/* Laying a recipe's vectors out for aom_calibrate. */
#include "loop/law/calibration.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "loop/law/lanes.h"

/* Pixels. Below this, a call to memcpy for each stretch costs more than it saves. */
#define WORTH_A_RUN 12

static size_t pixel_of(const aom_calibration *self, size_t i)
{
    return self->index ? self->index[i] : i;
}

static bool find_runs(aom_calibration *self)
{
    size_t count = 1;
    for (size_t i = 1; i < self->used; i++)
        count += self->index[i] != self->index[i - 1] + 1;
    if (count * WORTH_A_RUN > self->used)
        return true;
    self->runs = aom_lines_alloc(count, sizeof *self->runs);
    for (size_t i = 0; self->runs && i < self->used; i++) {
        if (i == 0 || self->index[i] != self->index[i - 1] + 1)
            self->runs[self->run_count++].first = self->index[i];
        self->runs[self->run_count - 1].count++;
    }
    return self->runs;
}

static bool select_pixels(aom_calibration *self, const aom_recipe *recipe)
{
    for (size_t i = 0; i < self->pixels; i++)
        self->used += aom_recipe_value(recipe, AOM_KEY_MASK, i, 1) != 0;
    if (self->used == self->pixels)
        return true;
    self->index = aom_lines_alloc(self->used, sizeof *self->index);
    self->gathered = aom_lines_alloc(self->used, sizeof(double));
    if (!self->index || !self->gathered)
        return false;
    for (size_t i = 0, kept = 0; i < self->pixels; i++)
        if (aom_recipe_value(recipe, AOM_KEY_MASK, i, 1) != 0)
            self->index[kept++] = (uint32_t)i;
    return find_runs(self);
}

static double masked(const aom_recipe *recipe, aom_array_key key, size_t pixel, double fallback)
{
    return aom_recipe_value(recipe, key, pixel, fallback) *
           aom_recipe_value(recipe, AOM_KEY_MASK, pixel, 1);
}

static bool make_weight(aom_calibration *self, const aom_recipe *recipe)
{
    bool needed = false;
    for (size_t i = 0; i < self->used; i++)
        needed |= masked(recipe, AOM_KEY_FLAT, pixel_of(self, i), 1) != 1;
    self->weight = needed ? aom_lines_alloc(self->used, sizeof(float)) : NULL;
    for (size_t i = 0; self->weight && i < self->used; i++)
        self->weight[i] = (float)masked(recipe, AOM_KEY_FLAT, pixel_of(self, i), 1);
    return self->weight || !needed;
}

static bool make_reference(aom_calibration *self, const aom_recipe *recipe)
{
    double sum = 0;
    for (size_t i = 0; i < self->used; i++)
        sum += masked(recipe, AOM_KEY_REFERENCE, pixel_of(self, i), 0);
    self->reference = aom_lines_alloc(self->used, sizeof(float));
    for (size_t i = 0; self->reference && i < self->used; i++)
        self->reference[i] = (float)(masked(recipe, AOM_KEY_REFERENCE, pixel_of(self, i), 0) /
                                     (self->normalize ? sum : 1));
    return self->reference;
}

static bool make_first(aom_calibration *self, const aom_recipe *recipe, bool with_reference)
{
    self->first = aom_lines_alloc(self->used, sizeof(double));
    if (!self->first)
        return false;
    bool exact = true;
    for (size_t i = 0; i < self->used; i++) {
        size_t pixel = pixel_of(self, i);
        self->first[i] = aom_recipe_value(recipe, AOM_KEY_DARK, pixel, 0) +
                         (with_reference ? masked(recipe, AOM_KEY_REFERENCE, pixel, 0) : 0);
        exact &= aom_rounded(self->first[i]) == self->first[i];
    }
    self->float_first = exact ? aom_lines_alloc(self->used, sizeof(float)) : NULL;
    for (size_t i = 0; self->float_first && i < self->used; i++)
        self->float_first[i] = (float)self->first[i];
    return self->float_first || !exact;
}

int aom_calibration_init(aom_calibration *calibration, const aom_recipe *recipe,
                         bool with_reference, aom_error *error)
{
    aom_calibration *self = calibration;
    *self = (aom_calibration){.pixels = aom_recipe_length(recipe, AOM_INPUTS),
                              .normalize = recipe->settings.normalize,
                              .summed = aom_settings_want_flux(&recipe->settings),
                              .min_flux = recipe->settings.min_flux};
    if (self->pixels > UINT32_MAX)
        return aom_fail(error, EFBIG, "%zu pixels are too many", self->pixels);
    bool made = select_pixels(self, recipe) && make_weight(self, recipe);
    with_reference = with_reference && aom_recipe_has(recipe, AOM_KEY_REFERENCE);
    bool folded = with_reference && !self->weight && !self->summed;
    if (made && with_reference && !folded)
        made = make_reference(self, recipe);
    if (made && (folded || aom_recipe_has(recipe, AOM_KEY_DARK)))
        made = make_first(self, recipe, folded);
    return made ? 0 : aom_fail_memory(error);
}

void aom_calibration_clear(aom_calibration *calibration)
{
    free(calibration->index);
    free(calibration->runs);
    free(calibration->first);
    free(calibration->float_first);
    free(calibration->weight);
    free(calibration->reference);
    free(calibration->gathered);
    *calibration = (aom_calibration){0};
}

bool aom_calibration_same_pixels(const aom_calibration *a, const aom_calibration *b)
{
    return a->pixels == b->pixels && a->used == b->used &&
           (!a->index || memcmp(a->index, b->index, a->used * sizeof *a->index) == 0);
}

size_t aom_calibration_used_among(const aom_calibration *calibration, size_t pixels)
{
    size_t low = 0, high = calibration->used;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (pixel_of(calibration, middle) < pixels)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}
