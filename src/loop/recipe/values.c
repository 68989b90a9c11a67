/* Values that no loop can run with. */
#include <math.h>

#include "loop/recipe/recipe.h"

static int check_range(const aom_recipe *recipe, aom_array_key key, aom_error *error)
{
    double least = aom_array_option(key)->least;
    size_t count = aom_recipe_length(recipe, aom_array_roles[key].over);
    for (size_t i = 0; i < count; i++) {
        double value = aom_recipe_value(recipe, key, i, 1);
        if (value < least)
            return aom_fail(error, EINVAL, "element %zu is %g, but none may be below %g", i, value,
                            least);
        if (key == AOM_KEY_STEP && (float)value == 0)
            return aom_fail(error, EINVAL,
                            "element %zu is 0, so the mirror could not even be zeroed; to pin an "
                            "actuator, make its `min` and `max` equal",
                            i);
    }
    return 0;
}

static int check_mask(const aom_recipe *recipe, aom_error *error)
{
    for (size_t i = 0, count = aom_recipe_length(recipe, AOM_INPUTS); i < count; i++)
        if (aom_recipe_value(recipe, AOM_KEY_MASK, i, 1) != 0)
            return 0;
    return aom_fail(error, EINVAL, "it is 0 everywhere, which leaves no pixel");
}

static int check_reference(const aom_recipe *recipe, aom_error *error)
{
    if (!recipe->settings.normalize)
        return 0;
    double sum = 0, size = 0;
    for (size_t i = 0, count = aom_recipe_length(recipe, AOM_INPUTS); i < count; i++) {
        double value = aom_recipe_value(recipe, AOM_KEY_REFERENCE, i, 0) *
                       aom_recipe_value(recipe, AOM_KEY_MASK, i, 1);
        sum += value;
        size += fabs(value);
    }
    /* Slopes whose sum is only rounding would be scaled up without bound. */
    if (sum > 1e-6 * size)
        return 0;
    return aom_fail(error, EINVAL,
                    "its sum within the mask is %g, so `normalize` cannot scale it to unit sum",
                    sum);
}

static int check_bounds(const aom_recipe *recipe, aom_error *error)
{
    for (size_t i = 0, count = aom_recipe_length(recipe, AOM_OUTPUTS); i < count; i++) {
        double least = aom_recipe_value(recipe, AOM_KEY_MIN, i, -INFINITY);
        double most = aom_recipe_value(recipe, AOM_KEY_MAX, i, INFINITY);
        if (least > most)
            return aom_fail(error, EINVAL, "for actuator %zu it is %g, above `clip.max` at %g", i,
                            least, most);
    }
    return 0;
}

static int check(const aom_recipe *recipe, aom_array_key key, aom_error *error)
{
    int code = check_range(recipe, key, error);
    if (code == 0 && key == AOM_KEY_MASK)
        code = check_mask(recipe, error);
    if (code == 0 && key == AOM_KEY_REFERENCE)
        code = check_reference(recipe, error);
    if (code == 0 && key == AOM_KEY_MIN)
        code = check_bounds(recipe, error);
    return code;
}

int aom_recipe_check_values(const aom_recipe *recipe, aom_error *error)
{
    /* Backwards, so that an empty mask is blamed before the reference that it empties. */
    for (int key = AOM_ARRAY_KEYS - 1; key >= AOM_MATRIX_KEYS; key--) {
        bool present =
            recipe->ingredient[key] || recipe->settings.array[key].form == AOM_FORM_NUMBER;
        if (present && check(recipe, key, error) != 0)
            return aom_recipe_blame(recipe, key, error);
    }
    return 0;
}
