#include "control/listener.h"

#include <fcntl.h>
#include <libgen.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct lock_path {
    char text[sizeof(struct sockaddr_un) + 8];
} lock_path;

static lock_path lock_path_of(const aom_listener *listener)
{
    lock_path path;
    snprintf(path.text, sizeof path.text, "%s.lock", listener->address.sun_path);
    return path;
}

static int take_lock(aom_listener *listener, aom_error *error)
{
    const char *socket_path = listener->address.sun_path;
    lock_path path = lock_path_of(listener), folder = path;
    mkdir(dirname(folder.text), 0755);
    for (;;) {
        listener->lock = open(path.text, O_RDONLY | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0660);
        if (listener->lock < 0)
            return aom_fail_system(error, errno,
                                   "cannot create %s; set `socket` to a path in a folder that "
                                   "this user may write to",
                                   path.text);
        if (flock(listener->lock, LOCK_EX | LOCK_NB) != 0) {
            close(listener->lock);
            return aom_fail(error, EADDRINUSE,
                            "another aomatmuld is using %s; stop it, or set another `socket`",
                            socket_path);
        }
        /* A daemon that was stopping may have removed the file between the open and the lock. */
        struct stat file;
        if (fstat(listener->lock, &file) != 0 || file.st_nlink > 0)
            return 0;
        close(listener->lock);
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

int aom_listener_claim(aom_listener *listener, const char *path, aom_error *error)
{
    listener->socket = -1;
    int code = aom_wire_address(path, &listener->address, error);
    if (code == 0)
        code = take_lock(listener, error);
    if (code != 0)
        return code;
    code = clear_path(&listener->address, error);
    if (code != 0)
        aom_listener_withdraw(listener);
    return code;
}

int aom_listener_listen(aom_listener *listener, aom_error *error)
{
    const char *path = listener->address.sun_path;
    listener->socket = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    /* Nobody can connect before listen, so the umask's mode is never the one that counts. */
    if (listener->socket < 0 ||
        bind(listener->socket, (struct sockaddr *)&listener->address, sizeof listener->address) ||
        chmod(path, 0660) || listen(listener->socket, SOMAXCONN))
        return aom_fail_system(error, errno, "cannot listen on %s", path);
    return 0;
}

void aom_listener_withdraw(aom_listener *listener)
{
    if (listener->socket >= 0)
        unlink(listener->address.sun_path);
    unlink(lock_path_of(listener).text);
    close(listener->lock);
}
