#include "loop/recipe.h"

#include <stdio.h>
#include <stdlib.h>

#include "array/shape.h"
#include "base/log.h"
#include "loop/keys.h"

aom_recipe *aom_recipe_create(const aom_loop_settings *settings)
{
    aom_recipe *recipe = calloc(1, sizeof *recipe);
    if (recipe) {
        recipe->settings = *settings;
        recipe->reading.orientation = settings->orientation;
        recipe->generation = 1;
    }
    return recipe;
}

aom_recipe *aom_recipe_copy(const aom_recipe *recipe)
{
    aom_recipe *copy = malloc(sizeof *copy);
    if (!copy)
        return NULL;
    *copy = *recipe;
    for (int key = 0; key < AOM_ARRAY_KEYS; key++)
        aom_source_hold(copy->source[key]);
    return copy;
}

void aom_recipe_destroy(aom_recipe *recipe)
{
    for (int key = 0; recipe && key < AOM_ARRAY_KEYS; key++)
        aom_source_drop(recipe->source[key]);
    free(recipe);
}

void aom_recipe_put(aom_recipe *recipe, aom_array_key key, aom_source *source,
                    aom_orientation orientation)
{
    aom_source_drop(recipe->source[key]);
    recipe->source[key] = source;
    recipe->settings.array[key].path[0] = '\0';
    if (key != AOM_KEY_MATRIX)
        return;
    if (orientation == AOM_ORIENTATION_AUTO)
        orientation = recipe->settings.orientation;
    recipe->reading = (aom_reading){.orientation = orientation};
    recipe->generation++;
}

void aom_recipe_log(const aom_recipe *recipe)
{
    const aom_reading *reading = &recipe->reading;
    for (int key = 0; key < AOM_ARRAY_KEYS; key++) {
        const aom_source *source = recipe->source[key];
        if (!source || source->sent)
            continue;
        char hdu[32] = "", how[96] = "";
        if (source->hdu >= 0)
            snprintf(hdu, sizeof hdu, ", HDU %d", source->hdu);
        if (key == AOM_KEY_MATRIX)
            snprintf(how, sizeof how, ", read %s: %zu outputs by %zu inputs",
                     aom_orientation_names[reading->orientation],
                     aom_shape_count(&reading->outputs), aom_shape_count(&reading->inputs));
        aom_log(AOM_LOG_INFO, "loop \"%s\": %s %s%s, shape %s%s", recipe->settings.name,
                aom_array_key_names[key], recipe->settings.array[key].path, hdu,
                aom_shape_format(&source->array.shape).text, how);
    }
}
