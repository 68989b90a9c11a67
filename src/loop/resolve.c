/* Fitting a recipe's arrays to the streams and to each other. */
#include <stdio.h>

#include "array/shape.h"
#include "loop/keys.h"
#include "loop/recipe.h"

static int blame(const aom_recipe *recipe, aom_array_key key, aom_error *error)
{
    const char *name = aom_array_key_names[key];
    const aom_source *source = recipe->source[key];
    /* Never EAGAIN, which to the caller means something else. */
    int code = error->code == EAGAIN ? EIO : error->code;
    if (source && source->sent)
        return aom_fail_within(error, code, "loop \"%s\": %s", recipe->settings.name, name);
    if (source)
        aom_error_prepend(error, code, "%s", recipe->settings.array[key].path);
    aom_error_prepend(error, code, "%s", name);
    return aom_blame(&recipe->settings, name, error);
}

static int list_readings(const aom_recipe *recipe, const aom_sides *sides, aom_readings *readings,
                         aom_error *error)
{
    aom_matrix_job job = {sides->inputs, sides->outputs, recipe->reading.orientation};
    const aom_source *matrix = recipe->source[AOM_KEY_MATRIX];
    int code = matrix ? aom_shape_readings(&matrix->array.shape, &job, readings, error)
                      : aom_matrix_readings(recipe->settings.array[AOM_KEY_MATRIX].path, &job,
                                            readings, error);
    return code != 0 ? blame(recipe, AOM_KEY_MATRIX, error) : 0;
}

static const aom_reading *largest(const aom_readings *readings)
{
    const aom_reading *best = readings->each;
    for (size_t i = 1; i < readings->count; i++)
        if (aom_shape_count(&readings->each[i].shape) > aom_shape_count(&best->shape))
            best = &readings->each[i];
    return best;
}

static int read_vector(aom_recipe *recipe, aom_array_key key, const aom_side *side,
                       aom_error *error)
{
    const char *path = recipe->settings.array[key].path;
    if (recipe->source[key] || !*path)
        return 0;
    aom_array array;
    int hdu = -1, code = aom_vector_load(path, side, &array, &hdu, error);
    if (code != 0)
        return code;
    code = aom_source_adopt(&array, hdu, &recipe->source[key], error);
    return code != 0 ? aom_fail_within(error, code, "%s", path) : 0;
}

static int fit_vector(aom_recipe *recipe, aom_array_key key, const aom_side *stream,
                      const aom_shape *matrix, const char *role, aom_error *error)
{
    aom_side own = {.shape = *matrix};
    snprintf(own.label, sizeof own.label, "the matrix's %s", role);
    int code = read_vector(recipe, key, stream->shape.axes > 0 ? stream : &own, error);
    const aom_source *source = recipe->source[key];
    if (code == 0 && source)
        code = aom_vector_fit(&source->array.shape, stream, error);
    if (code == 0 && source)
        code = aom_vector_fit(&source->array.shape, &own, error);
    return code != 0 ? blame(recipe, key, error) : 0;
}

static int fit_vectors(aom_recipe *recipe, const aom_reading *reading, const aom_sides *sides,
                       aom_error *error)
{
    int code =
        fit_vector(recipe, AOM_KEY_REFERENCE, &sides->inputs, &reading->inputs, "inputs", error);
    if (code == 0)
        code = fit_vector(recipe, AOM_KEY_OFFSET, &sides->outputs, &reading->outputs, "outputs",
                          error);
    return code;
}

/* On a copy, since what is read for a reading that is not taken must not stay. */
static int try_reading(const aom_recipe *recipe, const aom_reading *reading, const aom_sides *sides,
                       aom_error *error)
{
    aom_recipe *trial = aom_recipe_copy(recipe);
    int code = trial ? fit_vectors(trial, reading, sides, error) : aom_fail_memory(error);
    aom_recipe_destroy(trial);
    return code;
}

static int find_readings(const aom_recipe *recipe, const aom_sides *sides, aom_readings *kept,
                         aom_error *error)
{
    aom_readings all;
    int code = list_readings(recipe, sides, &all, error);
    if (code != 0)
        return code;
    kept->count = 0;
    for (size_t i = 0; i < all.count; i++)
        if (try_reading(recipe, &all.each[i], sides, error) == 0)
            kept->each[kept->count++] = all.each[i];
    return kept->count > 0 ? 0 : aom_nonzero(try_reading(recipe, largest(&all), sides, error));
}

static int read_matrix(aom_recipe *recipe, const aom_reading *reading, aom_error *error)
{
    if (recipe->source[AOM_KEY_MATRIX])
        return 0;
    aom_array array;
    int code = aom_matrix_load(recipe->settings.array[AOM_KEY_MATRIX].path, reading, &array, error);
    if (code == 0)
        code = aom_source_adopt(&array, reading->hdu, &recipe->source[AOM_KEY_MATRIX], error);
    return code != 0 ? blame(recipe, AOM_KEY_MATRIX, error) : 0;
}

static bool streams_could_decide(const aom_recipe *recipe, const aom_readings *readings,
                                 const aom_sides *sides)
{
    bool input_to_come = sides->inputs.shape.axes == 0;
    /* An output that the loop creates takes its shape from the matrix, and so tells nothing. */
    bool output_to_come = sides->outputs.shape.axes == 0 && !recipe->settings.create_output;
    for (size_t i = 1; i < readings->count; i++) {
        const aom_reading *first = readings->each, *other = &readings->each[i];
        if ((input_to_come && !aom_shape_fits(&first->inputs, &other->inputs)) ||
            (output_to_come && !aom_shape_fits(&first->outputs, &other->outputs)))
            return true;
    }
    return false;
}

/* A fault in the likeliest image is reported now, not hours later when the camera comes up. */
static int postpone(const aom_recipe *recipe, const aom_readings *readings, aom_error *error)
{
    aom_recipe *trial = aom_recipe_copy(recipe);
    int code = trial ? read_matrix(trial, largest(readings), error) : aom_fail_memory(error);
    aom_recipe_destroy(trial);
    return code != 0 ? code
                     : aom_fail(error, EAGAIN, "the streams will decide how the matrix is read");
}

int aom_recipe_resolve(aom_recipe *recipe, const aom_sides *sides, aom_error *error)
{
    aom_readings readings;
    int code = find_readings(recipe, sides, &readings, error);
    if (code != 0)
        return code;
    if (streams_could_decide(recipe, &readings, sides))
        return postpone(recipe, &readings, error);
    const char *path = recipe->settings.array[AOM_KEY_MATRIX].path;
    if (aom_readings_require_one(*path ? path : "the array", &readings, error) != 0)
        return blame(recipe, AOM_KEY_MATRIX, error);

    code = fit_vectors(recipe, readings.each, sides, error);
    if (code == 0)
        code = read_matrix(recipe, readings.each, error);
    if (code == 0)
        recipe->reading = readings.each[0];
    return code;
}

int aom_recipe_fits(const aom_recipe *recipe, const aom_sides *sides, aom_error *error)
{
    aom_readings readings;
    return find_readings(recipe, sides, &readings, error);
}

int aom_recipe_size(const aom_recipe *recipe, size_t *elements, aom_error *error)
{
    aom_readings readings;
    int code = list_readings(recipe, &(aom_sides){0}, &readings, error);
    if (code == 0)
        *elements = aom_shape_count(&largest(&readings)->shape);
    return code;
}
