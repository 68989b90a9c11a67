/* Preloaded into the daemon, makes the n-th call that changes some folders go wrong. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "mock/disk.h"

typedef enum need {
    NOTHING,
    A_NAME,
    A_BLOCK,
} need;

static disk_plan *plan;

__attribute__((constructor)) static void map_plan(void)
{
    const char *path = getenv("MOCK_DISK");
    int file = path ? open(path, O_RDWR | O_CLOEXEC) : -1;
    void *map = mmap(NULL, sizeof *plan, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (map == MAP_FAILED)
        abort();
    close(file);
    plan = map;
}

static bool is_watched(const char *path)
{
    for (size_t i = 0; plan && i < 2; i++)
        if (plan->folder[i][0] && strncmp(path, plan->folder[i], strlen(plan->folder[i])) == 0)
            return true;
    return false;
}

static bool is_watched_file(int file)
{
    char link[40], path[PATH_MAX] = "";
    snprintf(link, sizeof link, "/proc/self/fd/%d", file);
    return plan && readlink(link, path, sizeof path - 1) > 0 && is_watched(path);
}

static disk_fault next_fault(bool watched)
{
    disk_fault fault = watched ? plan->fault : DISK_SOUND;
    if (fault == DISK_SOUND)
        return fault;
    int spared = plan->spared--;
    return spared > 0 || (fault == DISK_HICCUP && spared < 0) ? DISK_SOUND : fault;
}

static bool fails(disk_fault fault, need what)
{
    if (fault == DISK_KILL)
        raise(SIGKILL);
    while (fault == DISK_SLOW && plan->fault == fault)
        usleep(1000);
    bool failing = fault == DISK_HICCUP || (fault == DISK_FULL && what == A_BLOCK) ||
                   (fault == DISK_EXHAUSTED && what != NOTHING);
    if (failing)
        errno = ENOSPC;
    return failing;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
#pragma GCC visibility push(default)

int open(const char *path, int flags, ...)
{
    va_list args;
    va_start(args, flags);
    bool creates = (flags & O_CREAT) || (flags & O_TMPFILE) == O_TMPFILE;
    mode_t mode = creates ? va_arg(args, mode_t) : 0;
    va_end(args);
    if (creates && is_watched(path) &&
        fails(next_fault(true), access(path, F_OK) == 0 ? NOTHING : A_NAME))
        return -1;
    return (int)syscall(SYS_openat, AT_FDCWD, path, flags, mode);
}

ssize_t write(int file, const void *bytes, size_t size)
{
    disk_fault fault = next_fault(is_watched_file(file));
    if (fault == DISK_KILL || fault == DISK_HICCUP)
        syscall(SYS_write, file, bytes, size / 2);
    return fails(fault, A_BLOCK) ? -1 : syscall(SYS_write, file, bytes, size);
}

/* A kill loses nothing that was not yet on the disk, so the waiting is left out. */
int fsync(int file)
{
    struct stat status;
    bool folder = fstat(file, &status) == 0 && S_ISDIR(status.st_mode);
    return fails(next_fault(is_watched_file(file)), folder ? A_NAME : A_BLOCK) ? -1 : 0;
}

int rename(const char *from, const char *to)
{
    return fails(next_fault(is_watched(to)), A_NAME) ? -1 : renameat(AT_FDCWD, from, AT_FDCWD, to);
}

int mkdir(const char *path, mode_t mode)
{
    bool watched = is_watched(path) && access(path, F_OK) != 0;
    return fails(next_fault(watched), A_BLOCK) ? -1 : mkdirat(AT_FDCWD, path, mode);
}

int unlinkat(int folder, const char *path, int flags)
{
    if (fails(next_fault(*path == '/' ? is_watched(path) : is_watched_file(folder)), NOTHING))
        return -1;
    return (int)syscall(SYS_unlinkat, folder, path, flags);
}

int unlink(const char *path)
{
    return unlinkat(AT_FDCWD, path, 0);
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
