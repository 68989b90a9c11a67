/* Comparing recipes, and saying what is in them. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <zlib.h>

#include "array/shape.h"
#include "base/log.h"
#include "loop/recipe/recipe.h"

bool aom_recipe_same(const aom_recipe *a, const aom_recipe *b, const aom_option *option)
{
    int key = aom_array_key_find(option->key);
    if (key >= 0 && (a->ingredient[key] != b->ingredient[key] ||
                     (aom_key_is_matrix(key) && a->ingredient[key] &&
                      a->reading[key].orientation != b->reading[key].orientation)))
        return false;
    return aom_option_equal(option, &a->settings, &b->settings);
}

static json_t *content_of(const aom_recipe *recipe, const aom_option *option)
{
    int key = aom_array_key_find(option->key);
    const aom_ingredient *ingredient = key >= 0 ? recipe->ingredient[key] : NULL;
    if (!ingredient)
        return aom_option_written(option, &recipe->settings);
    bool matrix = aom_key_is_matrix(key);
    return json_sprintf(
        "%s%s%s, crc32 %08x", aom_shape_format(&ingredient->array.shape).text, matrix ? " " : "",
        matrix ? aom_orientation_names[recipe->reading[key].orientation] : "", ingredient->crc);
}

json_t *aom_recipe_describe(const aom_recipe *recipe, const aom_option *option)
{
    int key = aom_array_key_find(option->key);
    bool followed = key >= 0 && recipe->settings.array[key].form == AOM_FORM_STREAM;
    return followed ? aom_option_get(option, &recipe->settings) : content_of(recipe, option);
}

json_t *aom_recipe_differences(const aom_recipe *before, const aom_recipe *after)
{
    json_t *differences = json_object();
    for (const aom_option *option = aom_loop_options; option->key; option++)
        if (!aom_recipe_same(before, after, option))
            json_object_set_new(differences, option->key, aom_recipe_describe(after, option));
    return differences;
}

/* Logs and recordings hold checksums from before there were these keys, so at their defaults they
 * must leave it as it was. Any new live key belongs here. */
static bool counts_only_if_set(const aom_option *option)
{
    return aom_option_in_group(option, "trip") || strcmp(option->key, "on_trip") == 0 ||
           strcmp(option->key, "on_stop") == 0;
}

json_t *aom_recipe_checksum(const aom_recipe *recipe)
{
    aom_loop_settings defaults = {0};
    aom_options_default(aom_loop_options, &defaults);
    json_t *contents = json_object();
    for (const aom_option *option = aom_loop_options; option->key; option++)
        if (option->live &&
            !(counts_only_if_set(option) && aom_option_equal(option, &recipe->settings, &defaults)))
            json_object_set_new(contents, option->key, content_of(recipe, option));
    char *text = json_dumps(contents, JSON_COMPACT | JSON_SORT_KEYS);
    json_decref(contents);
    json_t *checksum = text ? json_sprintf("%08lx", crc32_z(0, (void *)text, strlen(text))) : NULL;
    free(text);
    return checksum;
}

void aom_recipe_log(const aom_recipe *recipe, const aom_recipe *before)
{
    for (int key = 0; key < AOM_ARRAY_KEYS; key++) {
        const aom_ingredient *ingredient = recipe->ingredient[key];
        if (!ingredient || recipe->settings.array[key].form != AOM_FORM_FILE ||
            (before && before->ingredient[key] == ingredient))
            continue;
        char hdu[32] = "", how[96] = "";
        if (ingredient->hdu >= 0)
            snprintf(hdu, sizeof hdu, ", HDU %d", ingredient->hdu);
        if (aom_key_is_matrix(key))
            snprintf(how, sizeof how, ", read %s: %zu outputs by %zu inputs",
                     aom_orientation_names[recipe->reading[key].orientation],
                     aom_shape_count(&recipe->reading[key].outputs),
                     aom_shape_count(&recipe->reading[key].inputs));
        aom_log(AOM_LOG_INFO, "loop \"%s\": %s %s%s, shape %s%s", recipe->settings.name,
                aom_array_roles[key].key, recipe->settings.array[key].path, hdu,
                aom_shape_format(&ingredient->array.shape).text, how);
    }
}

int aom_recipe_blame(const aom_recipe *recipe, aom_array_key key, aom_error *error)
{
    const char *name = aom_array_roles[key].key;
    const aom_array_setting *setting = &recipe->settings.array[key];
    bool stream = setting->form == AOM_FORM_STREAM;
    int code = stream ? EAGAIN : error->code == EAGAIN ? EIO : error->code;
    /* A reader's own errors name their file or stream already. */
    if (recipe->ingredient[key] && setting->form != AOM_FORM_LOADED)
        aom_error_prepend(error, code, stream ? "stream \"%s\"" : "%s", setting->path);
    aom_error_prepend(error, code, "%s", name);
    if (recipe->overridden & aom_option_bit(aom_array_option(key)))
        return aom_fail_within(error, code, "loop \"%s\"", recipe->settings.name);
    return aom_blame(&recipe->settings, name, error);
}
