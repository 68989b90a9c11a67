/* A few lines from a client to a fresh daemon. Bytes after a NUL fill their arrays. */
#include <stdlib.h>
#include <string.h>

#include "control/parse.h"
#include "fuzz/json_mutator.h"
#include "fuzz/site.h"

enum {
    MOST_BYTES = 4096,
    MOST_LINES = 8
};

static const char *const words[] = {SITE_WORDS,
                                    "status",
                                    "reload",
                                    "load",
                                    "set",
                                    "rollback",
                                    "reset",
                                    "open-loop",
                                    "close-loop",
                                    "zero",
                                    "take-reference",
                                    "measure-response",
                                    "measure-delay",
                                    "record",
                                    "command",
                                    "loop",
                                    "arrays",
                                    "values",
                                    "keys",
                                    "frames",
                                    "timeout",
                                    "amplitude",
                                    "method",
                                    "settle",
                                    "repeats",
                                    "hadamard",
                                    "modes",
                                    "key",
                                    "type",
                                    "shape",
                                    "float16",
                                    "float64",
                                    "int8",
                                    "uint64",
                                    NULL};

/* Counts values as the limit does, and returns the depth. */
static int measure(json_t *value, size_t *values)
{
    int depth = 0;
    void *member = json_object_iter(value);
    for (size_t i = 0; member || i < json_array_size(value); i++, ++*values) {
        int inner =
            measure(member ? json_object_iter_value(member) : json_array_get(value, i), values);
        depth = inner > depth ? inner : depth;
        member = json_object_iter_next(value, member);
    }
    bool container = json_is_array(value) || json_is_object(value);
    *values += container && json_array_size(value) + json_object_size(value) == 0;
    return depth + container;
}

/* Exactly the objects within the limits are accepted. */
static json_t *parse(const char *line, size_t length)
{
    aom_error error = {0};
    json_t *body, *expected = json_loadb(line, length, JSON_REJECT_DUPLICATES, NULL);
    size_t values = 0;
    bool sound = json_is_object(expected) && measure(expected, &values) <= AOM_MAX_REQUEST_DEPTH &&
                 values <= AOM_MAX_REQUEST_VALUES;
    int code = aom_parse_request(line, length, &body, &error);
    require(sound ? code == 0 && json_equal(body, expected) : !body);
    if (!sound)
        require_refusal(code, &error, "");
    json_decref(expected);
    return body;
}

static bool is_command(const json_t *body, const char *name)
{
    const char *command = json_string_value(json_object_get(body, "command"));
    return command && strcmp(command, name) == 0;
}

static void check_values(json_t *values, const json_t *settings)
{
    const char *key;
    const json_t *asked;
    /* A group's null may undo a member that came before it. */
    json_object_foreach(values, key, asked)
        if (!json_object_get(settings, key))
            return;
    json_object_foreach(values, key, asked) {
        const json_t *found = json_object_get(settings, key);
        if (json_is_number(asked))
            require(json_is_number(found) && json_number_value(found) == json_number_value(asked));
        else if (!json_is_null(asked))
            require_same_json(asked, found);
    }
}

static bool answer(aom_daemon *daemon, json_t *body, fuzz_bytes filling, json_t **parameters)
{
    const json_t *ramp = json_object_get(json_object_get(*parameters, "settings"), "ramp_time");
    /* It would really take that long. */
    if (is_command(body, "zero") && json_number_value(ramp) > 0)
        return true;
    json_t *result = site_ask(daemon, body, filling), *after = site_parameters(daemon);
    bool changes = is_command(body, "set") || is_command(body, "load") ||
                   is_command(body, "reset") || is_command(body, "rollback");
    if (!result || !changes)
        require_same_json(*parameters, after);
    else
        check_values(json_object_get(body, "values"), json_object_get(after, "settings"));
    json_decref(*parameters);
    *parameters = after;
    /* Without frames, a measurement that is sound gets this far and no further. */
    bool accepted = result || json_object_get(body, "timeout");
    json_decref(result);
    return accepted;
}

static void check_restart(const json_t *parameters)
{
    aom_daemon *daemon = site_start();
    require(daemon && daemon->member->trouble.latest.code == 0);
    json_t *restored = site_parameters(daemon);
    require_same_json(parameters, restored);
    json_decref(restored);
    site_stop(daemon);
}

static bool attempt(const char *data, size_t size)
{
    const char *end = data + strnlen(data, size);
    fuzz_bytes filling = {(char *)end + 1, end < data + size ? size - (size_t)(end + 1 - data) : 0};
    json_decref(parse(data, size));
    fuzz_remove(fuzz_path("state").text);
    fuzz_remove(fuzz_path("socket.ho.open").text);
    aom_daemon *daemon = site_start();
    require(daemon);
    json_t *parameters = site_parameters(daemon);
    bool accepted = true;
    for (int lines = 0; data < end && lines < MOST_LINES; lines++) {
        const char *stop = memchr(data, '\n', (size_t)(end - data));
        json_t *body = parse(data, (size_t)((stop ? stop : end) - data));
        accepted &= body && answer(daemon, body, filling, &parameters);
        json_decref(body);
        data = stop ? stop + 1 : end;
    }
    bool stored = aom_store_is_used(&daemon->member->store);
    site_stop(daemon);
    if (stored)
        check_restart(parameters);
    json_decref(parameters);
    return accepted;
}

#define TO_LOOP(command, fields) "{\"command\":\"" command "\",\"loop\":\"ho\"" fields "}\n"
#define SET(values) TO_LOOP("set", ",\"values\":{" values "}")
#define LABEL(key, type, shape) "{\"key\":\"" key "\",\"type\":\"" type "\",\"shape\":[" shape "]}"
#define LOAD(labels, values) TO_LOOP("load", ",\"arrays\":[" labels "],\"values\":{" values "}")

/* clang-format off */
static const char *const seeds[] = {
    "{\"command\":\"status\"}\n{\"command\":\"reload\"}\n",
    SET("\"alpha\":2,\"normalize\":true,\"on_trip\":\"ramp\",\"mask\":\"stream:in\"")
        TO_LOOP("rollback", ""),
    SET("\"filter.gain\":0.5,\"filter.limit\":1,\"clip.min\":-1,\"clip.max\":1")
        SET("\"filter\":null") TO_LOOP("reset", ",\"keys\":[\"clip\",\"alpha\"]"),
    LOAD(LABEL("matrix", "float32", "6,4") "," LABEL("dark", "uint16", "2,3"), "\"mode_norm\":true")
        TO_LOOP("reset", "") TO_LOOP("rollback", ""),
    LOAD(LABEL("matrix", "int8", "3,6") "," LABEL("projection", "float64", "4,3"), ""),
    LOAD(LABEL("polc.response", "float16", "6,4"), "\"filter.gain\":0.1,\"polc.delay\":1.5"),
    LOAD("{\"key\":\"projection\",\"type\":\"uint8\",\"shape\":[4,4],"
         "\"orientation\":\"inputs-first\"}", "\"clip.step\":1,\"trip.clipped\":2"),
    TO_LOOP("open-loop", "") TO_LOOP("close-loop", ",\"frames\":3") TO_LOOP("zero", ""),
    TO_LOOP("take-reference", ",\"frames\":2,\"timeout\":1")
        TO_LOOP("record", ",\"frames\":2,\"timeout\":1"),
    TO_LOOP("measure-delay", ",\"amplitude\":0.1,\"frames\":4,\"repeats\":2,\"timeout\":1")
        TO_LOOP("measure-response", ",\"amplitude\":1,\"method\":\"hadamard\",\"timeout\":1,"
                                    "\"arrays\":[" LABEL("modes", "float32", "2,4") "]"),
    NULL};
/* clang-format on */

/* Mostly, one line stays JSON, or another seed's lines come before it. */
static size_t mutate(char *data, size_t size, size_t room, unsigned *seed)
{
    size_t way = fuzz_below(seed, 8), text = strnlen(data, size);
    if (way == 0 || text == 0 || size > MOST_BYTES)
        return fuzz_mutate(data, size, room);
    char *start = memrchr(data, '\n', fuzz_below(seed, text)), rest[MOST_BYTES];
    start = start ? start + 1 : data;
    const char *stop = way == 1 ? start : memchr(start, '\n', (size_t)(data + text - start));
    stop = stop ? stop : data + text;
    size_t before = (size_t)(start - data), after = (size_t)(data + size - stop), length = 0;
    memcpy(rest, stop, after);
    const char *lines = seeds[fuzz_below(seed, COUNT(seeds) - 1)];
    if (way != 1)
        length = mutate_json(start, (size_t)(stop - start), room - before - after, words, seed);
    else if (size + strlen(lines) < room)
        length = (size_t)(stpcpy(start, lines) - start);
    memcpy(start + length, rest, after);
    return before + length + after;
}

static void sow(fuzz_bed *bed)
{
    fuzz_sow_texts(bed, seeds);
    fuzz_sow_words(bed, words);
    fuzz_sow_words(bed, (const char *[]){"[[[[[[[[", "]]]]]]]]", "\\\"", "\\\\", "\\u0000",
                                         "\\u001b", "\\ud800", "\\u202e", NULL});
}

const fuzz_target target = {.most_bytes = MOST_BYTES,
                            .brief_runs = 1000,
                            .furnish = site_furnish,
                            .sow = sow,
                            .mutate = mutate,
                            .attempt = attempt};
