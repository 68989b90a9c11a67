#include "daemon/reload_client.h"

#include <signal.h>
#include <sys/socket.h>

#include "control/client.h"
#include "daemon/config.h"

/* An edited `socket` may be another daemon's. */
static int reach(const char *path, pid_t daemon, aom_control **control, aom_error *error)
{
    int code = aom_control_connect(path, control, error);
    struct ucred peer = {0};
    socklen_t size = sizeof peer;
    if (code == 0)
        getsockopt(aom_control_socket(*control), SOL_SOCKET, SO_PEERCRED, &peer, &size);
    if (code == 0 && peer.pid != daemon)
        code = aom_fail(error, ESRCH, "%s belongs to process %d, not %d", path, (int)peer.pid,
                        (int)daemon);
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
