#include "support/inquiry.h"

#include <stdio.h>
#include <string.h>

finding inquire(scene *self, const client *loop, const char *path)
{
    aom_error error;
    json_t *status = NULL;
    assert_ok(rig_daemon_status(&self->daemon, loop ? loop->name : NULL, &status, &error));
    const json_t *value = status;
    for (const char *rest = path; *rest; rest += *rest == '/') {
        size_t length = strcspn(rest, "/");
        value = json_object_get(value, aom_path_format("%.*s", (int)length, rest).text);
        rest += length;
    }
    finding found = {""};
    if (json_is_string(value))
        snprintf(found.text, sizeof found.text, "%s", json_string_value(value));
    else if (value)
        json_dumpb(value, found.text, sizeof found.text - 1, JSON_COMPACT | JSON_ENCODE_ANY);
    json_decref(status);
    return found;
}

void inquire_until(scene *self, const client *loop, const char *path, const char *part)
{
    for (int64_t deadline = aom_now() + PATIENCE;; aom_sleep(2 * AOM_MS)) {
        finding found = inquire(self, loop, path);
        if (part ? strstr(found.text, part) != NULL : !found.text[0])
            return;
        if (aom_now() > deadline)
            fail_because("%s is still \"%s\", not %s", path, found.text, part ? part : "absent");
    }
}
