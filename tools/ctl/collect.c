#include "ctl/collect.h"

#include <poll.h>
#include <unistd.h>

#include "ctl/signals.h"
#include "kit/progress.h"

/* How long a daemon that was asked to end may stay silent. */
#define GRACE_MS 5000

enum {
    SOCKET,
    SIGNALS,
    PIPE,
    WATCHED
};

typedef struct collection {
    aom_control *control;
    const ctl_tap *tap;
    struct pollfd watched[WATCHED];
    kit_progress meter;
    bool cancelled, interrupted;
} collection;

static void cancel(collection *it)
{
    if (!it->cancelled)
        aom_control_cancel(it->control);
    it->cancelled = true;
}

static bool read_tap(collection *it)
{
    if (!it->tap || it->watched[PIPE].fd < 0)
        return false;
    ctl_flow flow = it->tap->read(it->tap->context);
    if (flow == CTL_ENOUGH)
        cancel(it);
    if (flow == CTL_DRAINED)
        it->watched[PIPE].fd = -1;
    return flow == CTL_MORE || flow == CTL_ENOUGH;
}

static int step(collection *it, aom_message *result, aom_error *error)
{
    int ready = poll(it->watched, WATCHED, it->cancelled ? GRACE_MS : -1);
    if (ready < 0)
        return errno == EINTR ? 0 : aom_fail_system(error, errno, "cannot wait for the daemon");
    if (ready == 0)
        return aom_fail(error, ETIMEDOUT, "the daemon was asked to end early, and did not answer");
    if (it->watched[SIGNALS].revents && ctl_signals_take(it->watched[SIGNALS].fd) != 0) {
        it->interrupted = true;
        cancel(it);
    }
    if (it->watched[PIPE].revents)
        read_tap(it);
    if (!it->watched[SOCKET].revents)
        return 0;
    aom_progress progress = {0};
    int code = aom_control_receive(it->control, result, &progress, error);
    if (code == 0 && !result->body)
        kit_progress_show(&it->meter, progress);
    return code;
}

int ctl_collect(ctl_session *session, aom_message *request, const ctl_tap *tap, aom_message *result,
                bool *interrupted, aom_error *error)
{
    *result = (aom_message){0};
    collection it = {.control = session->control,
                     .tap = tap,
                     .watched = {[SOCKET] = {aom_control_socket(session->control), POLLIN, 0},
                                 [SIGNALS] = {-1, POLLIN, 0},
                                 [PIPE] = {tap ? tap->pipe : -1, POLLIN, 0}},
                     .meter = {.label = session->command}};
    int code = ctl_signals_divert(NULL, &it.watched[SIGNALS].fd, error);
    if (code != 0) {
        aom_message_clear(request);
        return code;
    }
    code = aom_control_send(it.control, request, error);
    while (code == 0 && !result->body)
        code = step(&it, result, error);
    /* The reply may have overtaken what was written before it. */
    while (read_tap(&it))
        continue;
    kit_progress_end(&it.meter);
    close(it.watched[SIGNALS].fd);
    if (interrupted)
        *interrupted = it.interrupted;
    return code != 0 && it.interrupted ? aom_fail(error, EINTR, "interrupted") : code;
}
