/* Settling on one way to read a recipe's arrays, and reading them. */
#include "array/convert.h"
#include "array/shape.h"
#include "loop/recipe/choices.h"
#include "stream/inspect.h"

/* Reads those that can be had. `absence` keeps the first that could not. */
static void read_followed(aom_recipe *recipe, const char *directory, aom_error *absence)
{
    *absence = (aom_error){0};
    for (int key = AOM_ARRAY_KEYS - 1; key >= 0; key--) {
        const aom_array_setting *setting = &recipe->settings.array[key];
        if (setting->form == AOM_FORM_STREAM && !recipe->ingredient[key] &&
            aom_ingredient_follow(key, directory, setting->path, &recipe->ingredient[key], absence))
            aom_recipe_blame(recipe, key, absence);
    }
}

static bool lacks_a_matrix(const aom_recipe *recipe)
{
    for (int key = 0; key < AOM_MATRIX_KEYS; key++)
        if (recipe->settings.array[key].form == AOM_FORM_STREAM && !recipe->ingredient[key])
            return true;
    return false;
}

/* All that can be done while no shape is known. */
static int check_files_alone(const aom_recipe *recipe, aom_error *error)
{
    for (int key = 0; key < AOM_ARRAY_KEYS; key++) {
        const aom_array_setting *setting = &recipe->settings.array[key];
        if (setting->form != AOM_FORM_FILE || recipe->ingredient[key])
            continue;
        aom_array array;
        int code = aom_array_load(setting->path, &array, NULL, error);
        if (code == 0 && (code = aom_array_check_finite(&array, error)) != 0)
            aom_error_prepend(error, code, "%s", setting->path);
        aom_array_free(&array);
        if (code != 0)
            return aom_recipe_blame(recipe, key, error);
    }
    return 0;
}

static int read_matrix(aom_recipe *recipe, aom_array_key key, aom_error *error)
{
    if (recipe->ingredient[key] || !aom_recipe_has(recipe, key))
        return 0;
    aom_array array;
    const aom_reading *reading = &recipe->reading[key];
    int code = aom_matrix_load(recipe->settings.array[key].path, reading, &array, error);
    if (code == 0)
        code = aom_ingredient_adopt(&array, reading->hdu, &recipe->ingredient[key], error);
    return code != 0 ? aom_recipe_blame(recipe, key, error) : 0;
}

static int take(const aom_choice *choice, const aom_sides *sides, aom_recipe *recipe,
                aom_error *error)
{
    int code = aom_choice_apply(choice, sides, recipe, error);
    if (code == 0)
        code = aom_recipe_check_values(recipe, error);
    for (int key = 0; code == 0 && key < AOM_MATRIX_KEYS; key++)
        code = read_matrix(recipe, key, error);
    return code;
}

static bool streams_could_decide(const aom_recipe *recipe, const aom_choices *choices,
                                 const aom_sides *sides)
{
    bool input_to_come = sides->inputs.shape.axes == 0;
    /* An output that the loop creates takes its shape from the matrix, and so tells nothing. */
    bool output_to_come = sides->outputs.shape.axes == 0 && !recipe->settings.create_output;
    int last = aom_recipe_has(recipe, AOM_KEY_PROJECTION) ? AOM_KEY_PROJECTION : AOM_KEY_MATRIX;
    for (size_t i = 1; i < choices->count; i++) {
        const aom_reading *first = choices->each[0].reading, *other = choices->each[i].reading;
        if ((input_to_come && !aom_shape_fits(&first->inputs, &other->inputs)) ||
            (output_to_come && !aom_shape_fits(&first[last].outputs, &other[last].outputs)))
            return true;
    }
    return false;
}

/* A fault in the likeliest images is reported now, not hours later when the camera comes up. */
static int try_likeliest(const aom_recipe *recipe, const aom_choices *choices,
                         const aom_sides *sides, aom_error *error)
{
    aom_recipe *trial = aom_recipe_copy(recipe);
    int code = trial ? take(choices->each, sides, trial, error) : aom_fail_memory(error);
    aom_recipe_destroy(trial);
    return code;
}

/* Names the first matrix on which the choices differ. */
static int require_one(const aom_recipe *recipe, const aom_choices *choices, aom_error *error)
{
    for (int key = 0; key < AOM_MATRIX_KEYS; key++) {
        aom_readings readings = {1, {choices->each[0].reading[key]}};
        for (size_t i = 1; i < choices->count; i++) {
            const aom_reading *it = &choices->each[i].reading[key];
            const aom_reading *before = &readings.each[readings.count - 1];
            if (it->hdu != before->hdu || it->orientation != before->orientation)
                readings.each[readings.count++] = *it;
        }
        const char *path = recipe->ingredient[key] ? "the array" : recipe->settings.array[key].path;
        if (aom_readings_require_one(path, &readings, error) == 0)
            continue;
        if (key != AOM_KEY_MATRIX)
            aom_error_set(error, error->code, "%s (for this matrix the key is `%s`)",
                          error->message, aom_array_roles[key].orientation);
        return aom_recipe_blame(recipe, key, error);
    }
    return 0;
}

int aom_recipe_resolve(aom_recipe *recipe, const aom_sides *sides, const char *directory,
                       aom_error *error)
{
    if (aom_settings_fault(&recipe->settings, error))
        return aom_fail_within(error, EINVAL, "loop \"%s\"", recipe->settings.name);
    aom_error later;
    read_followed(recipe, directory, &later);
    aom_choices choices;
    bool blind = lacks_a_matrix(recipe);
    int code =
        blind ? check_files_alone(recipe, error) : aom_choices_find(recipe, sides, &choices, error);
    if (code == 0 && !blind && later.code == 0 && streams_could_decide(recipe, &choices, sides))
        aom_error_set(&later, EAGAIN, "the streams will decide how the matrix is read");
    if (code == 0 && !blind && later.code != 0)
        code = try_likeliest(recipe, &choices, sides, error);
    if (code != 0)
        return code;
    if (blind || later.code != 0) {
        *error = later;
        return EAGAIN;
    }
    code = require_one(recipe, &choices, error);
    return code != 0 ? code : take(choices.each, sides, recipe, error);
}

int aom_recipe_fits(const aom_recipe *recipe, const aom_sides *sides, aom_error *error)
{
    aom_choices choices;
    return aom_choices_find(recipe, sides, &choices, error);
}

int aom_recipe_size(const aom_recipe *recipe, const char *directory, size_t *elements,
                    aom_error *error)
{
    const aom_array_setting *setting = &recipe->settings.array[AOM_KEY_MATRIX];
    if (setting->form == AOM_FORM_STREAM) {
        aom_stream *stream = NULL;
        aom_stream_open_read_only(directory, setting->path, &stream, NULL);
        *elements = stream ? aom_stream_describe(stream)->frame_pixels : 0;
        aom_stream_close(stream);
        return 0;
    }
    aom_readings readings;
    int code = aom_choices_of_matrix(recipe, AOM_KEY_MATRIX, &(aom_side){0}, &(aom_side){0},
                                     &readings, error);
    if (code == 0)
        *elements = aom_shape_count(&readings.each[0].shape);
    return code;
}
