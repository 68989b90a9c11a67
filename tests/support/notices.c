#include "support/notices.h"

#include <inttypes.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>

#include "control/wire.h"

int notices_launch(scene *self, int64_t watchdog_interval)
{
    aom_error error;
    struct sockaddr_un address;
    assert_ok(aom_wire_address(path_in(self->scratch.streams, "notify").text, &address, &error));
    int listener = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    assert_int_equal(bind(listener, (struct sockaddr *)&address, sizeof address), 0);
    scene_configure(self);
    setenv("NOTIFY_SOCKET", address.sun_path, 1);
    unsetenv("WATCHDOG_PID");
    if (watchdog_interval > 0)
        setenv("WATCHDOG_USEC", aom_path_format("%" PRId64, watchdog_interval / AOM_US).text, 1);
    int code = rig_daemon_spawn(&self->daemon, &error);
    unsetenv("NOTIFY_SOCKET");
    unsetenv("WATCHDOG_USEC");
    assert_ok(code);
    return listener;
}

finding notices_next(int socket, int64_t timeout)
{
    finding notice = {""};
    if (poll(&(struct pollfd){socket, POLLIN, 0}, 1, (int)(timeout / AOM_MS)) == 1)
        assert_true(recv(socket, notice.text, sizeof notice.text - 1, 0) > 0);
    return notice;
}

finding notices_await(int socket, const char *part)
{
    for (int64_t deadline = aom_now() + PATIENCE; aom_now() < deadline;) {
        finding notice = notices_next(socket, AOM_SECOND);
        if (strstr(notice.text, part))
            return notice;
    }
    fail_because("the daemon never sent \"%s\"", part);
}
