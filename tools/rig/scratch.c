/* The directories are removed by a janitor: a shell that waits for its input to close, which
 * happens even if this process crashes or is killed. */
#include "rig/scratch.h"

#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/statvfs.h>
#include <sys/wait.h>
#include <unistd.h>

#define SPARE_BYTES ((size_t)16 << 20)

/* The second try is for a daemon that was still creating a file as its parent died. */
#define JANITOR                                                                                    \
    "trap '' HUP INT TERM; PATH=/usr/bin:/bin:$PATH; read -r _; "                                  \
    "rm -rf -- \"$@\" || { sleep 2; rm -rf -- \"$@\"; }"

static bool make_under(const char *parent, size_t bytes, char *path, size_t room)
{
    struct statvfs space;
    if (parent && statvfs(parent, &space) == 0 &&
        space.f_bavail * space.f_frsize >= bytes + SPARE_BYTES &&
        (size_t)snprintf(path, room, "%s/aomatmul-%d-XXXXXX", parent, (int)getpid()) < room &&
        mkdtemp(path))
        return true;
    path[0] = '\0';
    return false;
}

static int make_directories(rig_scratch *scratch, size_t bytes, aom_error *error)
{
    if (!make_under("/dev/shm", 0, scratch->streams, sizeof scratch->streams) &&
        !make_under("/tmp", 0, scratch->streams, sizeof scratch->streams))
        return aom_fail(error, ENOSPC, "neither /dev/shm nor /tmp is writable and has %zu MB free",
                        SPARE_BYTES / 1000000 + 1);
    if (!make_under(getenv("TMPDIR"), bytes, scratch->files, sizeof scratch->files) &&
        !make_under("/tmp", bytes, scratch->files, sizeof scratch->files) &&
        !make_under("/var/tmp", bytes, scratch->files, sizeof scratch->files))
        return aom_fail(error, ENOSPC,
                        "none of $TMPDIR, /tmp and /var/tmp is writable and has %zu MB free; "
                        "set TMPDIR to a directory that does",
                        (bytes + SPARE_BYTES) / 1000000 + 1);
    return 0;
}

static int start_janitor(rig_scratch *scratch, aom_error *error)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return aom_fail_system(error, errno, "cannot make a socket pair");
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
    char script[] = JANITOR;
    char *argv[] = {"sh", "-c", script, "sh", scratch->streams, scratch->files, NULL};
    int code = posix_spawn(&scratch->janitor, "/bin/sh", &actions, &attributes, argv, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    if (code != 0) {
        close(ends[0]);
        return aom_fail_system(error, code, "cannot run /bin/sh");
    }
    scratch->lifeline = ends[0];
    return 0;
}

int rig_scratch_create(rig_scratch *scratch, size_t file_bytes, aom_error *error)
{
    *scratch = (rig_scratch){0};
    int code = make_directories(scratch, file_bytes, error);
    if (code == 0)
        code = start_janitor(scratch, error);
    if (code != 0) {
        rmdir(scratch->streams);
        rmdir(scratch->files);
        *scratch = (rig_scratch){0};
    }
    return code;
}

void rig_scratch_remove(rig_scratch *scratch)
{
    if (scratch->janitor == 0)
        return;
    /* Closing is not enough while a forked child holds a copy. */
    shutdown(scratch->lifeline, SHUT_RDWR);
    close(scratch->lifeline);
    while (waitpid(scratch->janitor, NULL, 0) < 0 && errno == EINTR)
        continue;
    *scratch = (rig_scratch){0};
}

aom_path_text rig_scratch_file(const rig_scratch *scratch, const char *name)
{
    return aom_path_format("%s/%s", scratch->files, name);
}
