/* A loop's `state`, in a folder with the arrays that a daemon stored, and a start from that. */
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include <zlib.h>

#include "fuzz/json_mutator.h"
#include "fuzz/site.h"

static const char *const words[] = {
    SITE_WORDS, "version",      "loop",       "serial",      "overrides", "last",
    "keys",     "log_bytes",    "value",      "configured",  "file",      "crc32",
    "shape",    "matrix-1.npy", "dark-2.npy", "../cm-1.npy", NULL};

/* Each stores what it loads under the next serial number, and is then a seed. */
static const char *const changes[] = {
    "{\"values\":{\"alpha\":2,\"filter.gain\":0.5,\"on_stop\":\"ramp\",\"mask\":\"stream:in\"},"
    "\"arrays\":[{\"key\":\"matrix\",\"type\":\"int8\",\"shape\":[6,4]}]}",
    "{\"arrays\":[{\"key\":\"dark\",\"type\":\"uint8\",\"shape\":[2,3]}]}",
    "{\"values\":{\"polc.delay\":2,\"normalize\":true,\"clip.max\":1,\"trip.clipped\":1},"
    "\"arrays\":[{\"key\":\"polc.response\",\"type\":\"int8\",\"shape\":[6,4]}]}"};
static const char *const arrays[] = {"matrix-1.npy", "dark-2.npy", "polc.response-3.npy"};

static aom_path_text seed_path(size_t change)
{
    return aom_path_format("%s-%zu", fuzz_path("seed").text, change);
}

static void furnish(void)
{
    site_furnish();
    aom_daemon *daemon = site_start();
    require(daemon);
    for (size_t i = 0; i < COUNT(changes); i++) {
        json_t *request = json_loads(changes[i], 0, NULL);
        json_object_set_new(request, "command", json_string("load"));
        json_object_set_new(request, "loop", json_string("ho"));
        /* Its size goes into the state, and depends on this process's PID. */
        fuzz_remove(site_state_file("changes.log").text);
        json_t *result = site_ask(daemon, request, (fuzz_bytes){0});
        require(result && link(site_state_file("state").text, seed_path(i).text) == 0);
        require(link(site_state_file(arrays[i]).text, fuzz_path(arrays[i]).text) == 0);
        json_decref(request);
        json_decref(result);
    }
    site_stop(daemon);
}

static void lay_out(const char *data, size_t size)
{
    fuzz_remove(fuzz_path("state").text);
    fuzz_remove(fuzz_path("socket.ho.open").text);
    require(mkdir(fuzz_path("state").text, 0700) == 0 &&
            mkdir(site_state_file("").text, 0700) == 0);
    for (size_t i = 0; i < COUNT(arrays); i++)
        require(link(fuzz_path(arrays[i]).text, site_state_file(arrays[i]).text) == 0);
    fuzz_write(site_state_file("state").text, data, size);
}

static void check_array(const aom_recipe *recipe, int key, const json_t *entry)
{
    const aom_ingredient *found = aom_stored_array(recipe, key);
    const char *crc = json_string_value(json_object_get(entry, "crc32"));
    require(found && crc);
    size_t bytes = aom_shape_count(&found->array.shape) * aom_type_size(found->array.type);
    require(crc32_z(0, found->array.data, bytes) == strtoul(crc, NULL, 16));
}

/* The file is whole, and the recipe has all of its overrides and no others. */
static void check_restored(const char *data, size_t size, const aom_recipe *recipe)
{
    const char *body = (const char *)memchr(data, '\n', size) + 1;
    size_t rest = size - (size_t)(body - data);
    char *crc;
    require(strtol(data + strlen("aomatmul-state"), &crc, 10) == AOM_STATE_VERSION);
    require(strtoul(crc, NULL, 16) == crc32_z(0, (const Bytef *)body, rest));
    json_t *state = json_loadb(body, rest, 0, NULL);
    const json_t *overrides = json_object_get(state, "overrides");
    require((size_t)__builtin_popcountll(recipe->overridden) == json_object_size(overrides));
    for (const aom_option *option = aom_loop_options; option->key; option++) {
        const json_t *entry = json_object_get(overrides, option->key);
        const json_t *value = json_object_get(entry, "value");
        json_t *found = aom_option_written(option, &recipe->settings);
        require(!entry || (option->live && recipe->overridden & aom_option_bit(option)));
        if (entry && !value)
            check_array(recipe, aom_array_key_find(option->key), entry);
        else if (json_is_number(value))
            require(json_number_value(found) == json_number_value(value));
        else if (value && !json_is_null(value))
            require_same_json(value, found);
        json_decref(found);
    }
    json_decref(state);
}

static int restore(const char *data, size_t size)
{
    aom_error error = {0};
    aom_config config;
    aom_recipe *recipe, *unedited;
    require_ok(aom_config_read(fuzz_path("site.conf").text, &config, &error));
    aom_store store = aom_store_at(config.state_dir, "ho");
    int code = aom_store_restore(&store, config.loop, &recipe, &unedited, &error);
    if (code == 0) {
        check_restored(data, size, unedited ? unedited : recipe);
    } else {
        require_refusal(code, &error, site_state_file("state").text);
        require((code == EBADMSG || code == ENOTSUP) && !recipe && !unedited);
    }
    aom_recipe_destroy(recipe);
    aom_recipe_destroy(unedited);
    aom_config_free(&config);
    return code;
}

/* NULL if it does not start. Damaged state is named, and none of it is used. */
static json_t *start(bool damaged)
{
    aom_daemon *daemon = site_start();
    if (!daemon)
        return NULL;
    json_t *parameters = site_parameters(daemon);
    require((daemon->member->trouble.latest.code != 0) == damaged);
    if (damaged)
        require(json_array_size(json_object_get(parameters, "overrides")) == 0 &&
                aom_marker_is_set(&daemon->member->marker, &(aom_reason){0}));
    site_stop(daemon);
    return parameters;
}

static bool attempt(const char *data, size_t size)
{
    lay_out(data, size);
    int code = restore(data, size);
    json_t *first = start(code == EBADMSG);
    require(code == 0 || (first != NULL) == (code == EBADMSG));
    /* A start may write the state anew, and the next must find the same in that. */
    json_t *second = first && code == 0 ? start(false) : NULL;
    if (first && code == 0)
        require_same_json(first, second);
    json_decref(first);
    json_decref(second);
    return second != NULL;
}

/* Mostly, the body is changed and gets a first line with the right checksum. */
static size_t mutate(char *data, size_t size, size_t room, unsigned *seed)
{
    char line[32];
    const size_t lead = strlen("aomatmul-state 1 00000000\n"), way = fuzz_below(seed, 8);
    if (way == 0 || size <= lead)
        return fuzz_mutate(data, size, room);
    size_t rest = way <= 2 ? fuzz_mutate(data + lead, size - lead, room - lead)
                           : mutate_json(data + lead, size - lead, room - lead, words, seed);
    snprintf(line, sizeof line, "aomatmul-state 1 %08lx\n", crc32_z(0, (Bytef *)data + lead, rest));
    memcpy(data, line, lead);
    return lead + rest;
}

static void sow(fuzz_bed *bed)
{
    for (size_t i = 0; i < COUNT(changes); i++)
        fuzz_sow_file(bed, seed_path(i).text);
    fuzz_sow_words(bed, words);
}

const fuzz_target target = {.most_bytes = 4096,
                            .brief_runs = 1000,
                            .furnish = furnish,
                            .sow = sow,
                            .mutate = mutate,
                            .attempt = attempt};
