/* Done here and not by cfitsio, so that the size is bounded and a cut or a bad CRC is named. */
#include "array/gunzip.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <zlib.h>

#include <aomatmul/array.h>

#include "base/error.h"
#include "base/memory.h"

enum {
    CHUNK = 1 << 16
};

struct aom_gunzip {
    aom_source packed;
    size_t offset; /* of what has not been read from it */
    z_stream stream;
    unsigned char in[CHUNK], out[CHUNK];
};

int aom_gunzip_begin(aom_source *source, aom_error *error)
{
    aom_gunzip *self = calloc(1, sizeof *self);
    if (!self || inflateInit2(&self->stream, 16 + MAX_WBITS) != Z_OK) {
        free(self);
        return aom_fail_memory(error);
    }
    self->packed = *source;
    *source = (aom_source){
        .fd = memfd_create("aomatmul-gunzip", MFD_CLOEXEC), .gzipped = true, .gunzip = self};
    return source->fd < 0 ? aom_fail_system(error, errno, "cannot decompress") : 0;
}

void aom_gunzip_destroy(aom_gunzip *gunzip)
{
    if (!gunzip)
        return;
    inflateEnd(&gunzip->stream);
    aom_source_close(&gunzip->packed);
    free(gunzip);
}

/* Writing to an anonymous file never fails for want of memory: a process is killed instead. So the
 * kernel is asked first whether it would grant as much, which touches no page. */
static int require_room(size_t size, aom_error *error)
{
    if (size > AOM_MAX_ARRAY_BYTES)
        return aom_fail(error, EFBIG, "the gzip file expands beyond the limit of %zu GiB",
                        AOM_MAX_ARRAY_BYTES >> 30);
    void *room = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (room == MAP_FAILED)
        return aom_fail(error, ENOMEM, "out of memory for expanding the gzip file to %zu bytes",
                        size);
    munmap(room, size);
    return 0;
}

static int expand_chunk(aom_source *source, bool *ended, aom_error *error)
{
    aom_gunzip *self = source->gunzip;
    z_stream *stream = &self->stream;
    if (stream->avail_in == 0) {
        size_t size = aom_min_size(CHUNK, self->packed.size - self->offset);
        int code = aom_source_read(&self->packed, self->offset, self->in, size, error);
        if (code)
            return code;
        self->offset += size;
        stream->next_in = self->in;
        stream->avail_in = (uInt)size;
    }
    stream->next_out = self->out;
    stream->avail_out = CHUNK;
    int result = inflate(stream, Z_NO_FLUSH);
    if (result == Z_BUF_ERROR)
        return aom_fail(error, EINVAL,
                        "the gzip file is truncated, or still being written; copy it again");
    if (result != Z_OK && result != Z_STREAM_END)
        return aom_fail(error, EINVAL, "the gzip file is damaged (%s); copy it again",
                        stream->msg ? stream->msg : zError(result));
    size_t size = CHUNK - stream->avail_out;
    *ended = result == Z_STREAM_END && stream->avail_in == 0 && self->offset == self->packed.size;
    /* A gzip file may be several members, end to end. */
    if (result == Z_STREAM_END)
        inflateReset(stream);
    source->size += size;
    return aom_write_all(source->fd, self->out, size, error);
}

int aom_gunzip_until(aom_source *source, size_t size, aom_error *error)
{
    bool ended = false;
    int code = require_room(size, error);
    while (!code && !ended && source->size < size)
        code = expand_chunk(source, &ended, error);
    if (code || !ended)
        return code;
    code = aom_source_check_unchanged(&source->gunzip->packed, error);
    aom_gunzip_destroy(source->gunzip);
    source->gunzip = NULL;
    return code;
}
