/* Small files that must survive a power cut. */
#ifndef AOM_DAEMON_FILES_H
#define AOM_DAEMON_FILES_H

#include <limits.h>
#include <stddef.h>

#include "base/error.h"

typedef struct aom_path_text {
    char text[PATH_MAX];
} aom_path_text;

/* Empty if it would be too long, so that using it fails. */
aom_path_text aom_path_format(const char *format, ...) AOM_PRINTF(1, 2);

/* Text that the caller frees, of less than `most` bytes. */
int aom_file_read(const char *path, size_t most, char **text, size_t *length, aom_error *error);
/* A reader finds the old content or the new, whole, whenever the host fails. */
int aom_file_replace(const char *path, const char *text, aom_error *error);
/* On a new line, even if a full disk or a power cut broke off the last. */
int aom_file_append(const char *path, const char *text, aom_error *error);
/* One that is absent is no error. */
int aom_file_remove(const char *path, aom_error *error);
/* Waits until the entry `path` in its folder is on the disk. */
int aom_file_settle(const char *path, aom_error *error);

#endif
