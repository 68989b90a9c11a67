#include "array/io.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zlib.h>

#include <aomatmul/array.h>

#include "array/bytes.h"
#include "base/error.h"

enum {
    CHUNK = 1 << 16
};

static int truncated(aom_error *error, const char *what)
{
    return aom_fail(error, EINVAL, "%s is truncated, or still being written; copy it again", what);
}

int aom_source_read(const aom_source *source, size_t offset, void *bytes, size_t size,
                    aom_error *error)
{
    for (size_t done = 0; done < size;) {
        ssize_t got = pread(source->fd, (char *)bytes + done, size - done, (off_t)(offset + done));
        if (got == 0)
            return truncated(error, "the file");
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

int aom_source_require(const aom_source *source, size_t size, aom_error *error)
{
    if (size <= source->size)
        return 0;
    return aom_fail(error, EINVAL,
                    "the file is truncated, or still being written: it has %zu bytes and needs at "
                    "least %zu; copy it again",
                    source->size, size);
}

int aom_source_check_unchanged(const aom_source *source, aom_error *error)
{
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
        return aom_fail(error, EISDIR, "is a directory, not a FITS or .npy file");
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

/* `buffer` has room for a chunk of input and one of output. */
static int inflate_all(const aom_source *packed, z_stream *stream, unsigned char *buffer, int fd,
                       aom_error *error)
{
    size_t offset = 0, total = 0;
    for (;;) {
        if (stream->avail_in == 0) {
            size_t size = aom_smaller(CHUNK, packed->size - offset);
            int code = aom_source_read(packed, offset, buffer, size, error);
            if (code)
                return code;
            offset += size;
            stream->next_in = buffer;
            stream->avail_in = (uInt)size;
        }
        stream->next_out = buffer + CHUNK;
        stream->avail_out = CHUNK;
        int result = inflate(stream, Z_NO_FLUSH);
        if (result == Z_BUF_ERROR)
            return truncated(error, "the gzip file");
        if (result != Z_OK && result != Z_STREAM_END)
            return aom_fail(error, EINVAL, "the gzip file is damaged (%s); copy it again",
                            stream->msg ? stream->msg : zError(result));
        total += CHUNK - stream->avail_out;
        if (total > AOM_MAX_ARRAY_BYTES)
            return aom_fail(error, EFBIG, "the gzip file expands beyond the limit of %zu GiB",
                            AOM_MAX_ARRAY_BYTES >> 30);
        int code = aom_write_all(fd, buffer + CHUNK, CHUNK - stream->avail_out, error);
        if (code || (result == Z_STREAM_END && stream->avail_in == 0 && offset == packed->size))
            return code;
        /* A gzip file may be several members, end to end. */
        if (result == Z_STREAM_END)
            inflateReset(stream);
    }
}

/* Done here and not by cfitsio, so that the size is bounded and a cut or a bad CRC is named. */
static int gunzip(aom_source *source, aom_error *error)
{
    aom_source plain = {.fd = memfd_create("aomatmul-gunzip", MFD_CLOEXEC)};
    if (plain.fd < 0)
        return aom_fail_system(error, errno, "cannot decompress");
    z_stream stream = {0};
    unsigned char *buffer = malloc((size_t)2 * CHUNK);
    int code = buffer && inflateInit2(&stream, 16 + MAX_WBITS) == Z_OK
                   ? inflate_all(source, &stream, buffer, plain.fd, error)
                   : aom_fail_memory(error);
    inflateEnd(&stream);
    free(buffer);
    if (!code)
        code = aom_source_check_unchanged(source, error);
    aom_source_close(source);
    *source = plain;
    return code ? code : measure(source, error);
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
        code = aom_source_read(source, 0, magic, aom_smaller(sizeof magic, source->size), error);
    if (!code && magic[0] == 0x1f && magic[1] == 0x8b)
        code = gunzip(source, error);
    if (code)
        aom_source_close(source);
    return code;
}

void aom_source_close(aom_source *source)
{
    if (source->fd >= 0)
        close(source->fd);
    source->fd = -1;
}
