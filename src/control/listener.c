#include "control/listener.h"

#include <fcntl.h>
#include <libgen.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"

/* A daemon that was killed keeps its lock until the kernel has taken its memory back. */
#define DYING_TIME (2 * AOM_SECOND)

typedef struct lock_path {
    char text[sizeof(struct sockaddr_un) + 8];
} lock_path;

static lock_path lock_path_of(const aom_listener *listener)
{
    lock_path path;
    snprintf(path.text, sizeof path.text, "%s.lock", listener->address.sun_path);
    return path;
}

static bool is_at(const char *path, const struct stat *file)
{
    struct stat found;
    return lstat(path, &found) == 0 && found.st_dev == file->st_dev && found.st_ino == file->st_ino;
}

static bool holds_lock_file(const aom_listener *listener)
{
    struct stat file;
    return fstat(listener->lock, &file) == 0 && is_at(lock_path_of(listener).text, &file);
}

static int refuse_lock(const aom_listener *listener, int code, aom_error *error)
{
    lock_path path = lock_path_of(listener);
    if (code == EWOULDBLOCK)
        return aom_fail(error, EADDRINUSE,
                        "another aomatmuld is using %s; stop it, or set another `socket`",
                        listener->address.sun_path);
    if (access(path.text, F_OK) == 0)
        return aom_fail_system(error, code,
                               "cannot lock %s; if another user's aomatmuld left it, remove it and "
                               "the socket",
                               path.text);
    return aom_fail_system(error, code,
                           "cannot create %s; set `socket` to a path in a folder that this user "
                           "may write to",
                           path.text);
}

static int take_lock(aom_listener *listener, aom_error *error)
{
    lock_path path = lock_path_of(listener), folder = path;
    mkdir(dirname(folder.text), 0755);
    for (;;) {
        listener->lock =
            open(path.text, O_RDONLY | O_CREAT | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK, 0660);
        if (listener->lock < 0)
            return refuse_lock(listener, errno, error);
        int code = flock(listener->lock, LOCK_EX | LOCK_NB) == 0 ? 0 : errno;
        /* A daemon that was stopping may have removed the file between the open and the lock. */
        if (code == 0 && holds_lock_file(listener))
            return 0;
        close(listener->lock);
        if (code != 0)
            return refuse_lock(listener, code, error);
    }
}

static bool someone_listens(const struct sockaddr_un *address)
{
    int probe = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    bool dead = connect(probe, (const struct sockaddr *)address, sizeof *address) != 0 &&
                errno == ECONNREFUSED;
    close(probe);
    return !dead;
}

static int clear_path(const struct sockaddr_un *address, aom_error *error)
{
    const char *path = address->sun_path;
    struct stat file;
    if (lstat(path, &file) != 0)
        return 0;
    if (!S_ISSOCK(file.st_mode))
        return aom_fail(error, EEXIST, "%s exists and is not a socket; set another `socket`", path);
    if (someone_listens(address))
        return aom_fail(error, EADDRINUSE, "another program is using %s; set another `socket`",
                        path);
    return unlink(path) == 0 ? 0 : aom_fail_system(error, errno, "cannot replace %s", path);
}

static int try_claim(aom_listener *listener, aom_error *error)
{
    int code = take_lock(listener, error);
    if (code == 0 && (code = clear_path(&listener->address, error)) != 0)
        aom_listener_withdraw(listener);
    return code;
}

int aom_listener_claim(aom_listener *listener, const char *path, aom_error *error)
{
    *listener = (aom_listener){.lock = -1, .socket = -1};
    int code = aom_wire_address(path, &listener->address, error);
    if (code != 0)
        return code;
    int64_t deadline = aom_now() + DYING_TIME;
    while ((code = try_claim(listener, error)) == EADDRINUSE && aom_now() < deadline)
        aom_sleep(20 * AOM_MS);
    return code;
}

bool aom_listener_is_claimed(const char *path)
{
    aom_listener other = {0};
    if (aom_wire_address(path, &other.address, NULL) != 0)
        return false;
    int lock = open(lock_path_of(&other).text, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    if (lock < 0)
        return false;
    bool held = flock(lock, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    close(lock);
    return held;
}

int aom_listener_listen(aom_listener *listener, aom_error *error)
{
    const char *path = listener->address.sun_path;
    listener->socket = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    /* Nobody can connect before listen, so the umask's mode is never the one that counts. */
    if (listener->socket < 0 ||
        bind(listener->socket, (struct sockaddr *)&listener->address, sizeof listener->address) ||
        lstat(path, &listener->file) || chmod(path, 0660) || listen(listener->socket, SOMAXCONN))
        return aom_fail_system(error, errno, "cannot listen on %s", path);
    return 0;
}

/* If someone has removed the files, those that are there now are another daemon's. */
void aom_listener_withdraw(aom_listener *listener)
{
    if (is_at(listener->address.sun_path, &listener->file))
        unlink(listener->address.sun_path);
    if (holds_lock_file(listener))
        unlink(lock_path_of(listener).text);
    close(listener->lock);
}
