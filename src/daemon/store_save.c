/* Writing a loop's state. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include <zlib.h>

#include "array/json.h"
#include "daemon/store.h"

/* A file is never written twice under one name, so the state before stays whole throughout. */
static int save_arrays(const aom_store *store, const aom_recipe *recipe, uint64_t serial,
                       aom_error *error)
{
    for (int key = 0; key < AOM_ARRAY_KEYS; key++) {
        aom_ingredient *array = aom_stored_array(recipe, key);
        if (!array || (array->stored != 0 &&
                       access(aom_store_array_path(store, key, array->stored).text, F_OK) == 0))
            continue;
        aom_path_text path = aom_store_array_path(store, key, serial);
        array->stored = serial;
        int code = aom_ingredient_fetch(array, error);
        if (code == 0)
            code = aom_array_save(path.text, &array->array, error);
        if (code == 0)
            code = aom_file_settle(path.text, error);
        if (code != 0)
            return code;
    }
    return 0;
}

/* They may be what has filled the disk. */
static void withdraw_arrays(const aom_store *store, const aom_recipe *recipe, uint64_t serial)
{
    for (int key = 0; key < AOM_ARRAY_KEYS; key++) {
        aom_ingredient *array = aom_stored_array(recipe, key);
        if (array && array->stored == serial) {
            unlink(aom_store_array_path(store, key, serial).text);
            array->stored = 0;
        }
    }
}

static json_t *describe(const aom_recipe *recipe, const aom_option *option)
{
    int key = aom_array_key_find(option->key);
    const aom_ingredient *array = aom_stored_array(recipe, key);
    if (!array)
        return json_pack("{s:o}", "value", aom_option_written(option, &recipe->settings));
    const char *orientation =
        aom_key_is_matrix(key) ? aom_orientation_names[recipe->reading[key].orientation] : NULL;
    return json_pack("{s:o, s:o, s:o, s:s*}", "file",
                     json_sprintf("%s-%" PRIu64 ".npy", option->key, array->stored), "crc32",
                     json_sprintf("%08x", array->crc), "shape",
                     aom_shape_to_json(&array->array.shape), "orientation", orientation);
}

/* NULL if there is no memory. */
static json_t *list_overrides(const aom_recipe *recipe, const aom_loop_settings *configured)
{
    json_t *overrides = json_object();
    int failures = 0;
    for (const aom_option *option = aom_loop_options; option->key; option++) {
        if (!(recipe->overridden & aom_option_bit(option)))
            continue;
        json_t *entry = describe(recipe, option);
        failures |=
            json_object_set_new(entry, "configured", aom_option_written(option, configured));
        failures |= json_object_set_new(overrides, option->key, entry);
    }
    if (failures == 0)
        return overrides;
    json_decref(overrides);
    return NULL;
}

static bool agree(const json_t *old, const json_t *new, const char *field)
{
    const json_t *one = json_object_get(old, field), *other = json_object_get(new, field);
    return one == other || json_equal(one, other);
}

/* An override may be absent, and may say no more than the configuration does. */
static bool have_same_effect(const json_t *old, const json_t *new)
{
    const json_t *only = old ? old : new;
    if (only && !(old && new))
        return json_equal(json_object_get(only, "value"), json_object_get(only, "configured"));
    return agree(old, new, "value") && agree(old, new, "crc32") && agree(old, new, "orientation");
}

/* What the next start needs to log this change, should its own line never be written. */
static json_t *announce(const aom_store *store, const json_t *before, const json_t *after)
{
    json_t *keys = json_array();
    for (const aom_option *option = aom_loop_options; option->key; option++) {
        const json_t *old = json_object_get(before, option->key);
        const json_t *new = json_object_get(after, option->key);
        if (!have_same_effect(old, new))
            json_array_append_new(keys, json_string(option->key));
    }
    struct stat log;
    bool begun = stat(aom_store_path(store, "changes.log").text, &log) == 0;
    return json_pack("{s:o, s:I}", "keys", keys, "log_bytes", begun ? (json_int_t)log.st_size : 0);
}

/* Takes over `state`, which may be NULL. */
static int write_state(const aom_store *store, json_t *state, aom_error *error)
{
    char *body = json_dumps(state, JSON_INDENT(2)), *text = NULL;
    json_decref(state);
    if (body) {
        uLong crc = crc32_z(crc32_z(0, (void *)body, strlen(body)), (void *)"\n", 1);
        if (asprintf(&text, "aomatmul-state %d %08lx\n%s\n", AOM_STATE_VERSION, crc, body) < 0)
            text = NULL;
    }
    int code = text ? aom_file_replace(aom_store_path(store, "state").text, text, error)
                    : aom_fail_memory(error);
    free(body);
    free(text);
    return code;
}

/* Once renamed, `state` is what a restart will find, so the change can no longer be refused. */
static void settle(aom_store *store, bool mends_trouble)
{
    aom_error error;
    int code = aom_file_settle(aom_store_path(store, "state").text, &error);
    if (code != 0) {
        aom_error_prepend(&error, code, "a power cut may undo the last change");
        aom_trouble_raise(store->trouble, &error);
    } else if (mends_trouble) {
        aom_trouble_clear(store->trouble);
    }
}

/* `before` holds the overrides that are on the disk, or is NULL. */
static int save(aom_store *store, const aom_recipe *recipe, const aom_loop_settings *configured,
                const json_t *before, aom_error *error)
{
    uint64_t serial = store->serial + 1;
    int code = save_arrays(store, recipe, serial, error);
    json_t *after = code == 0 ? list_overrides(recipe, configured) : NULL;
    bool written = code == 0 && !json_equal(before, after);
    if (written)
        code =
            write_state(store,
                        json_pack("{s:i, s:o, s:I, s:O, s:o}", "version", AOM_STATE_VERSION, "loop",
                                  aom_json_text(configured->name), "serial", (json_int_t)serial,
                                  "overrides", after, "last", announce(store, before, after)),
                        error);
    json_decref(after);
    if (code != 0) {
        withdraw_arrays(store, recipe, serial);
    } else if (written) {
        store->serial = serial;
        /* A first, empty state may be no more than the undoing of a change that was refused. */
        settle(store, before || recipe->overridden != 0);
    }
    return code;
}

/* The disk had no room for the folder at the start. */
static int claim_late(aom_store *store, aom_error *error)
{
    int code = aom_store_claim(store, error);
    if (code == 0 && aom_store_is_used(store))
        code = aom_fail(error, EBUSY, "%s has gained state since the start; restart to use it",
                        store->folder.text);
    if (code != 0)
        aom_store_release(store);
    return code;
}

int aom_store_save(aom_store *store, const aom_recipe *recipe, const aom_loop_settings *configured,
                   aom_error *error)
{
    if (!store->folder.text[0])
        return 0;
    json_t *state = NULL;
    int code = store->lock < 0 ? claim_late(store, error) : 0;
    if (code == 0) {
        aom_store_read(store, configured->name, &state, error);
        code = save(store, recipe, configured, json_object_get(state, "overrides"), error);
    }
    json_decref(state);
    if (code != 0) {
        aom_error cause = *error;
        aom_error_prepend(&cause, code, "the last change could not be stored");
        aom_trouble_raise(store->trouble, &cause);
    }
    return code;
}
