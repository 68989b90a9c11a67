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

bool aom_stream_is_lost(const aom_stream *stream)
{
    const aom_layout *layout = &stream->layout;
    /* The answer covers whatever the caller has read so far. */
    __atomic_thread_fence(__ATOMIC_ACQUIRE);
    /* The kernel takes away the pages beyond a cut before it clears the rest of the cut one. */
    (void)*(const volatile unsigned char *)(stream->map + layout->file_bytes - 1);
    if (aom_pid_load(stream->map + stream->witness) == 0 ||
        !aom_layout_has_creation(layout, stream->header) ||
        !aom_layout_has_geometry(layout, stream->header))
        stream->ward->lost = true;
    return stream->ward->lost;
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
