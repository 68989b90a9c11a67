/* Reading a loop's stored state. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <zlib.h>

#include "array/json.h"
#include "base/log.h"
#include "base/names.h"
#include "daemon/store.h"

#define MOST_BYTES ((size_t)1 << 20)
#define MOST_SERIAL ((json_int_t)1 << 53)
#define MAGIC "aomatmul-state "

static int parse(const char *text, size_t length, json_t **state, aom_error *error)
{
    const char *body = memchr(text, '\n', length);
    if (!body || strncmp(text, MAGIC, strlen(MAGIC)) != 0)
        return aom_fail(error, EBADMSG, "it does not begin with \"" MAGIC "\"");
    char *end = NULL;
    long version = strtol(text + strlen(MAGIC), &end, 10);
    unsigned long crc = strtoul(end, &end, 16);
    size_t rest = length - (size_t)(++body - text);
    bool whole = *end == '\n' && crc == crc32_z(0, (const void *)body, rest);
    json_error_t problem;
    *state = json_loadb(body, rest, JSON_REJECT_DUPLICATES, &problem);
    /* The checksum does not cover the first line, where one bit makes a later version. */
    const json_t *repeated = json_object_get(*state, "version");
    if (version < 1 || (repeated && json_integer_value(repeated) != version))
        return aom_fail(error, EBADMSG, "its version is wrong");
    if (version > AOM_STATE_VERSION)
        return aom_fail(
            error, ENOTSUP,
            "it has version %ld, and this aomatmuld reads up to %d; use a newer one, or "
            "--reset-state",
            version, AOM_STATE_VERSION);
    if (!whole)
        return aom_fail(error, EBADMSG, "its checksum is wrong");
    if (*state)
        return 0;
    bool starved = json_error_code(&problem) == json_error_out_of_memory;
    return aom_fail(error, starved ? ENOMEM : EBADMSG, "%s", problem.text);
}

static int check_outline(const json_t *state, const char *loop, aom_error *error)
{
    json_int_t serial = json_integer_value(json_object_get(state, "serial"));
    if (!json_is_object(json_object_get(state, "overrides")) || serial < 1 || serial > MOST_SERIAL)
        return aom_fail(error, EBADMSG, "its `serial` or `overrides` is wrong");
    const json_t *owner = json_object_get(state, "loop");
    json_t *name = aom_json_text(loop);
    bool foreign = owner && name && !json_equal(owner, name);
    json_decref(name);
    return foreign ? aom_fail(error, EBADMSG, "it belongs to another loop") : 0;
}

/* Trouble that lies with the host must not get sound state set aside. */
static int as_damage(int code)
{
    bool host =
        code == ENOMEM || code == EACCES || code == EPERM || code == EMFILE || code == ENFILE;
    return host ? code : EBADMSG;
}

int aom_store_read(const aom_store *store, const char *loop, json_t **state, aom_error *error)
{
    char *text = NULL;
    size_t length = 0;
    aom_path_text path = aom_store_path(store, "state");
    *state = NULL;
    int code = store->folder.text[0] ? aom_file_read(path.text, MOST_BYTES, &text, &length, error)
                                     : ENOENT;
    if (code != 0)
        return code == ENOENT && !aom_store_is_used(store) ? 0 : as_damage(code);
    code = parse(text, length, state, error);
    free(text);
    if (code == 0)
        code = check_outline(*state, loop, error);
    if (code == 0)
        return 0;
    json_decref(*state);
    *state = NULL;
    return aom_fail_within(error, code, "%s", path.text);
}

/* The checksum is of the elements alone. */
static bool is_as_stored(const aom_ingredient *array, const json_t *entry, const char *crc)
{
    const json_t *stored = json_object_get(entry, "shape");
    json_t *found = aom_shape_to_json(&array->array.shape);
    bool reshaped = stored && found && !json_equal(stored, found);
    json_decref(found);
    return !reshaped && array->crc == strtoul(crc, NULL, 16);
}

static int read_array(const aom_store *store, aom_array_key key, const json_t *entry,
                      aom_ingredient **ingredient, aom_error *error)
{
    const char *file = json_string_value(json_object_get(entry, "file"));
    const char *crc = json_string_value(json_object_get(entry, "crc32"));
    const char *dash = file ? strrchr(file, '-') : NULL;
    uint64_t serial = dash ? strtoull(dash + 1, NULL, 10) : 0;
    if (!crc || serial == 0 || serial > store->serial)
        return aom_fail(error, EBADMSG, "its `file` or `crc32` is wrong");
    aom_path_text path = aom_store_array_path(store, key, serial);
    aom_array array = {0};
    int code = aom_array_load(path.text, &array, NULL, error);
    if (code == 0)
        code = aom_ingredient_copy(key, &array, ingredient, error);
    aom_array_free(&array);
    if (code != 0)
        return as_damage(code);
    (*ingredient)->stored = serial;
    if (is_as_stored(*ingredient, entry, crc))
        return 0;
    aom_ingredient_drop(*ingredient);
    return aom_fail(error, EBADMSG, "%s does not match its checksum or shape", path.text);
}

/* `also` may be NULL. */
static int apply(const aom_store *store, const char *name, const json_t *entry, aom_recipe *recipe,
                 aom_recipe *also, aom_error *error)
{
    int key = aom_array_key_find(name), orientation = AOM_ORIENTATION_AUTO;
    const json_t *value = json_object_get(entry, "value");
    if (value && aom_recipe_set(recipe, name, value, error) != 0)
        return EBADMSG;
    if (value)
        return also ? aom_recipe_set(also, name, value, error) : 0;

    const char *word = json_string_value(json_object_get(entry, "orientation"));
    if (key < 0 || (word && aom_name_find(aom_orientation_names, word, &orientation, error) != 0))
        return aom_fail(error, EBADMSG, "it is neither a value nor an array");
    aom_ingredient *array = NULL;
    int code = read_array(store, key, entry, &array, error);
    if (code == 0 && also)
        aom_recipe_put(also, key, aom_ingredient_hold(array), orientation);
    if (code == 0)
        aom_recipe_put(recipe, key, array, orientation);
    return code;
}

static int apply_all(const aom_store *store, json_t *overrides, const aom_loop_settings *configured,
                     aom_recipe *recipe, aom_recipe *unedited, aom_error *error)
{
    const char *name;
    const json_t *entry;
    json_object_foreach(overrides, name, entry) {
        const aom_option *option = NULL;
        if (aom_option_find(aom_loop_options, name, &option, error) != 0)
            return EBADMSG;
        json_t *now = aom_option_written(option, configured);
        bool edited = !json_equal(now, json_object_get(entry, "configured"));
        json_decref(now);
        int code = apply(store, name, entry, unedited, edited ? NULL : recipe, error);
        if (code != 0)
            return aom_fail_within(error, code, "%s", name);
    }
    return 0;
}

static void log_overrides(const aom_recipe *recipe, const aom_recipe *unedited)
{
    for (const aom_option *option = aom_loop_options; option->key; option++) {
        if (recipe->overridden & aom_option_bit(option))
            aom_log(AOM_LOG_INFO,
                    "loop \"%s\": %s is the stored one; `reset` returns to the configuration",
                    recipe->settings.name, option->key);
        else if (unedited->overridden & aom_option_bit(option))
            aom_log(AOM_LOG_WARNING,
                    "loop \"%s\": %s was edited in the configuration, which wins over "
                    "the stored one; `rollback` brings that back",
                    recipe->settings.name, option->key);
    }
}

static int restore(aom_store *store, const aom_loop_settings *configured, aom_recipe *recipe,
                   aom_recipe *unedited, aom_error *error)
{
    json_t *state = NULL;
    int code = aom_store_read(store, configured->name, &state, error);
    if (!state)
        return code;
    store->serial = (uint64_t)json_integer_value(json_object_get(state, "serial"));
    code =
        apply_all(store, json_object_get(state, "overrides"), configured, recipe, unedited, error);
    json_decref(state);
    return code != 0 ? aom_fail_within(error, code, "%s", aom_store_path(store, "state").text) : 0;
}

int aom_store_restore(aom_store *store, const aom_loop_settings *configured, aom_recipe **recipe,
                      aom_recipe **unedited, aom_error *error)
{
    *recipe = aom_recipe_create(configured);
    *unedited = aom_recipe_create(configured);
    int code = *recipe && *unedited ? restore(store, configured, *recipe, *unedited, error)
                                    : aom_fail_memory(error);
    if (code == 0)
        log_overrides(*recipe, *unedited);
    if (code != 0 || (*recipe)->overridden == (*unedited)->overridden) {
        aom_recipe_destroy(*unedited);
        *unedited = NULL;
    }
    if (code != 0) {
        aom_recipe_destroy(*recipe);
        *recipe = NULL;
    }
    return code;
}

json_t *aom_store_unlogged(const aom_store *store, const aom_recipe *recipe)
{
    aom_error error;
    json_t *state = NULL, *keys = NULL, *changed = NULL;
    json_int_t offset = 0;
    aom_store_read(store, recipe->settings.name, &state, &error);
    if (json_unpack(json_object_get(state, "last"), "{s:o, s:I}", "keys", &keys, "log_bytes",
                    &offset) == 0 &&
        !aom_file_has_entry_after(aom_store_path(store, "changes.log").text, offset))
        changed = json_object();
    for (size_t i = 0; changed && i < json_array_size(keys); i++) {
        const char *key = json_string_value(json_array_get(keys, i));
        const aom_option *option = NULL;
        if (key && aom_option_find(aom_loop_options, key, &option, &error) == 0)
            json_object_set_new(changed, key, aom_recipe_describe(recipe, option));
    }
    json_decref(state);
    return changed;
}
