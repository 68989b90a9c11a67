#include "array/io.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "array/gunzip.h"
#include "base/error.h"
#include "base/memory.h"

static int truncated(aom_error *error)
{
    return aom_fail(error, EINVAL, "the file is truncated, or still being written; copy it again");
}

int aom_source_expand(aom_source *source, size_t size, aom_error *error)
{
    return source->gunzip && source->size < size ? aom_gunzip_until(source, size, error) : 0;
}

int aom_source_read(const aom_source *source, size_t offset, void *bytes, size_t size,
                    aom_error *error)
{
    if (source->bytes) {
        if (offset > source->size || size > source->size - offset)
            return truncated(error);
        memcpy(bytes, source->bytes + offset, size);
        return 0;
    }
    for (size_t done = 0; done < size;) {
        ssize_t got = pread(source->fd, (char *)bytes + done, size - done, (off_t)(offset + done));
        if (got == 0)
            return truncated(error);
        if (got < 0 && errno != EINTR)
            return aom_fail_system(error, errno, "cannot read");
        done += got > 0 ? (size_t)got : 0;
    }
    return 0;
}

int aom_write_all(int fd, const void *bytes, size_t size, aom_error *error)
{
    for (size_t done = 0; done < size;) {
        ssize_t put = write(fd, (const char *)bytes + done, size - done);
        if (put < 0 && errno != EINTR)
            return aom_fail_system(error, errno, "cannot write");
        done += put > 0 ? (size_t)put : 0;
    }
    return 0;
}

int aom_source_require(aom_source *source, size_t size, aom_error *error)
{
    int code = aom_source_expand(source, size, error);
    if (code || size <= source->size)
        return code;
    return aom_fail(error, EINVAL,
                    "the file is truncated, or still being written: it has %zu bytes and needs at "
                    "least %zu; copy it again",
                    source->size, size);
}

int aom_source_check_unchanged(const aom_source *source, aom_error *error)
{
    /* A gzip file is checked when its end is reached. */
    if (source->bytes || source->gzipped)
        return 0;
    struct stat now;
    if (fstat(source->fd, &now) != 0)
        return aom_fail_system(error, errno, "cannot read");
    if ((size_t)now.st_size == source->size && now.st_mtim.tv_sec == source->modified.tv_sec &&
        now.st_mtim.tv_nsec == source->modified.tv_nsec)
        return 0;
    return aom_fail(error, EBUSY,
                    "the file changed while it was being read; try again when it is complete");
}

static int check_regular(const struct stat *status, aom_error *error)
{
    if (S_ISDIR(status->st_mode))
        return aom_fail(error, EISDIR, "is a directory, not a file");
    if (!S_ISREG(status->st_mode))
        return aom_fail(error, EINVAL,
                        "is a %s, not a regular file; save the array to a file first",
                        S_ISFIFO(status->st_mode) ? "FIFO" : "device or socket");
    if (status->st_size == 0)
        return aom_fail(error, EINVAL, "the file is empty");
    return 0;
}

static int measure(aom_source *source, aom_error *error)
{
    struct stat status;
    if (fstat(source->fd, &status) != 0)
        return aom_fail_system(error, errno, "cannot read");
    source->size = (size_t)status.st_size;
    source->modified = status.st_mtim;
    return check_regular(&status, error);
}

int aom_source_open(const char *path, aom_source *source, aom_error *error)
{
    *source = (aom_source){.fd = -1};
    /* Looked at before it is opened, since merely opening a device or a FIFO has effects. */
    struct stat status;
    if (stat(path, &status) != 0)
        return aom_fail_system(error, errno, "cannot open");
    int code = check_regular(&status, error);
    if (code)
        return code;
    source->fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (source->fd < 0)
        return aom_fail_system(error, errno, "cannot open");
    unsigned char magic[2] = {0};
    code = measure(source, error);
    if (!code)
        code = aom_source_read(source, 0, magic, aom_min_size(sizeof magic, source->size), error);
    if (!code && magic[0] == 0x1f && magic[1] == 0x8b)
        code = aom_gunzip_begin(source, error);
    if (code)
        aom_source_close(source);
    return code;
}

void aom_source_close(aom_source *source)
{
    if (source->fd >= 0)
        close(source->fd);
    aom_gunzip_destroy(source->gunzip);
    *source = (aom_source){.fd = -1};
}
