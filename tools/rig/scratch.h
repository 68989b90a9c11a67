/* Two private directories that go away with the process, however it ends. */
#ifndef RIG_SCRATCH_H
#define RIG_SCRATCH_H

#include <sys/types.h>

#include "rig/file.h"

/* Both are named aomatmul-PID-XXXXXX. All zeros may be removed. */
typedef struct rig_scratch {
    char streams[64];     /* in /dev/shm where possible; short enough for a socket's path */
    char files[PATH_MAX]; /* in the first of $TMPDIR, /tmp and /var/tmp that has room */
    pid_t janitor;
    int lifeline;
} rig_scratch;

/* `file_bytes` is about how much will be written under `files`; 0 for little. */
int rig_scratch_create(rig_scratch *scratch, size_t file_bytes, aom_error *error);
/* Returns once both are gone. */
void rig_scratch_remove(rig_scratch *scratch);
/* A path under `files`. */
aom_path_text rig_scratch_file(const rig_scratch *scratch, const char *name);

#endif
