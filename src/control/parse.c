#include "control/parse.h"

#include <stdbool.h>

static int parse_object(const char *line, size_t length, json_t **body, aom_error *error)
{
    json_error_t problem;
    json_t *value = json_loadb(line, length, JSON_REJECT_DUPLICATES, &problem);
    *body = json_is_object(value) ? value : NULL;
    if (*body)
        return 0;
    int code = aom_fail(error, EBADMSG, "the line is not a JSON object: %s",
                        value ? "it is a list" : problem.text);
    json_decref(value);
    return code;
}

/* Exact for JSON, but that an empty list or object counts as holding one value. The parser stops at
 * the first byte that is not JSON, so what this makes of the rest does not matter. */
static int check_extent(const char *line, size_t length, aom_error *error)
{
    int depth = 0, values = 0;
    bool quoted = false;
    for (size_t i = 0; i < length; i++) {
        char c = line[i];
        quoted ^= c == '"';
        if (quoted) {
            i += c == '\\';
            continue;
        }
        bool opens = c == '[' || c == '{';
        depth += opens - (c == ']' || c == '}');
        values += opens || c == ',';
        if (depth > AOM_MAX_REQUEST_DEPTH)
            return aom_fail(error, EMSGSIZE, "the request is nested deeper than the limit of %d",
                            AOM_MAX_REQUEST_DEPTH);
        if (values > AOM_MAX_REQUEST_VALUES)
            return aom_fail(error, EMSGSIZE,
                            "the request has more values than the limit of %d; an array goes as "
                            "a memfd",
                            AOM_MAX_REQUEST_VALUES);
    }
    return 0;
}

int aom_parse_request(const char *line, size_t length, json_t **body, aom_error *error)
{
    *body = NULL;
    if (length > AOM_MAX_REQUEST_BYTES)
        return aom_fail(error, EMSGSIZE, "the request is longer than the limit of %zu bytes",
                        AOM_MAX_REQUEST_BYTES);
    int code = check_extent(line, length, error);
    return code != 0 ? code : parse_object(line, length, body, error);
}

int aom_parse_reply(const char *line, size_t length, json_t **body, aom_error *error)
{
    return parse_object(line, length, body, error);
}
