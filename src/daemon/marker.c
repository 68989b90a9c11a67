#include "daemon/marker.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "daemon/files.h"

typedef enum place {
    BESIDE_SOCKET, /* holds without state_dir */
    IN_FOLDER,     /* outlasts a boot */
    BESIDE_FOLDER, /* stands in for that while there is no folder */
    PLACES
} place;

static aom_path_text path_of(const aom_marker *marker, place where)
{
    if (where == BESIDE_SOCKET)
        return aom_path_format("%s.%s.open", marker->socket, marker->loop);
    return aom_path_format(where == IN_FOLDER ? "%s/%s/open" : "%s/.%s.open", marker->state_dir,
                           marker->loop);
}

static place places_of(const aom_marker *marker)
{
    return marker->state_dir[0] ? PLACES : IN_FOLDER;
}

void aom_marker_init(aom_marker *marker, const char *socket, const char *state_dir,
                     const char *loop)
{
    *marker = (aom_marker){.socket = socket,
                           .state_dir = state_dir,
                           .loop = loop,
                           .trouble = AOM_TROUBLE_OF(loop),
                           .lock = PTHREAD_MUTEX_INITIALIZER};
}

static void read_reason(const char *path, aom_reason *reason)
{
    char *text = NULL;
    size_t length;
    aom_error passed_over;
    if (aom_file_read(path, 2 * sizeof *reason, &text, &length, &passed_over) == 0)
        snprintf(reason->text, sizeof reason->text, "%.*s", (int)strcspn(text, "\n"), text);
    free(text);
}

bool aom_marker_is_set(const aom_marker *marker, aom_reason *reason)
{
    bool set = false;
    for (place where = 0; where < places_of(marker) && !reason->text[0]; where++)
        if (access(path_of(marker, where).text, F_OK) == 0) {
            set = true;
            read_reason(path_of(marker, where).text, reason);
        }
    return set;
}

static int put(const aom_marker *marker, place where, aom_error *error)
{
    return aom_file_mark(path_of(marker, where).text, marker->line, error);
}

static int put_all(const aom_marker *marker, aom_error *error)
{
    int code = put(marker, BESIDE_SOCKET, error);
    if (!marker->state_dir[0])
        return code;
    aom_error passed_over;
    if (put(marker, IN_FOLDER, &passed_over) != 0)
        return put(marker, BESIDE_FOLDER, error) != 0 ? error->code : code;
    aom_file_remove(path_of(marker, BESIDE_FOLDER).text, &passed_over);
    return code;
}

static int remove_all(const aom_marker *marker, aom_error *error)
{
    int code = 0;
    for (place where = 0; where < places_of(marker); where++)
        if (aom_file_remove(path_of(marker, where).text, error) != 0)
            code = error->code;
    return code;
}

static void update(aom_marker *marker)
{
    aom_error error;
    int code = marker->line[0] ? put_all(marker, &error) : remove_all(marker, &error);
    marker->behind = code != 0;
    if (code == 0) {
        aom_trouble_clear(&marker->trouble);
        return;
    }
    aom_error_prepend(&error, code, "a restart may not find it %s",
                      marker->line[0] ? "open" : "closed");
    aom_trouble_raise(&marker->trouble, &error);
}

void aom_marker_note(aom_marker *marker, const char *reason)
{
    pthread_mutex_lock(&marker->lock);
    snprintf(marker->line, sizeof marker->line, "%s%s", reason ? reason : "", reason ? "\n" : "");
    update(marker);
    pthread_mutex_unlock(&marker->lock);
}

void aom_marker_shelter(aom_marker *marker, const char *reason)
{
    aom_error error;
    pthread_mutex_lock(&marker->lock);
    snprintf(marker->line, sizeof marker->line, "%s\n", reason);
    /* The note that follows reports what cannot be written. */
    put(marker, BESIDE_FOLDER, &error);
    put(marker, BESIDE_SOCKET, &error);
    pthread_mutex_unlock(&marker->lock);
}

void aom_marker_retry(aom_marker *marker)
{
    if (pthread_mutex_trylock(&marker->lock) != 0)
        return;
    if (marker->behind)
        update(marker);
    pthread_mutex_unlock(&marker->lock);
}
