/* Replacing a loop's parameters, off the frame's path. */
#include "array/shape.h"
#include "loop/internal.h"
#include "loop/keys.h"

/* Reading the files again is worth it only for other streams, or because they may be mended. */
#define RETRY_TIME (5 * AOM_SECOND)

static aom_sides sides_now(aom_loop *loop)
{
    pthread_mutex_lock(&loop->tending);
    aom_sides sides = loop->sides;
    pthread_mutex_unlock(&loop->tending);
    return sides;
}

/* Swaps *recipe and *set with the loop's. The streams may have changed during the preparation. */
static int commit(aom_loop *loop, aom_recipe **recipe, aom_parameters **set, aom_error *error)
{
    pthread_mutex_lock(&loop->tending);
    int code = loop->path ? aom_recipe_fits(*recipe, &loop->sides, error) : 0;
    if (code == 0) {
        aom_recipe *old = loop->recipe;
        loop->recipe = *recipe;
        *recipe = old;
        *set = atomic_exchange(&loop->handover.current, *set);
    }
    pthread_mutex_unlock(&loop->tending);
    return code;
}

/* Takes over the recipe. EAGAIN: it is now the loop's, but still unresolved. */
static int adopt(aom_loop *loop, aom_recipe *recipe, const aom_sides *sides, aom_error *error)
{
    aom_parameters *set = NULL;
    int resolved = aom_recipe_resolve(recipe, sides, error);
    int code = resolved == EAGAIN && !loop->handover.current ? 0 : resolved;
    if (resolved == 0) {
        code = aom_parameters_create(recipe, loop->multiplier, loop->handover.current, &set, error);
        if (code != 0)
            aom_error_prepend(error, code, "loop \"%s\": cannot prepare the matrix",
                              loop->settings.name);
    }
    if (code == 0 && set && !loop->handover.current)
        aom_recipe_log(recipe);
    if (code == 0)
        code = commit(loop, &recipe, &set, error);
    aom_handover_outwait(&loop->handover, set);
    aom_parameters_destroy(set);
    aom_recipe_destroy(recipe);
    return code != 0 ? code : resolved;
}

static bool was_tried(const aom_loop *loop, const aom_sides *sides)
{
    int result = loop->tried_result.code;
    return result != 0 && (result == EAGAIN || aom_now() - loop->tried_at < RETRY_TIME) &&
           aom_shape_equal(&loop->tried.inputs.shape, &sides->inputs.shape) &&
           aom_shape_equal(&loop->tried.outputs.shape, &sides->outputs.shape);
}

int aom_loop_resolve(aom_loop *loop, aom_error *error)
{
    aom_sides sides = sides_now(loop);
    if (!was_tried(loop, &sides)) {
        aom_recipe *recipe = aom_recipe_copy(loop->recipe);
        if (!recipe)
            return aom_fail_memory(error);
        loop->tried_result.code = adopt(loop, recipe, &sides, &loop->tried_result);
        loop->tried = sides;
        loop->tried_at = aom_now();
    }
    *error = loop->tried_result;
    return error->code;
}

static int edit(aom_recipe *recipe, const aom_change *change, aom_error *error)
{
    for (int key = 0; key < AOM_ARRAY_KEYS; key++) {
        if (!change->array[key])
            continue;
        aom_source *source = NULL;
        int code = aom_source_copy(key, change->array[key], &source, error);
        if (code != 0)
            return aom_fail_within(error, code, "loop \"%s\": %s", recipe->settings.name,
                                   aom_array_key_names[key]);
        aom_recipe_put(recipe, key, source, change->orientation);
    }
    return 0;
}

static int change_locked(aom_loop *loop, const aom_change *change, aom_error *error)
{
    aom_recipe *recipe = aom_recipe_copy(loop->recipe);
    int code = recipe ? edit(recipe, change, error) : aom_fail_memory(error);
    if (code != 0) {
        aom_recipe_destroy(recipe);
        return code;
    }
    pthread_mutex_lock(&loop->tending);
    aom_sides sides = aom_loop_expects(loop);
    pthread_mutex_unlock(&loop->tending);
    code = adopt(loop, recipe, &sides, error);
    if (code != 0 && code != EAGAIN)
        return code;
    loop->tried_result.code = 0;
    return 0;
}

int aom_loop_change(aom_loop *loop, const aom_change *change, aom_error *error)
{
    pthread_mutex_lock(&loop->changing);
    int code = change_locked(loop, change, error);
    pthread_mutex_unlock(&loop->changing);
    return code;
}

aom_sides aom_loop_expects(const aom_loop *loop)
{
    aom_sides sides = loop->sides;
    if (loop->handover.current && sides.inputs.shape.axes == 0)
        sides.inputs = (aom_side){loop->recipe->reading.inputs, "the loop's inputs"};
    if (loop->handover.current && sides.outputs.shape.axes == 0)
        sides.outputs = (aom_side){loop->recipe->reading.outputs, "the loop's outputs"};
    return sides;
}
