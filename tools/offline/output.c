#include "offline/output.h"

#include <libgen.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include <aomatmul/version.h>

#include "base/path.h"
#include "kit/stop.h"
#include "offline/ranks.h"

/* For one header, and the padding after its data. */
#define HEADER_ROOM (8 * 2880.0)

static bool is_same_file(const char *one, const char *other)
{
    struct stat a, b;
    return stat(one, &a) == 0 && stat(other, &b) == 0 && a.st_dev == b.st_dev &&
           a.st_ino == b.st_ino;
}

/* `other` may name an HDU, and neither need exist yet. */
static bool is_same_place(const char *path, const char *other)
{
    aom_path_text a = aom_path_format("%s", path), b = aom_path_format("%s", other);
    char *bracket = strrchr(b.text, '[');
    if (is_same_file(a.text, b.text))
        return true;
    if (bracket && b.text[strlen(b.text) - 1] == ']')
        *bracket = '\0';
    if (is_same_file(a.text, b.text))
        return true;
    aom_path_text folder_a = a, folder_b = b;
    return strcmp(basename(a.text), basename(b.text)) == 0 &&
           is_same_file(dirname(folder_a.text), dirname(folder_b.text));
}

int offline_output_spare(const char *path, const char *input, aom_error *error)
{
    if (!is_same_place(path, input))
        return 0;
    return aom_fail(error, EINVAL, "%s is an input, and would be lost; choose another name", path);
}

int offline_output_check(const offline_run *run, const char *path, aom_error *error)
{
    const kit_arguments *given = &run->arguments;
    for (size_t i = 0; i < given->word_count; i++)
        if (offline_output_spare(path, given->words[i], error) != 0)
            return EINVAL;
    /* A rebuild may replace the matrix that it starts from. */
    for (size_t i = 0; i < given->option_count; i++)
        if (given->options[i].text != path && strcmp(given->options[i].name, "start") != 0 &&
            is_same_place(path, given->options[i].text))
            return aom_fail(error, EINVAL, "%s is also the file of --%s; choose another name", path,
                            given->options[i].name);
    return 0;
}

static double room_for(const offline_run *run, double bytes, int hdus)
{
    for (char *const *word = run->argv; *word; word++)
        bytes += 2.0 * (double)strlen(*word) + FLEN_CARD;
    return fmin(bytes + hdus * HEADER_ROOM, 0x1p62);
}

int offline_output_open(const offline_run *run, aom_draft *draft, const char *path, double bytes,
                        int hdus, aom_error *error)
{
    *draft = (aom_draft){.file = -1};
    if (!path || !offline_leads(run))
        return 0;
    int code = offline_output_check(run, path, error);
    return code != 0 ? code
                     : aom_draft_open(draft, path, (int64_t)room_for(run, bytes, hdus), error);
}

void offline_output_origin(const offline_run *run, aom_draft *draft)
{
    aom_draft_text(draft, "CREATOR", aom_path_format("%s " AOM_VERSION, run->program).text, "");
    fits_write_date(draft->fits, &draft->status);
    const char *device = kit_option_text(&run->arguments, "device");
    aom_draft_text(draft, "DEVICE", device ? device : "cpu", "");
}

/* An option shares a line with its value. */
static aom_path_text next_line(char *const **word)
{
    char *const *at = *word;
    bool pair = at[0][0] == '-' && at[1] && at[1][0] != '-';
    *word += 1 + pair;
    return aom_path_format("  %s %s", at[0], pair ? at[1] : "");
}

void offline_output_command(const offline_run *run, aom_draft *draft)
{
    aom_draft_history(draft, run->program);
    for (char *const *word = run->argv + 1; *word;)
        aom_draft_history(draft, next_line(&word).text);
}

const char **offline_output_history(const offline_run *run)
{
    size_t lines = 1, bytes = 0;
    for (char *const *word = run->argv + 1; *word; lines++)
        bytes += strlen(next_line(&word).text) + 1;
    const char **history = calloc(1, (lines + 1) * sizeof *history + bytes);
    if (!history)
        return NULL;
    const char **line = history;
    char *text = (char *)(history + lines + 1);
    *line++ = run->program;
    for (char *const *word = run->argv + 1; *word;) {
        *line++ = text;
        text = stpcpy(text, next_line(&word).text) + 1;
    }
    return history;
}

int offline_output_image(const offline_run *run, aom_draft *draft, const char *name,
                         const aom_array *image, void (*cards)(aom_draft *, const void *context),
                         const void *context, aom_error *error)
{
    if (!draft->path)
        return 0;
    kit_stop_be_patient();
    bool primary = !draft->fits;
    int code = primary ? aom_draft_begin(draft, error) : 0;
    LONGLONG end = 0;
    if (code == 0 && !primary)
        fits_get_hduaddrll(draft->fits, NULL, NULL, &end, &draft->status);
    double bytes = (double)(aom_shape_count(&image->shape) * aom_type_size(image->type));
    if (code == 0)
        code = aom_draft_reserve(draft, end + (int64_t)room_for(run, bytes, 1), error);
    if (code != 0)
        return code;
    aom_draft_image(draft, image);
    if (name)
        aom_draft_text(draft, "EXTNAME", name, "");
    if (primary)
        offline_output_origin(run, draft);
    if (cards)
        cards(draft, context);
    if (primary)
        offline_output_command(run, draft);
    aom_draft_pixels(draft, image);
    return aom_draft_check(draft, error);
}

int offline_output_keep(const offline_run *run, aom_draft *drafts, size_t count, aom_error *error)
{
    int code = 0;
    for (size_t i = 0; code == 0 && i < count; i++)
        if (drafts[i].fits && fits_flush_file(drafts[i].fits, &drafts[i].status) != 0)
            code = aom_draft_check(&drafts[i], error);
    if (code == 0 && offline_must_stop(run))
        return aom_fail(error, ECANCELED, "stopped while writing");
    for (size_t i = 0; code == 0 && i < count; i++)
        if (drafts[i].fits)
            code = aom_draft_keep(&drafts[i], error);
    return code;
}
