/* Whether a handle is still the stream of its name, and if not, why.
 *
 * All of it goes through the descriptor, since the process may have no guard. */
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "stream/handle.h"
#include "stream/inspect.h"

static bool is_zero_at(const aom_stream *stream, size_t offset)
{
    uint32_t word = 0;
    return pread(stream->fd, &word, sizeof word, (off_t)offset) != sizeof word || word == 0;
}

/* A cut leaves the rest of its page mapped, as zeros. So the witness is a word after the pixels
 * that is never zero in a whole file, and best one that no writer stores to. The last semaphore is
 * the least likely to have a reader, and to share a busy cache line. */
size_t aom_stream_find_witness(const aom_stream *stream)
{
    const aom_layout *layout = &stream->layout;
    size_t semaphores = layout->info.semaphores;
    size_t each = layout->named_semaphores ? MILK_SEMAPHORE_NAME_BYTES : MILK_SEMAPHORE_BYTES;
    const size_t candidates[] = {
        layout->semaphores ? layout->semaphores + (semaphores - 1) * each + MILK_SEMAPHORE_MARK : 0,
        layout->writer_pids ? layout->writer_pids + (semaphores - 1) * sizeof(int32_t) : 0,
        layout->keywords ? layout->keywords + offsetof(milk_keyword, type) : 0,
    };
    for (size_t i = 0; i < sizeof candidates / sizeof *candidates; i++)
        if (candidates[i] != 0 && !is_zero_at(stream, candidates[i]))
            return candidates[i];
    return offsetof(milk_header, version);
}

static bool is_same_layout(const aom_layout *a, const aom_layout *b)
{
    return a->info.ring_depth == b->info.ring_depth && a->pixels == b->pixels &&
           a->reader_pids == b->reader_pids && a->trace == b->trace;
}

int aom_stream_verify_file(const aom_stream *stream, aom_error *why)
{
    const aom_layout *then = &stream->layout;
    struct stat status;
    union {
        milk_header header;
        unsigned char bytes[MILK_HEADER_BYTES];
    } start = {0};
    ssize_t length = pread(stream->fd, &start, sizeof start, 0);
    if (length < 0 || fstat(stream->fd, &status) != 0)
        return aom_fail_system(why, errno, "cannot be read");
    uint64_t bytes = (uint64_t)status.st_size;
    if ((size_t)length == sizeof start && !aom_layout_has_creation(then, &start.header))
        return aom_fail(why, ESTALE, "was created anew in place");
    if (bytes != then->file_bytes)
        return aom_fail(why, ESTALE, "was %s from %zu to %" PRIu64 " bytes",
                        bytes < then->file_bytes ? "truncated" : "extended", then->file_bytes,
                        bytes);
    aom_layout now;
    if (aom_layout_recognise(&start, (size_t)length, bytes, &now, NULL) != 0 ||
        !aom_layout_has_geometry(then, &start.header) || !is_same_layout(then, &now))
        return aom_fail(why, ESTALE, "had its header overwritten");
    if (stream->ward->lost || is_zero_at(stream, stream->witness))
        return aom_fail(why, ESTALE, "was truncated or overwritten, or its folder is full");
    return 0;
}

static int verify_name(const aom_stream *stream, aom_error *why)
{
    struct stat named, entry;
    bool found = stat(stream->path, &named) == 0;
    if (found && named.st_dev == stream->layout.info.device &&
        named.st_ino == stream->layout.info.inode)
        return 0;
    if (lstat(stream->path, &entry) == 0 && S_ISLNK(entry.st_mode))
        return aom_fail(why, ESTALE, "is a link that now leads %s",
                        found ? "to another file" : "nowhere");
    return aom_fail(why, ESTALE, "was %s", found ? "replaced" : "removed");
}

int aom_stream_verify(const aom_stream *stream, aom_error *error)
{
    aom_error why;
    int code = verify_name(stream, &why);
    if (code == 0)
        code = aom_stream_verify_file(stream, &why);
    if (code == 0 && aom_named_are_replaced(stream))
        code = aom_fail(&why, ESTALE, "had its named semaphores removed or replaced");
    return code != 0
               ? aom_fail(error, ESTALE, "stream \"%s\" %s", stream->layout.info.name, why.message)
               : 0;
}

bool aom_stream_is_stale(const aom_stream *stream)
{
    return aom_stream_verify(stream, NULL) != 0;
}
