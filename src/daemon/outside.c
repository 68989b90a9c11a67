#include "daemon/outside.h"

#include <signal.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/path.h"
#include "control/client.h"
#include "control/listener.h"
#include "daemon/config.h"

#define LONGEST_STOP (100 * AOM_SECOND)

static pid_t owner_of(const aom_control *control)
{
    struct ucred peer = {0};
    socklen_t size = sizeof peer;
    getsockopt(aom_control_socket(control), SOL_SOCKET, SO_PEERCRED, &peer, &size);
    return peer.pid;
}

/* An edited `socket` may be another daemon's. */
static int reach(const char *path, pid_t daemon, aom_control **control, aom_error *error)
{
    int code = aom_control_connect(path, control, error);
    if (code == 0 && owner_of(*control) != daemon)
        code = aom_fail(error, ESRCH, "%s belongs to process %d, not %d", path,
                        (int)owner_of(*control), (int)daemon);
    if (code == 0)
        return 0;
    return aom_fail(error, code, "%s; a change of `socket` needs a restart", error->message);
}

int aom_reload_request(const char *config_path, pid_t daemon, aom_error *error)
{
    aom_config config;
    int code = aom_config_read(config_path, &config, error);
    if (code != 0) {
        /* There is no socket to ask. The daemon will refuse the file too, and say so in its status.
         */
        kill(daemon, SIGHUP);
        return code;
    }
    aom_control *control = NULL;
    code = reach(config.socket, daemon, &control, error);
    if (code == 0)
        code = aom_control_request(control, &(aom_call){.json = "{\"command\": \"reload\"}"}, NULL,
                                   error);
    aom_control_close(control);
    aom_config_free(&config);
    return code;
}

/* One that has ended may stay a while, until its parent asks why. */
static bool is_running(pid_t process)
{
    char exe[1];
    return kill(process, 0) == 0 &&
           (readlink(aom_path_format("/proc/%d/exe", (int)process).text, exe, sizeof exe) >= 0 ||
            errno != ENOENT);
}

/* One that is starting is waited for. ENOENT if there is none. */
static int find_daemon(const char *path, pid_t *daemon, aom_error *error)
{
    for (int64_t deadline = aom_now() + LONGEST_STOP; aom_now() < deadline;
         aom_sleep(20 * AOM_MS)) {
        aom_control *control = NULL;
        int code = aom_control_connect(path, &control, error);
        *daemon = code == 0 ? owner_of(control) : 0;
        aom_control_close(control);
        if (code != ENOENT && code != ECONNREFUSED)
            return code;
        if (!aom_listener_is_claimed(path))
            return ENOENT;
    }
    return aom_fail(error, ETIMEDOUT, "it is still starting; send it SIGTERM");
}

int aom_stop_request(const char *config_path, aom_error *error)
{
    aom_config config;
    int code = aom_config_read(config_path, &config, error);
    if (code != 0)
        return code;
    pid_t daemon = 0;
    code = find_daemon(config.socket, &daemon, error);
    aom_config_free(&config);
    if (code != 0)
        return code == ENOENT ? 0 : code;
    if (daemon < 1)
        return aom_fail(error, ESRCH, "the daemon's process cannot be seen from here");
    if (kill(daemon, SIGTERM) != 0)
        return aom_fail_system(error, errno, "process %d", (int)daemon);
    for (int64_t deadline = aom_now() + LONGEST_STOP; is_running(daemon); aom_sleep(5 * AOM_MS))
        if (aom_now() > deadline)
            return aom_fail(error, ETIMEDOUT, "process %d does not end", (int)daemon);
    return 0;
}
