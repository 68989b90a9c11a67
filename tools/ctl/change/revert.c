/* `rollback`, `reset` and `reload`: changes whose values the daemon has already. */
#include <string.h>

#include "ctl/change/sign.h"
#include "ctl/ctl.h"
#include "ctl/fields.h"
#include "kit/print.h"

static void report(const ctl_session *session, const json_t *before, const json_t *after)
{
    const char *done = strcmp(session->command, "rollback") == 0 ? "rolled back"
                       : strcmp(session->command, "reset") == 0  ? "reset"
                                                                 : "reloaded";
    kit_print(stdout, "%s: %s", ctl_text_at(after, "name"), done);
    if (json_equal(json_object_get(before, "checksum"), json_object_get(after, "checksum")))
        fputs(", which changed no array or number", stdout);
    size_t i;
    const json_t *key, *overrides = json_object_get(after, "overrides");
    if (json_array_size(overrides) == 0)
        fputs("; all is as configured", stdout);
    json_array_foreach(overrides, i, key)
        kit_print(stdout, "%s %s", i == 0 ? "; not as configured:" : ",",
                  json_is_string(key) ? json_string_value(key) : "");
    putchar('\n');
}

int ctl_revert(ctl_session *session, char **words, aom_error *error)
{
    const char *loop = words[0];
    json_t *status = NULL, *result = NULL, *before;
    int code = ctl_fetch_status(session, loop, &status, error);
    if (code != 0)
        return code;
    aom_message request = ctl_request(session, loop);
    if (loop && words[1]) {
        json_t *keys = json_array();
        for (char **key = words + 1; *key; key++)
            json_array_append_new(keys, aom_json_text(*key));
        json_object_set_new(request.body, "keys", keys);
    }
    code = aom_control_call(session->control, &request, &result, error);
    if (code == 0 && session->json)
        kit_print_json(result);
    for (size_t i = 0; code == 0 && (before = ctl_loop_at(status, i)); i++) {
        const json_t *after = loop ? result : ctl_loop_at(result, i);
        if (!session->json)
            report(session, before, after);
        ctl_warn_of_sign(before, after);
    }
    json_decref(result);
    json_decref(status);
    return code;
}
