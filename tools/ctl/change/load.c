/* `load` and `set`: several keys, as one request. */
#include <math.h>
#include <string.h>

#include "array/shape.h"
#include "ctl/change/files.h"
#include "ctl/change/sign.h"
#include "ctl/fields.h"
#include "ctl/options.h"
#include "ctl/view/figures.h"
#include "kit/print.h"
#include "loop/roles.h"

typedef struct change {
    const json_t *loop; /* its status beforehand */
    aom_message request;
    json_t *values;                   /* within the request */
    const char *path[AOM_ARRAY_KEYS]; /* NULL unless a file is given */
    aom_reading reading[AOM_ARRAY_KEYS];
} change;

/* NULL for a file. Whether the key takes such a value is the daemon's to say. */
static json_t *parse_value(const char *key, const char *text)
{
    double number;
    if (ctl_parse_number(text, &number))
        return number == floor(number) && fabs(number) < 1e15 ? json_integer((json_int_t)number)
                                                              : json_real(number);
    if (strcmp(text, "none") == 0)
        return json_null();
    if (strcmp(text, "true") == 0 || strcmp(text, "false") == 0)
        return json_boolean(*text == 't');
    bool word = aom_array_key_find(key) < 0 || strncmp(text, "stream:", strlen("stream:")) == 0;
    return word ? aom_json_text(text) : NULL;
}

static int check_pairs(const ctl_session *session, char **pairs, aom_error *error)
{
    bool matrix = false;
    for (char **pair = pairs; *pair; pair += 2) {
        double number;
        if (!pair[1])
            return aom_fail(error, EINVAL, "`%s` has no value", *pair);
        if (ctl_parse_number(pair[1], &number) && !isfinite(number))
            return aom_fail(error, EINVAL, "`%s` must be finite, not %s (`none` removes a bound)",
                            *pair, pair[1]);
        for (char **other = pairs; other < pair; other += 2)
            if (strcmp(*other, *pair) == 0)
                return aom_fail(error, EINVAL, "`%s` is given twice", *pair);
        json_t *value = parse_value(*pair, pair[1]);
        matrix |= !value && aom_array_key_find(*pair) == AOM_KEY_MATRIX;
        json_decref(value);
    }
    if (!matrix && ctl_has(session->options, "orientation"))
        return aom_fail(error, EINVAL,
                        "--orientation is for a `matrix` file; give the key `orientation`, "
                        "`projection_orientation` or `polc.orientation` otherwise");
    return 0;
}

int ctl_check_change(ctl_session *session, char **words, aom_error *error)
{
    return check_pairs(session, words + 1, error);
}

/* Where to look up what a key will be after the change. */
static const json_t *holder_of(const change *it, const char *key)
{
    return json_object_get(it->values, key) ? it->values : json_object_get(it->loop, "settings");
}

static bool changes(const change *it, aom_array_key key)
{
    return it->path[key] || json_object_get(it->values, aom_array_roles[key].key);
}

static aom_side side_of(const change *it, aom_space space)
{
    bool projected =
        it->path[AOM_KEY_PROJECTION] || ctl_has(holder_of(it, "projection"), "projection");
    if (space != AOM_MODES || !projected)
        return ctl_side_of(it->loop, space == AOM_INPUTS ? "input" : "output");
    /* A matrix that comes with its projection sets the number, once it has been read. */
    size_t modes = changes(it, AOM_KEY_MATRIX) && changes(it, AOM_KEY_PROJECTION)
                       ? aom_shape_count(&it->reading[AOM_KEY_MATRIX].outputs)
                       : (size_t)ctl_count_at(json_object_get(it->loop, "matrix"), "rows");
    return (aom_side){{modes > 0, {modes}}, "the loop's modes"};
}

static int add_file(const ctl_session *session, change *it, aom_array_key key, aom_error *error)
{
    const aom_array_role *role = &aom_array_roles[key];
    aom_side over = side_of(it, role->over);
    if (!aom_key_is_matrix(key))
        return ctl_add_vector(&it->request, role->key, it->path[key], &over, &it->reading[key],
                              error);
    const char *way = key == AOM_KEY_MATRIX ? ctl_text_at(session->options, "orientation") : "";
    if (ctl_orientation_named(way) == AOM_ORIENTATION_AUTO)
        way = ctl_text_at(holder_of(it, role->orientation), role->orientation);
    aom_matrix_job job = {over, side_of(it, role->onto), ctl_orientation_named(way)};
    return ctl_add_matrix(&it->request, role->key, it->path[key], &job, &it->reading[key], error);
}

static int compose(const ctl_session *session, change *it, char **pairs, aom_error *error)
{
    it->values = json_object();
    if (json_object_set_new(it->request.body, "values", it->values) != 0)
        return aom_fail_memory(error);
    for (char **pair = pairs; *pair; pair += 2) {
        json_t *value = parse_value(*pair, pair[1]);
        int key = aom_array_key_find(*pair);
        if (!value && key >= 0)
            it->path[key] = pair[1];
        else if (json_object_set_new(it->values, *pair, value) != 0)
            return aom_fail(error, EINVAL, "there is no key `%s`", *pair);
    }
    int code = 0;
    for (int key = 0; code == 0 && key < AOM_ARRAY_KEYS; key++)
        if (it->path[key])
            code = add_file(session, it, key, error);
    return code;
}

/* The daemon knows the arrays only by their keys. */
static int name_files(const change *it, int code, aom_error *error)
{
    for (int key = AOM_ARRAY_KEYS - 1; key >= 0; key--)
        if (it->path[key])
            aom_error_prepend(error, code, "%s", it->path[key]);
    return code;
}

static void report(const change *it, char **pair, const json_t *loop)
{
    int key = aom_array_key_find(*pair);
    if (key < 0 || !it->path[key]) {
        kit_line("%s: set %s to %s", ctl_text_at(loop, "name"), *pair, pair[1]);
        return;
    }
    const aom_reading *file = &it->reading[key];
    kit_print(stdout, "%s: loaded %s %s", ctl_text_at(loop, "name"), *pair, pair[1]);
    if (file->hdu >= 0)
        printf(", HDU %d", file->hdu);
    printf(", shape %s", aom_shape_format(&file->shape).text);
    if (file->orientation != AOM_ORIENTATION_AUTO)
        printf(", read %s", aom_orientation_names[file->orientation]);
    if (key == AOM_KEY_MATRIX) {
        printf("; generation %lld", ctl_count_at(json_object_get(loop, "matrix"), "generation"));
        ctl_print_storage(stdout, loop);
    }
    putchar('\n');
}

int ctl_change(ctl_session *session, char **words, aom_error *error)
{
    json_t *status = NULL, *result = NULL;
    int code = ctl_fetch_status(session, words[0], &status, error);
    change it = {.loop = ctl_loop_at(status, 0),
                 .request = aom_request_create(
                     strcmp(session->command, "set") == 0 ? "set" : "load", words[0])};
    if (code == 0)
        code = compose(session, &it, words + 1, error);
    if (code == 0 && aom_control_call(session->control, &it.request, &result, error) != 0)
        code = name_files(&it, error->code, error);
    if (code == 0 && session->json)
        kit_print_json(result);
    for (char **pair = words + 1; code == 0 && !session->json && *pair; pair += 2)
        report(&it, pair, result);
    if (code == 0)
        ctl_warn_of_sign(it.loop, result);
    aom_message_clear(&it.request);
    json_decref(result);
    json_decref(status);
    return code;
}

/* load-matrix and load-reference. */
int ctl_load_one(ctl_session *session, char **words, aom_error *error)
{
    char *all[] = {words[0], strchr(session->command, '-') + 1, words[1], NULL};
    int code = check_pairs(session, all + 1, error);
    return code != 0 ? code : ctl_change(session, all, error);
}
