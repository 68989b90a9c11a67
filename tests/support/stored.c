#include "support/stored.h"

#include <dirent.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

void stored_enable(scene *self)
{
    snprintf(self->general, sizeof self->general, "state_dir = \"state\";\n");
}

aom_path_text stored_path(const client *loop, const char *name)
{
    return aom_path_format("%s/state/%s/%s", loop->scratch->files, loop->name, name);
}

finding stored_names(const client *loop)
{
    finding names = {""};
    struct dirent **entries = NULL;
    int count = scandir(stored_path(loop, "").text, &entries, NULL, alphasort);
    assert_true(count >= 0);
    for (int i = 0; i < count; i++) {
        size_t used = strlen(names.text);
        if (strcmp(entries[i]->d_name, ".") != 0 && strcmp(entries[i]->d_name, "..") != 0)
            snprintf(names.text + used, sizeof names.text - used, "%s ", entries[i]->d_name);
        free(entries[i]);
    }
    free(entries);
    return names;
}

finding stored_overrides(const client *loop)
{
    char *text = read_file(stored_path(loop, "state").text, NULL);
    json_t *state = json_loads(text + strcspn(text, "\n"), 0, NULL);
    finding overrides = {""};
    size_t length = json_dumpb(json_object_get(state, "overrides"), overrides.text,
                               sizeof overrides.text - 1, JSON_COMPACT);
    assert_in_range(length, 2, sizeof overrides.text - 1);
    json_decref(state);
    free(text);
    return overrides;
}

void stored_kill(scene *self)
{
    rig_process_signal(&self->daemon.process, SIGKILL);
    assert_true(rig_process_wait(&self->daemon.process, PATIENCE));
}

void stored_restart(scene *self)
{
    stored_kill(self);
    scene_start(self);
}
