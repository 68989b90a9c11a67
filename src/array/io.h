/* The bytes of a file. Messages from here do not name the file; the caller's do. */
#ifndef AOM_ARRAY_IO_H
#define AOM_ARRAY_IO_H

#include <stddef.h>
#include <sys/stat.h>

#include <aomatmul/error.h>

/* A regular file; or, if that is gzipped, its contents in an anonymous file. */
typedef struct aom_source {
    int fd;
    size_t size;
    struct timespec modified;
} aom_source;

int aom_source_open(const char *path, aom_source *source, aom_error *error);
void aom_source_close(aom_source *source);
/* Exactly `size` bytes. */
int aom_source_read(const aom_source *source, size_t offset, void *bytes, size_t size,
                    aom_error *error);
/* Refuses a file that is shorter than its headers say. */
int aom_source_require(const aom_source *source, size_t size, aom_error *error);
/* Refuses a file that was written to since it was opened: what was read may be a mixture. */
int aom_source_check_unchanged(const aom_source *source, aom_error *error);

int aom_write_all(int fd, const void *bytes, size_t size, aom_error *error);

#endif
