/* The files that tell the next start that a loop is open. Only their being there counts, so they
 * work on a disk that has no block left. */
#ifndef AOM_DAEMON_MARKER_H
#define AOM_DAEMON_MARKER_H

#include <stdbool.h>

#include "daemon/trouble.h"
#include "loop/loop.h"

typedef struct aom_marker {
    const char *socket, *state_dir, *loop;
    aom_trouble trouble;
    pthread_mutex_t lock;              /* over the files and the fields below */
    char line[sizeof(aom_reason) + 1]; /* the reason; "" for a closed loop */
    bool behind;                       /* the files do not say that yet */
} aom_marker;

/* Borrows the texts. `state_dir` may be "". */
void aom_marker_init(aom_marker *marker, const char *socket, const char *state_dir,
                     const char *loop);
/* If so, `reason` gets what was noted, as far as that can be read. */
bool aom_marker_is_set(const aom_marker *marker, aom_reason *reason);
/* With NULL, the loop is closed. A failure becomes the marker's trouble. */
void aom_marker_note(aom_marker *marker, const char *reason);
/* Before the loop's folder is renamed: marks the loop open from outside it, until the next note. */
void aom_marker_shelter(aom_marker *marker, const char *reason);
/* Tries again what has failed. */
void aom_marker_retry(aom_marker *marker);

#endif
