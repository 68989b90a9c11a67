/* Which reader has which semaphore: the table of reader PIDs. */
#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

#include "base/error.h"
#include "stream/handle.h"
#include "stream/inspect.h"

bool aom_process_is_alive(int pid)
{
    return pid > 0 && (kill(pid, 0) == 0 || errno == EPERM);
}

/* No portable instruction swaps a misaligned word. A lock on its bytes keeps out every other
 * handle of this library; milk's own claims are not atomic in any case. */
static bool swap_misaligned(const aom_stream *stream, unsigned char *entry, int32_t expected,
                            int32_t desired)
{
    struct flock lock = {
        .l_type = F_WRLCK,
        .l_whence = SEEK_SET,
        .l_start = entry - stream->map,
        .l_len = sizeof desired,
    };
    if (fcntl(stream->fd, F_OFD_SETLK, &lock) != 0 && (errno == EAGAIN || errno == EACCES))
        return false;
    bool swapped = aom_pid_load(entry) == expected;
    if (swapped)
        aom_pid_store(entry, desired);
    lock.l_type = F_UNLCK;
    fcntl(stream->fd, F_OFD_SETLK, &lock);
    return swapped;
}

static bool swap_reader(const aom_stream *stream, size_t index, int32_t expected, int32_t desired)
{
    unsigned char *entry = aom_reader_entry(stream, index);
    if ((uintptr_t)entry % sizeof desired != 0)
        return swap_misaligned(stream, entry, expected, desired);
    return __atomic_compare_exchange_n((int32_t *)entry, &expected, desired, false,
                                       __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE);
}

/* Unlike in milk, an entry with our own PID is taken: it is another handle's. */
static bool try_claim(aom_stream *stream, int index)
{
    aom_semaphore *semaphore = aom_stream_semaphore(stream, index);
    if (!semaphore || !semaphore->posix)
        return false;
    int32_t holder = aom_pid_load(aom_reader_entry(stream, (size_t)index));
    if (aom_process_is_alive(holder) || !swap_reader(stream, (size_t)index, holder, getpid()))
        return false;
    semaphore->claimed = true;
    aom_semaphore_drain(semaphore);
    return true;
}

static int refuse_waiting(const aom_stream *stream, aom_error *error)
{
    return aom_fail(error, ENOTSUP,
                    "stream \"%s\" has no semaphore that can be waited on (they are absent, "
                    "misaligned or damaged); poll it, or create it again with a current milk",
                    stream->layout.info.name);
}

int aom_stream_claim(aom_stream *stream, int preferred, int *index, aom_error *error)
{
    const aom_stream_info *info = &stream->layout.info;
    *index = -1;
    if (try_claim(stream, preferred)) {
        *index = preferred;
        return 0;
    }
    bool usable = false;
    for (int i = 0; i < (int)info->semaphores; i++) {
        if (try_claim(stream, i)) {
            *index = i;
            return 0;
        }
        usable = usable || stream->semaphores[i].posix;
    }
    if (!usable)
        return refuse_waiting(stream, error);
    return aom_fail(error, EBUSY,
                    "all %u semaphores of stream \"%s\" are taken; stop one of the readers that "
                    "`aomatmul-ctl stream info` lists",
                    info->semaphores, info->name);
}

bool aom_stream_holds_claim(const aom_stream *stream, int index)
{
    const aom_semaphore *semaphore = aom_stream_semaphore(stream, index);
    return semaphore && semaphore->claimed &&
           aom_pid_load(aom_reader_entry(stream, (size_t)index)) == getpid();
}

int aom_stream_sem_reserve(aom_stream *stream, int index, aom_error *error)
{
    const aom_stream_info *info = &stream->layout.info;
    aom_semaphore *semaphore = aom_stream_semaphore(stream, index);
    if (!semaphore)
        return aom_fail(error, EINVAL, "stream \"%s\" has %u semaphores, and so no number %d",
                        info->name, info->semaphores, index);
    if (!semaphore->posix)
        return refuse_waiting(stream, error);
    if (!aom_stream_holds_claim(stream, index) && !try_claim(stream, index))
        return aom_fail(error, EBUSY,
                        "semaphore %d of stream \"%s\" is held by process %d; stop that first",
                        index, info->name, aom_pid_load(aom_reader_entry(stream, (size_t)index)));
    semaphore->reserved = true;
    return 0;
}

/* A forked child has another PID, so closing its copy of a handle leaves the parent's claims. */
void aom_stream_release_claims(aom_stream *stream)
{
    for (size_t i = 0; i < stream->layout.info.semaphores; i++)
        if (stream->semaphores[i].claimed)
            swap_reader(stream, i, getpid(), 0);
}
