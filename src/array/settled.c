#include "array/settled.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <signal.h>
#include <sys/vfs.h>

#include "base/clock.h"
#include "base/error.h"

#define QUIET_TIME (250 * AOM_MS)

/* A network file system refuses leases for reasons of its own. */
static bool is_local(int fd)
{
    struct statfs system;
    if (fstatfs(fd, &system) != 0)
        return false;
    uint32_t kind = (uint32_t)system.f_type;
    return kind == EXT4_SUPER_MAGIC || kind == XFS_SUPER_MAGIC || kind == BTRFS_SUPER_MAGIC ||
           kind == TMPFS_MAGIC || kind == OVERLAYFS_SUPER_MAGIC;
}

/* The kernel grants a read lease only on a file that nobody has open for writing. It tells only
 * the file's owner and root; for anyone else this is false. */
static bool has_writer(int fd)
{
    /* A writer that comes during the lease raises a signal, and the usual one would be fatal. */
    if (!is_local(fd) || fcntl(fd, F_SETSIG, SIGURG) != 0)
        return false;
    if (fcntl(fd, F_SETLEASE, F_RDLCK) != 0)
        return errno == EAGAIN;
    fcntl(fd, F_SETLEASE, F_UNLCK);
    return false;
}

static int64_t time_until_quiet(struct timespec modified)
{
    struct timespec now = aom_timespec(aom_clock_read(CLOCK_REALTIME));
    if (modified.tv_sec < now.tv_sec - 1)
        return 0;
    /* From another host's clock, which says nothing of the file's age. */
    if (modified.tv_sec > now.tv_sec)
        return QUIET_TIME;
    int64_t age = (now.tv_sec - modified.tv_sec) * AOM_SECOND + now.tv_nsec - modified.tv_nsec;
    return age < 0 ? QUIET_TIME : QUIET_TIME - age;
}

int aom_source_require_settled(const aom_source *source, aom_error *error)
{
    /* gzip marks its own end. */
    if (source->bytes || source->gzipped)
        return 0;
    int64_t wait = time_until_quiet(source->modified);
    if (wait > 0)
        aom_sleep(wait);
    if (has_writer(source->fd))
        return aom_fail(error, EBUSY,
                        "the file is still being written: a program has it open for writing; try "
                        "again when that has closed it");
    return aom_source_check_unchanged(source, error);
}
