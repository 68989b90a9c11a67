#include "loop/change.h"

#include "base/clock.h"
#include "base/log.h"
#include "loop/internal.h"

/* Reading the files again is worth it only for other streams, or because they may be mended. */
#define RETRY_TIME (5 * AOM_SECOND)

aom_sides aom_loop_expects(const aom_loop *loop)
{
    aom_sides sides = loop->sides;
    if (loop->set && sides.inputs.shape.axes == 0)
        sides.inputs = (aom_side){*aom_recipe_shape(loop->recipe, AOM_INPUTS), "the loop's inputs"};
    if (loop->set && sides.outputs.shape.axes == 0)
        sides.outputs =
            (aom_side){*aom_recipe_shape(loop->recipe, AOM_OUTPUTS), "the loop's outputs"};
    return sides;
}

void aom_loop_sweep(aom_loop *loop)
{
    if (loop->lingering && loop->lingering != loop->gated) {
        aom_parameters_destroy(loop->lingering);
        loop->lingering = NULL;
    }
}

static int open_change(aom_loop *loop, aom_change *change, aom_error *error)
{
    *change = (aom_change){.loop = loop, .current = loop->recipe};
    change->recipe = aom_recipe_copy(loop->recipe);
    return change->recipe ? 0 : aom_fail_memory(error);
}

static void close_change(aom_change *change)
{
    aom_parameters_destroy(change->set);
    aom_recipe_destroy(change->recipe);
    *change = (aom_change){0};
}

int aom_change_begin(aom_loop *loop, aom_change *change, aom_error *error)
{
    pthread_mutex_lock(&loop->changing);
    return open_change(loop, change, error);
}

void aom_change_end(aom_change *change)
{
    aom_loop *loop = change->loop;
    if (change->forewarned) {
        pthread_mutex_lock(&loop->tending);
        loop->noted = -1;
        aom_loop_note_course(loop);
        pthread_mutex_unlock(&loop->tending);
    }
    /* A disk that is full must not be tried again at each write to a followed stream. */
    bool stash = loop->previous && !change->passing;
    close_change(change);
    for (int key = 0; stash && key < AOM_MATRIX_KEYS; key++) {
        aom_ingredient *matrix = loop->previous->ingredient[key];
        if (matrix && matrix != loop->recipe->ingredient[key])
            aom_ingredient_stash(matrix, loop->site->stash);
    }
    pthread_mutex_unlock(&loop->changing);
}

static void reconcile(aom_recipe *recipe, const aom_recipe *current, const aom_option *option,
                      const aom_loop_settings *configured)
{
    int key = aom_array_key_find(option->key);
    uint64_t bit = aom_option_bit(option);
    aom_form form = key >= 0 ? recipe->settings.array[key].form : AOM_FORM_NONE;
    bool differs = !aom_option_equal(option, &recipe->settings, configured);
    /* A reload has read another array from the same file. */
    if (form == AOM_FORM_FILE && recipe->ingredient[key] && !(current->overridden & bit))
        differs = differs || recipe->ingredient[key] != current->ingredient[key];
    if (differs)
        recipe->overridden |= bit;
    if (differs && form == AOM_FORM_FILE && recipe->ingredient[key])
        recipe->settings.array[key] = (aom_array_setting){.form = AOM_FORM_LOADED};
    if (form == AOM_FORM_STREAM &&
        aom_option_equal(option, &recipe->settings, &current->settings)) {
        recipe->ingredient[key] = aom_ingredient_hold(current->ingredient[key]);
        if (aom_key_is_matrix(key) &&
            recipe->settings.orientation[key] == current->settings.orientation[key])
            recipe->reading[key] = current->reading[key];
    }
}

/* An override is an array or a value, never a path. */
static int require_arrays(const aom_recipe *recipe, aom_error *error)
{
    for (int key = 0; key < AOM_ARRAY_KEYS; key++)
        if (recipe->settings.array[key].form == AOM_FORM_FILE &&
            recipe->overridden & aom_option_bit(aom_array_option(key)))
            return aom_fail(error, ENOENT,
                            "loop \"%s\" cannot roll back: it never ran with the %s in %s; load "
                            "that file, or name it in the configuration again",
                            recipe->settings.name, aom_array_roles[key].key,
                            recipe->settings.array[key].path);
    return 0;
}

int aom_change_roll_back(aom_change *change, const aom_loop_settings *configured, aom_error *error)
{
    const aom_loop *loop = change->loop;
    if (!loop->previous)
        return aom_fail(error, ENOENT,
                        "loop \"%s\" has no earlier set: nothing has changed since "
                        "the daemon started",
                        loop->settings.name);
    aom_recipe_destroy(change->recipe);
    change->recipe = aom_recipe_copy(loop->previous);
    if (!change->recipe)
        return aom_fail_memory(error);
    for (const aom_option *option = aom_loop_options; option->key; option++)
        if (option->live)
            reconcile(change->recipe, loop->recipe, option, configured);
    return require_arrays(change->recipe, error);
}

/* A file that was read again and is the same costs no preparation, and is no change. */
static void keep_equal_files(aom_recipe *recipe, const aom_recipe *before)
{
    for (int key = 0; key < AOM_ARRAY_KEYS; key++) {
        aom_ingredient *read = recipe->ingredient[key], *old = before->ingredient[key];
        if (recipe->settings.array[key].form == AOM_FORM_FILE && read && old && read != old &&
            aom_ingredient_equal(read, old)) {
            aom_ingredient_drop(read);
            recipe->ingredient[key] = aom_ingredient_hold(old);
        }
    }
}

/* EAGAIN: the recipe is sound as far as can be told, but has no set yet. */
static int prepare(aom_change *change, aom_error *error)
{
    aom_loop *loop = change->loop;
    pthread_mutex_lock(&loop->tending);
    aom_sides sides = aom_loop_expects(loop);
    pthread_mutex_unlock(&loop->tending);
    int code = aom_recipe_resolve(change->recipe, &sides, loop->site->directory, error);
    if (code != 0)
        return code;
    keep_equal_files(change->recipe, loop->recipe);
    const aom_reading *reading = change->recipe->reading;
    if (loop->set)
        change->recipe->generation =
            loop->recipe->generation + (change->recipe->ingredient[AOM_KEY_MATRIX] !=
                                            loop->recipe->ingredient[AOM_KEY_MATRIX] ||
                                        reading->orientation != loop->recipe->reading->orientation);
    return aom_parameters_create(change->recipe, &loop->multipliers,
                                 &(aom_edition){loop->recipe, loop->set}, &change->set, error);
}

int aom_change_prepare(aom_change *change, aom_error *error)
{
    const aom_recipe *before = change->current;
    aom_recipe *recipe = change->recipe;
    const aom_ingredient *matrix = recipe->ingredient[AOM_KEY_MATRIX];
    recipe->generation =
        before->generation + (matrix && matrix != before->ingredient[AOM_KEY_MATRIX]);
    int code = prepare(change, error);
    if (code != EAGAIN)
        return code;
    /* A loop that has never had a set takes what it cannot judge yet, and goes on waiting. */
    return change->loop->set ? error->code = EINVAL : 0;
}

static bool reverses_sign(const aom_recipe *before, const aom_recipe *after)
{
    return aom_recipe_has(before, AOM_KEY_GAIN) != aom_recipe_has(after, AOM_KEY_GAIN);
}

void aom_change_forewarn(aom_change *change)
{
    aom_loop *loop = change->loop;
    if (!loop->note_open || !reverses_sign(change->current, change->recipe))
        return;
    pthread_mutex_lock(&loop->tending);
    aom_loop_note_course(loop);
    change->forewarned = loop->noted == AOM_CLOSED;
    if (change->forewarned)
        loop->note_open(loop->context, aom_cause_text(AOM_CAUSE_FILTER));
    pthread_mutex_unlock(&loop->tending);
}

static bool is_a_change(const aom_recipe *before, const aom_recipe *after)
{
    for (const aom_option *option = aom_loop_options; option->key; option++)
        if (option->live && !aom_recipe_same(before, after, option))
            return true;
    return false;
}

/* Swaps the change's recipe and set with the loop's. */
static int hand_over(aom_change *change, aom_error *error)
{
    aom_loop *loop = change->loop;
    int code = loop->path ? aom_recipe_fits(change->recipe, &loop->sides, error) : 0;
    if (code != 0)
        return code;
    aom_loop_send(loop, &(aom_errand){.kind = AOM_ERRAND_ADOPT, .set = change->set});
    aom_recipe *recipe = loop->recipe;
    aom_parameters *set = loop->set;
    loop->recipe = change->recipe;
    loop->set = change->set;
    change->recipe = recipe;
    change->set = set;
    loop->changes++;
    aom_loop_tend_outlets(loop);
    if (!loop->path && change->forewarned)
        aom_course_open(&loop->course, AOM_CAUSE_FILTER);
    if (loop->path || change->forewarned)
        aom_loop_note_course(loop);
    change->forewarned = false;
    return 0;
}

/* A followed stream may bring a matrix at any rate, so only its first is logged. */
static void log_storage(const aom_change *change)
{
    const aom_loop_settings *settings = &change->recipe->settings;
    const aom_parameters *before = change->loop->set;
    bool followed = settings->array[AOM_KEY_MATRIX].form == AOM_FORM_STREAM;
    if (settings->precision == AOM_PRECISION_F32 ||
        (before && (before->matrix == change->set->matrix || (followed && change->passing))))
        return;
    aom_log(AOM_LOG_INFO, "loop \"%s\": matrix stored as %s, storage error %.1e", settings->name,
            aom_precision_names[settings->precision],
            aom_matrix_storage_error(change->set->matrix->prepared));
}

static void forget_followed(aom_recipe *recipe)
{
    for (int key = 0; key < AOM_ARRAY_KEYS; key++)
        if (recipe->settings.array[key].form == AOM_FORM_STREAM)
            aom_recipe_forget(recipe, key);
}

int aom_change_commit(aom_change *change, aom_error *error)
{
    aom_loop *loop = change->loop;
    bool remembered = !change->passing && is_a_change(loop->recipe, change->recipe);
    if (change->set) {
        aom_recipe_log(change->recipe, loop->set ? loop->recipe : NULL);
        log_storage(change);
    }
    pthread_mutex_lock(&loop->tending);
    int code = hand_over(change, error);
    pthread_mutex_unlock(&loop->tending);
    if (code != 0)
        return code;
    change->current = loop->recipe;
    loop->tried_result.code = 0;

    /* Read once: a frame leaves the gate at any moment, but only ever for the new set. */
    if (change->set && change->set == loop->gated) {
        aom_parameters_destroy(loop->lingering);
        loop->lingering = change->set;
        change->set = NULL;
    }
    if (!remembered)
        return 0;
    aom_recipe_destroy(loop->previous);
    loop->previous = change->recipe;
    change->recipe = NULL;
    forget_followed(loop->previous);
    return 0;
}

static bool was_tried(const aom_loop *loop, const aom_sides *sides)
{
    int result = loop->tried_result.code;
    return result != 0 && (result == EAGAIN || aom_now() - loop->tried_at < RETRY_TIME) &&
           aom_sides_equal(&loop->tried, sides);
}

int aom_loop_resolve(aom_loop *loop, aom_error *error)
{
    pthread_mutex_lock(&loop->tending);
    aom_sides sides = loop->sides;
    pthread_mutex_unlock(&loop->tending);
    if (was_tried(loop, &sides)) {
        *error = loop->tried_result;
        return error->code;
    }
    aom_change change;
    int code = open_change(loop, &change, error);
    change.passing = true;
    /* A change that was taken while waiting may have kept an update that is stale or wrong. */
    if (code == 0) {
        forget_followed(change.recipe);
        code = prepare(&change, error);
    }
    if (code == 0)
        code = aom_change_commit(&change, error);
    close_change(&change);
    if (code != 0) {
        loop->tried_result = *error;
        loop->tried_result.code = code;
        loop->tried = sides;
        loop->tried_at = aom_now();
    }
    return code;
}
