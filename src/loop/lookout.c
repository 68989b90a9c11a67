#include "loop/lookout.h"

#include <poll.h>
#include <sys/inotify.h>
#include <unistd.h>

#include "base/clock.h"
#include "stream/inspect.h"

/* Removing or replacing a file changes its count of links, which is an attribute. */
#define EVENTS (IN_ATTRIB | IN_MODIFY | IN_MOVE_SELF | IN_DELETE_SELF)

aom_lookout aom_lookout_open(void)
{
    return (aom_lookout){.fd = inotify_init1(IN_NONBLOCK | IN_CLOEXEC)};
}

void aom_lookout_close(aom_lookout *lookout)
{
    if (lookout->fd >= 0)
        close(lookout->fd);
}

static bool take_events(const aom_lookout *lookout)
{
    char events[4096];
    return read(lookout->fd, events, sizeof events) > 0;
}

void aom_lookout_watch(aom_lookout *lookout, const aom_stream *const streams[AOM_LOOKOUT_STREAMS])
{
    while (lookout->count > 0)
        inotify_rm_watch(lookout->fd, lookout->watches[--lookout->count]);
    for (size_t i = 0; i < AOM_LOOKOUT_STREAMS; i++) {
        if (!streams[i])
            continue;
        const char *path = aom_stream_file(streams[i]);
        lookout->watches[lookout->count++] = inotify_add_watch(lookout->fd, path, EVENTS);
        lookout->watches[lookout->count++] =
            inotify_add_watch(lookout->fd, path, EVENTS | IN_DONT_FOLLOW);
    }
    /* For what was done before the watches were in place. */
    lookout->stirred = true;
}

bool aom_lookout_wait(aom_lookout *lookout, int64_t timeout)
{
    /* An event may come just before its change can be seen, so each is followed by a second look.
     */
    bool again = lookout->stirred;
    struct timespec span = aom_timespec(timeout);
    int ready = ppoll(&(struct pollfd){again ? -1 : lookout->fd, POLLIN, 0}, 1, &span, NULL);
    lookout->stirred = (again || ready > 0) && take_events(lookout);
    return again || lookout->stirred;
}
