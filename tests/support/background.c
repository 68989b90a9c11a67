#include "support/background.h"

#include <glob.h>
#include <stdio.h>
#include <string.h>

static aom_path_text log_of(const scene *self)
{
    return rig_scratch_file(&self->scratch, "background.log");
}

void background_start(scene *self, const char *const *argv)
{
    aom_error error;
    assert_int_equal(self->other.pid, 0);
    assert_ok(rig_process_start(&self->other, argv, log_of(self).text, &error));
}

bool background_runs(scene *self, int64_t deadline)
{
    if (aom_now() > deadline)
        fail_because("it is still running, and has said: %s", read_file(log_of(self).text, NULL));
    return !rig_process_wait(&self->other, 0);
}

said background_end(scene *self, int status)
{
    bool ended = rig_process_wait(&self->other, PATIENCE);
    said words = {"", ""};
    char *log = read_file(log_of(self).text, NULL);
    snprintf(words.out, sizeof words.out, "%s", log);
    free(log);
    if (!ended || self->other.status != status)
        fail_because("it did not end with status %d:\n%s", status, words.out);
    return words;
}

static bool shows_progress(const scene *self)
{
    char *log = read_file(log_of(self).text, NULL);
    bool shown = strstr(log, " of ");
    free(log);
    return shown;
}

said background_interrupt(scene *self, int signal)
{
    int64_t deadline = aom_now() + PATIENCE;
    while (background_runs(self, deadline) && !shows_progress(self))
        aom_sleep(10 * AOM_MS);
    rig_process_signal(&self->other, signal);
    return background_end(self, 128 + signal);
}

json_t *background_json(const scene *self)
{
    char *log = read_file(log_of(self).text, NULL);
    const char *start = strchr(log, '{');
    json_t *value = start ? json_loads(start, JSON_DISABLE_EOF_CHECK, NULL) : NULL;
    if (!value)
        fail_because("there is no JSON in: %s", log);
    free(log);
    return value;
}

size_t files_matching(const scene *self, const char *pattern, aom_path_text *first)
{
    glob_t found;
    size_t count = glob(rig_scratch_file(&self->scratch, pattern).text, 0, NULL, &found) == 0
                       ? found.gl_pathc
                       : 0;
    if (count > 0 && first)
        *first = aom_path_format("%s", found.gl_pathv[0]);
    globfree(&found);
    return count;
}
