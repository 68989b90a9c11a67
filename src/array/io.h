/* The bytes of a file. Messages from here do not name the file; the caller's do. */
#ifndef AOM_ARRAY_IO_H
#define AOM_ARRAY_IO_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/stat.h>

#include <aomatmul/error.h>

typedef struct aom_gunzip aom_gunzip;

/* A regular file; or, if that is gzipped, its contents in an anonymous file; or memory. */
typedef struct aom_source {
    int fd;
    const char *bytes; /* instead of a file */
    size_t size;       /* so far, while `gunzip` is set */
    struct timespec modified;
    bool gzipped;
    aom_gunzip *gunzip; /* NULL once all is expanded and its CRC is verified */
} aom_source;

int aom_source_open(const char *path, aom_source *source, aom_error *error);
void aom_source_close(aom_source *source);
/* Expands a gzipped file to `size` bytes or a little more, or to its end if that comes first. */
int aom_source_expand(aom_source *source, size_t size, aom_error *error);
/* Exactly `size` bytes. */
int aom_source_read(const aom_source *source, size_t offset, void *bytes, size_t size,
                    aom_error *error);
/* Expands that far, and refuses a file that is shorter than its headers say. */
int aom_source_require(aom_source *source, size_t size, aom_error *error);
/* Refuses a file that was written to since it was opened: what was read may be a mixture. */
int aom_source_check_unchanged(const aom_source *source, aom_error *error);

int aom_write_all(int fd, const void *bytes, size_t size, aom_error *error);

#endif
