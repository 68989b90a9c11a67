#include "loop/recipe/choices.h"

#include <stdio.h>
#include <string.h>

#include "array/shape.h"

static void put_largest_first(aom_readings *readings)
{
    size_t best = 0;
    for (size_t i = 1; i < readings->count; i++)
        if (aom_shape_count(&readings->each[i].shape) >
            aom_shape_count(&readings->each[best].shape))
            best = i;
    aom_reading largest = readings->each[best];
    memmove(readings->each + 1, readings->each, best * sizeof largest);
    readings->each[0] = largest;
}

int aom_choices_of_matrix(const aom_recipe *recipe, aom_array_key key, const aom_side *inputs,
                          const aom_side *outputs, aom_readings *readings, aom_error *error)
{
    aom_matrix_job job = {*inputs, *outputs, recipe->reading[key].orientation};
    const aom_ingredient *matrix = recipe->ingredient[key];
    int code = matrix
                   ? aom_shape_readings(&matrix->array.shape, &job, readings, error)
                   : aom_matrix_readings(recipe->settings.array[key].path, &job, readings, error);
    if (code != 0)
        return aom_nonzero(aom_recipe_blame(recipe, key, error));
    put_largest_first(readings);
    return 0;
}

static aom_side matrix_side(const aom_recipe *recipe, aom_space space)
{
    bool projected = aom_recipe_has(recipe, AOM_KEY_PROJECTION);
    aom_side side = {.shape = *aom_recipe_shape(recipe, space)};
    snprintf(side.label, sizeof side.label, "the %s's %s",
             projected && space == AOM_OUTPUTS ? "projection" : "matrix",
             space == AOM_INPUTS ? "inputs" : "outputs");
    return side;
}

/* The stream's side where that is known, since it has the grid; otherwise the matrix's. */
static aom_side best_side(const aom_recipe *recipe, const aom_sides *sides, aom_space space)
{
    const aom_side *stream = space == AOM_INPUTS ? &sides->inputs : &sides->outputs;
    bool hidden = space == AOM_MODES && aom_recipe_has(recipe, AOM_KEY_PROJECTION);
    return stream->shape.axes > 0 && !hidden ? *stream : matrix_side(recipe, space);
}

static int read_vector(aom_recipe *recipe, aom_array_key key, const aom_side *side,
                       aom_error *error)
{
    const aom_array_setting *setting = &recipe->settings.array[key];
    if (recipe->ingredient[key] || setting->form != AOM_FORM_FILE)
        return 0;
    aom_array array;
    int hdu = -1, code = aom_vector_load(setting->path, side, &array, &hdu, error);
    if (code != 0)
        return code;
    code = aom_ingredient_adopt(&array, hdu, &recipe->ingredient[key], error);
    return code != 0 ? aom_fail_within(error, code, "%s", setting->path) : 0;
}

static int fit_vector(aom_recipe *recipe, aom_array_key key, const aom_sides *sides,
                      aom_error *error)
{
    aom_space space = aom_array_roles[key].over;
    aom_side best = best_side(recipe, sides, space), own = matrix_side(recipe, space);
    int code = read_vector(recipe, key, &best, error);
    const aom_ingredient *vector = recipe->ingredient[key];
    if (code == 0 && vector)
        code = aom_vector_fit(&vector->array.shape, &best, error);
    if (code == 0 && vector)
        code = aom_vector_fit(&vector->array.shape, &own, error);
    return code != 0 ? aom_recipe_blame(recipe, key, error) : 0;
}

int aom_choice_apply(const aom_choice *choice, const aom_sides *sides, aom_recipe *recipe,
                     aom_error *error)
{
    memcpy(recipe->reading, choice->reading, sizeof recipe->reading);
    int code = 0;
    for (int key = AOM_MATRIX_KEYS; code == 0 && key < AOM_ARRAY_KEYS; key++)
        code = fit_vector(recipe, key, sides, error);
    return code;
}

typedef struct search {
    const aom_recipe *recipe;
    const aom_sides *sides;
    aom_choices *found;
    aom_error first_fault;
} search;

/* The sides of one matrix, given the readings of those before it. */
static void sides_for(const search *self, const aom_choice *choice, int key, aom_side *inputs,
                      aom_side *outputs)
{
    bool projected = aom_recipe_has(self->recipe, AOM_KEY_PROJECTION);
    const aom_reading *matrix = &choice->reading[AOM_KEY_MATRIX];
    *inputs = self->sides->inputs;
    *outputs = self->sides->outputs;
    if (key == AOM_KEY_MATRIX && projected)
        *outputs = (aom_side){0};
    if (key == AOM_KEY_PROJECTION)
        *inputs = (aom_side){matrix->outputs, "the matrix's outputs"};
    if (key != AOM_KEY_RESPONSE)
        return;
    *inputs = self->sides->outputs;
    *outputs = self->sides->inputs;
    if (inputs->shape.axes == 0)
        *inputs =
            (aom_side){choice->reading[projected ? AOM_KEY_PROJECTION : AOM_KEY_MATRIX].outputs,
                       "the loop's outputs"};
    if (outputs->shape.axes == 0)
        *outputs = (aom_side){matrix->inputs, "the matrix's inputs"};
}

/* On a copy, since what is read for a choice that is not taken must not stay. */
static int try_choice(search *self, const aom_choice *choice, aom_error *error)
{
    aom_recipe *trial = aom_recipe_copy(self->recipe);
    int code = trial ? aom_choice_apply(choice, self->sides, trial, error) : aom_fail_memory(error);
    aom_recipe_destroy(trial);
    if (code == 0 && self->found->count < AOM_MAX_READINGS)
        self->found->each[self->found->count++] = *choice;
    return code;
}

static void extend(search *self, aom_choice *choice, int key)
{
    while (key < AOM_MATRIX_KEYS && !aom_recipe_has(self->recipe, key))
        key++;
    aom_error error;
    aom_readings readings = {0};
    int code = 0;
    if (key == AOM_MATRIX_KEYS) {
        code = try_choice(self, choice, &error);
    } else {
        aom_side inputs, outputs;
        sides_for(self, choice, key, &inputs, &outputs);
        code = aom_choices_of_matrix(self->recipe, key, &inputs, &outputs, &readings, &error);
    }
    if (code != 0 && self->first_fault.code == 0)
        self->first_fault = error;
    for (size_t i = 0; code == 0 && i < readings.count; i++) {
        choice->reading[key] = readings.each[i];
        extend(self, choice, key + 1);
    }
}

int aom_choices_find(const aom_recipe *recipe, const aom_sides *sides, aom_choices *choices,
                     aom_error *error)
{
    search self = {recipe, sides, choices, {0}};
    aom_choice choice;
    memcpy(choice.reading, recipe->reading, sizeof choice.reading);
    choices->count = 0;
    extend(&self, &choice, AOM_KEY_MATRIX);
    if (choices->count > 0)
        return 0;
    *error = self.first_fault;
    return aom_nonzero(error->code);
}
