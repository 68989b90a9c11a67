/* load, set, rollback and reset. */
#include "control/parcel.h"
#include "daemon/call.h"

typedef int editor(const aom_call *call, aom_amendment *amendment, aom_error *error);

static int amend(aom_call *call, editor *edit, aom_error *error)
{
    aom_amendment amendment;
    int code = aom_amendment_begin(&amendment, call->member, error);
    if (code == 0)
        code = edit(call, &amendment, error);
    if (code == 0)
        code = aom_amendment_apply(&amendment, &call->author, error);
    aom_amendment_end(&amendment);
    return code;
}

static int find_array_key(const aom_call *call, const char *name, unsigned given, int *key,
                          aom_error *error)
{
    const aom_option *option = NULL;
    *key = aom_array_key_find(name);
    if (*key < 0 && aom_option_find(aom_loop_options, name, &option, error) != 0)
        return EINVAL;
    if (*key < 0)
        return aom_fail(error, EINVAL, "the key `%s` takes no array", name);
    if (given >> *key & 1 || json_object_get(json_object_get(call->body, "values"), name))
        return aom_fail(error, EINVAL, "the %s is given twice", name);
    return 0;
}

static int put_array(const aom_call *call, size_t index, unsigned *given, aom_recipe *recipe,
                     aom_error *error)
{
    const char *name = NULL;
    aom_array array;
    aom_orientation orientation;
    aom_ingredient *ingredient = NULL;
    int key = 0, code = aom_call_open_array(call, index, &name, &array, &orientation, error);
    if (code == 0)
        code = find_array_key(call, name, *given, &key, error);
    if (code == 0 && (code = aom_ingredient_copy(key, &array, &ingredient, error)) != 0)
        aom_error_prepend(error, code, "%s", name);
    aom_parcel_close(&array);
    if (code != 0)
        return code;
    *given |= 1U << key;
    aom_recipe_put(recipe, key, ingredient, orientation);
    return 0;
}

/* The key is for matrices yet to be read, so it must not seem to turn one that was loaded. */
static int check_orientations(const json_t *values, unsigned given, const aom_recipe *recipe,
                              aom_error *error)
{
    for (int key = 0; key < AOM_MATRIX_KEYS; key++) {
        const aom_array_role *role = &aom_array_roles[key];
        int asked = recipe->settings.orientation[key];
        if (json_object_get(values, role->orientation) && !(given >> key & 1) &&
            recipe->settings.array[key].form == AOM_FORM_LOADED && asked != AOM_ORIENTATION_AUTO &&
            asked != (int)recipe->reading[key].orientation)
            return aom_fail(error, EINVAL,
                            "the %s keeps the orientation that it was loaded with; load it again, "
                            "together with `%s`",
                            role->key, role->orientation);
    }
    return 0;
}

/* Defaults first, so that a group's null never undoes a value for one of its members. */
static int put_values(json_t *values, aom_recipe *recipe, aom_error *error)
{
    const char *key;
    json_t *value;
    int code = 0;
    json_object_foreach(values, key, value)
        if (code == 0 && json_is_null(value))
            code = aom_recipe_set(recipe, key, value, error);
    json_object_foreach(values, key, value)
        if (code == 0 && !json_is_null(value))
            code = aom_recipe_set(recipe, key, value, error);
    return code;
}

/* Values first, since an array's orientation may be among them. */
static int put_all(const aom_call *call, aom_amendment *amendment, aom_error *error)
{
    aom_recipe *recipe = amendment->change.recipe;
    json_t *values = json_object_get(call->body, "values");
    size_t arrays = 0;
    int code = aom_call_count_arrays(call, &arrays, error);
    if (code == 0 && (values ? !json_is_object(values) : arrays == 0))
        code = aom_fail(error, EINVAL,
                        "a change needs `values`, an object, or `arrays`, with a "
                        "descriptor for each");
    if (code == 0)
        code = put_values(values, recipe, error);
    unsigned given = 0;
    for (size_t i = 0; code == 0 && i < arrays; i++)
        code = put_array(call, i, &given, recipe, error);
    if (code == 0)
        code = check_orientations(values, given, recipe, error);
    return code != 0 ? aom_fail_within(error, code, "loop \"%s\"", call->member->name) : 0;
}

int aom_command_change(aom_call *call, aom_error *error)
{
    return amend(call, put_all, error);
}

static int roll_back(const aom_call *call, aom_amendment *amendment, aom_error *error)
{
    (void)call;
    return aom_change_roll_back(&amendment->change, amendment->configured, error);
}

int aom_command_rollback(aom_call *call, aom_error *error)
{
    return amend(call, roll_back, error);
}

/* The options that a key or a group's name stands for. */
static int select_options(const json_t *name, uint64_t *selected, aom_error *error)
{
    const char *key = json_is_string(name) ? json_string_value(name) : "";
    uint64_t members = 0;
    const aom_option *option = aom_loop_options;
    for (; option->key; option++)
        members |= aom_option_in_group(option, key) ? aom_option_bit(option) : 0;
    int code = members ? 0 : aom_option_find(aom_loop_options, key, &option, error);
    if (code == 0)
        *selected |= members ? members : aom_option_bit(option);
    return code;
}

static int revert(const aom_call *call, aom_amendment *amendment, aom_error *error)
{
    const json_t *keys = json_object_get(call->body, "keys");
    if (keys && !json_is_array(keys))
        return aom_fail(error, EINVAL, "`keys` must be a list");
    uint64_t selected = json_array_size(keys) > 0 ? 0 : UINT64_MAX;
    for (size_t i = 0; i < json_array_size(keys); i++) {
        int code = select_options(json_array_get(keys, i), &selected, error);
        if (code != 0)
            return code;
    }
    aom_recipe *recipe = amendment->change.recipe;
    for (const aom_option *option = aom_loop_options; option->key; option++)
        if (selected & recipe->overridden & aom_option_bit(option))
            aom_recipe_revert(recipe, option, amendment->configured);
    return 0;
}

int aom_command_reset(aom_call *call, aom_error *error)
{
    return amend(call, revert, error);
}
