#include "stream/owner.h"

#include <errno.h>
#include <sys/file.h>

#include "base/memory.h"
#include "stream/handle.h"
#include "stream/progress.h"

bool aom_stream_lock(aom_stream *stream)
{
    /* A file system without locks is no reason to refuse. */
    return flock(stream->fd, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK;
}

bool aom_stream_is_recreated(const aom_stream *stream)
{
    return !aom_stream_same_creation(stream);
}

void aom_stream_glance(const aom_stream *stream, void *pixels)
{
    const aom_layout *layout = &stream->layout;
    size_t depth = layout->info.ring_depth;
    size_t slice = depth > 1 ? __atomic_load_n(&stream->header->cnt1, __ATOMIC_ACQUIRE) % depth : 0;
    memcpy(pixels, stream->map + layout->pixels + slice * layout->frame_bytes, layout->frame_bytes);
}

void aom_stream_claim_lines(const aom_stream *stream)
{
    aom_lines_claim(aom_stream_coming(stream), stream->layout.frame_bytes);
}
