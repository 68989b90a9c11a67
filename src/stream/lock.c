#include "stream/lock.h"

#include <errno.h>
#include <sys/file.h>

#include "stream/handle.h"

bool aom_stream_lock(aom_stream *stream)
{
    /* A file system without locks is no reason to refuse. */
    return flock(stream->fd, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK;
}
