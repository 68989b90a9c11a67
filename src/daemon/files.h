/* Small files that must survive a power cut. */
#ifndef AOM_DAEMON_FILES_H
#define AOM_DAEMON_FILES_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

#include "base/path.h"

/* Text that the caller frees, of less than `most` bytes, from a regular file. */
int aom_file_read(const char *path, size_t most, char **text, size_t *length, aom_error *error);
/* Whether a whole line of JSON ends beyond that offset. */
bool aom_file_has_entry_after(const char *path, off_t offset);
/* A reader finds the old content or the new, whole, whenever the host fails; after a failure here,
 * the old. aom_file_settle makes the new one last. */
int aom_file_replace(const char *path, const char *text, aom_error *error);
/* Makes sure that the file exists. It holds the text only if there is room. */
int aom_file_mark(const char *path, const char *text, aom_error *error);
/* On a new line, even if a full disk or a power cut broke off the last. */
int aom_file_append(const char *path, const char *text, aom_error *error);
/* One that is absent is no error. */
int aom_file_remove(const char *path, aom_error *error);
/* Waits until the entry `path` in its folder is on the disk. */
int aom_file_settle(const char *path, aom_error *error);

#endif
