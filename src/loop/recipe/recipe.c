/* Copying and editing recipes. */
#include "loop/recipe/recipe.h"

#include <stdlib.h>
#include <string.h>

#include "array/shape.h"

bool aom_sides_equal(const aom_sides *a, const aom_sides *b)
{
    return aom_shape_equal(&a->inputs.shape, &b->inputs.shape) &&
           aom_shape_equal(&a->outputs.shape, &b->outputs.shape);
}

aom_recipe *aom_recipe_create(const aom_loop_settings *settings)
{
    aom_recipe *recipe = calloc(1, sizeof *recipe);
    if (!recipe)
        return NULL;
    recipe->settings = *settings;
    recipe->generation = 1;
    for (int key = 0; key < AOM_MATRIX_KEYS; key++)
        recipe->reading[key].orientation = settings->orientation[key];
    return recipe;
}

aom_recipe *aom_recipe_copy(const aom_recipe *recipe)
{
    aom_recipe *copy = malloc(sizeof *copy);
    if (!copy)
        return NULL;
    *copy = *recipe;
    for (int key = 0; key < AOM_ARRAY_KEYS; key++)
        aom_ingredient_hold(copy->ingredient[key]);
    return copy;
}

void aom_recipe_destroy(aom_recipe *recipe)
{
    for (int key = 0; recipe && key < AOM_ARRAY_KEYS; key++)
        aom_ingredient_drop(recipe->ingredient[key]);
    free(recipe);
}

const aom_shape *aom_recipe_shape(const aom_recipe *recipe, aom_space space)
{
    if (space == AOM_OUTPUTS && aom_recipe_has(recipe, AOM_KEY_PROJECTION))
        return &recipe->reading[AOM_KEY_PROJECTION].outputs;
    const aom_reading *matrix = &recipe->reading[AOM_KEY_MATRIX];
    return space == AOM_INPUTS ? &matrix->inputs : &matrix->outputs;
}

size_t aom_recipe_length(const aom_recipe *recipe, aom_space space)
{
    return aom_shape_count(aom_recipe_shape(recipe, space));
}

double aom_recipe_value(const aom_recipe *recipe, aom_array_key key, size_t index, double fallback)
{
    if (recipe->ingredient[key])
        return ((const double *)recipe->ingredient[key]->array.data)[index];
    const aom_array_setting *setting = &recipe->settings.array[key];
    return setting->form == AOM_FORM_NUMBER ? setting->number : fallback;
}

void aom_recipe_forget(aom_recipe *recipe, aom_array_key key)
{
    aom_ingredient_drop(recipe->ingredient[key]);
    recipe->ingredient[key] = NULL;
    if (aom_key_is_matrix(key))
        recipe->reading[key] = (aom_reading){.orientation = recipe->settings.orientation[key]};
}

/* Drops what the option's old value had led to. A loaded matrix keeps its own orientation. */
static void unsettle(aom_recipe *recipe, const aom_option *option)
{
    for (int key = 0; key < AOM_ARRAY_KEYS; key++) {
        const aom_array_role *role = &aom_array_roles[key];
        if (strcmp(option->key, role->key) == 0)
            aom_recipe_forget(recipe, key);
        else if (role->orientation && strcmp(option->key, role->orientation) == 0 &&
                 recipe->settings.array[key].form != AOM_FORM_LOADED)
            recipe->reading[key] = (aom_reading){.orientation = recipe->settings.orientation[key]};
    }
}

static int set_option(aom_recipe *recipe, const aom_option *option, const json_t *value,
                      aom_error *error)
{
    if (!option->live)
        return aom_fail(error, EINVAL,
                        "`%s` cannot change while the daemon runs; edit the configuration, and "
                        "restart",
                        option->key);
    const char *text = json_string_value(value);
    if (option->kind == AOM_OPTION_ARRAY && text &&
        strncmp(text, AOM_STREAM_PREFIX, strlen(AOM_STREAM_PREFIX)) != 0)
        return aom_fail(error, EINVAL, "%s: the daemon opens no path for a client; send the array",
                        option->key);
    int code = aom_option_set(option, &recipe->settings, value, error);
    if (code == 0) {
        unsettle(recipe, option);
        recipe->overridden |= aom_option_bit(option);
    }
    return code;
}

int aom_recipe_set(aom_recipe *recipe, const char *key, const json_t *value, aom_error *error)
{
    int code = 0, members = 0;
    const aom_option *option = aom_loop_options;
    for (; code == 0 && json_is_null(value) && option->key; option++)
        if (aom_option_in_group(option, key)) {
            code = set_option(recipe, option, value, error);
            members++;
        }
    if (members == 0)
        code = aom_option_find(aom_loop_options, key, &option, error);
    return members == 0 && code == 0 ? set_option(recipe, option, value, error) : code;
}

void aom_recipe_put(aom_recipe *recipe, aom_array_key key, aom_ingredient *ingredient,
                    aom_orientation orientation)
{
    aom_recipe_forget(recipe, key);
    recipe->ingredient[key] = ingredient;
    recipe->settings.array[key] = (aom_array_setting){.form = AOM_FORM_LOADED};
    recipe->overridden |= aom_option_bit(aom_array_option(key));
    if (aom_key_is_matrix(key) && orientation != AOM_ORIENTATION_AUTO)
        recipe->reading[key].orientation = orientation;
}

void aom_recipe_revert(aom_recipe *recipe, const aom_option *option,
                       const aom_loop_settings *configured)
{
    bool same = aom_option_equal(option, &recipe->settings, configured);
    int key = aom_array_key_find(option->key);
    aom_option_copy(option, &recipe->settings, configured);
    recipe->overridden &= ~aom_option_bit(option);
    if (!same || (key >= 0 && configured->array[key].form == AOM_FORM_FILE))
        unsettle(recipe, option);
}
