/* Which reader has which semaphore: the table of reader PIDs.
 *
 * A handle also locks the bytes of each entry that it has claimed. The lock ends with the handle or
 * its process, which tells a live claim from a dead one where the PID cannot: a program in a
 * container gets the same PID at every start. */
#include <fcntl.h>
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/error.h"
#include "stream/handle.h"
#include "stream/inspect.h"

bool aom_process_is_alive(int pid)
{
    return pid > 0 && (kill(pid, 0) == 0 || errno == EPERM);
}

/* False if another handle has it. A file system without locks is no reason to refuse. */
static bool lock_entry(const aom_stream *stream, size_t index, short type)
{
    struct flock lock = {
        .l_type = type,
        .l_whence = SEEK_SET,
        .l_start = aom_reader_entry(stream, index) - stream->map,
        .l_len = sizeof(int32_t),
    };
    return fcntl(stream->fd, F_OFD_SETLK, &lock) == 0 || (errno != EAGAIN && errno != EACCES);
}

/* No portable instruction swaps a misaligned word. The lock keeps out every other handle of this
 * library; milk's own claims are not atomic in any case. */
static bool swap_reader(const aom_stream *stream, size_t index, int32_t expected, int32_t desired)
{
    unsigned char *entry = aom_reader_entry(stream, index);
    if ((uintptr_t)entry % sizeof desired == 0)
        return __atomic_compare_exchange_n((int32_t *)entry, &expected, desired, false,
                                           __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE);
    bool swapped = aom_pid_load(entry) == expected;
    if (swapped)
        aom_pid_store(entry, desired);
    return swapped;
}

/* Threads draw on the same numbers as processes, so a dead reader's may be one of ours by now. */
static bool is_another_process(int32_t pid)
{
    return aom_process_is_alive(pid) && syscall(SYS_tgkill, getpid(), pid, 0) != 0;
}

static bool try_claim(aom_stream *stream, int index)
{
    aom_semaphore *semaphore = aom_stream_semaphore(stream, index);
    if (!semaphore || !semaphore->posix || aom_stream_holds_claim(stream, index) ||
        !lock_entry(stream, (size_t)index, F_WRLCK))
        return false;
    int32_t holder = aom_pid_load(aom_reader_entry(stream, (size_t)index));
    semaphore->claimed =
        !is_another_process(holder) && swap_reader(stream, (size_t)index, holder, getpid());
    if (semaphore->claimed)
        aom_semaphore_drain(semaphore);
    else
        lock_entry(stream, (size_t)index, F_UNLCK);
    return semaphore->claimed;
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
    if (aom_stream_is_lost(stream))
        return aom_stream_refuse_lost(stream, error);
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
        if (stream->semaphores[i].claimed && swap_reader(stream, i, getpid(), 0))
            lock_entry(stream, i, F_UNLCK);
}
