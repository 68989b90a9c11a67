/* record. A reader that is slow holds up only this thread. */
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "array/json.h"
#include "base/clock.h"
#include "loop/probe/session.h"

#define RING_BYTES ((size_t)128 << 20)
/* For a reader to take what is left, once the recording has been called off. */
#define LAST_PATIENCE (2 * AOM_SECOND)

static int send_bytes(aom_session *session, int pipe, const char *bytes, size_t count,
                      aom_error *error)
{
    for (int64_t deadline = aom_now() + LAST_PATIENCE; count > 0;) {
        ssize_t written = write(pipe, bytes, count);
        if (written >= 0) {
            bytes += written;
            count -= (size_t)written;
            continue;
        }
        if (errno != EAGAIN && errno != EINTR)
            return aom_fail_system(error, errno, "cannot write the telemetry");
        int code = aom_session_check(session, error);
        if (code != 0 && aom_now() > deadline)
            return code;
        poll(&(struct pollfd){pipe, POLLOUT, 0}, 1, 50);
    }
    aom_session_advance(session);
    return 0;
}

static int send_header(aom_session *session, int pipe, aom_error *error)
{
    const aom_geometry *geometry = &session->tap->geometry;
    json_t *header =
        json_pack("{s:s, s:o, s:I, s:o, s:I}", "type", aom_type_name(geometry->type), "shape",
                  aom_shape_to_json(&geometry->input), "modes", (json_int_t)geometry->modes,
                  "output_shape", aom_shape_to_json(&geometry->output), "clock_offset_ns",
                  (json_int_t)(aom_clock_read(CLOCK_REALTIME) - aom_now()));
    char *line = json_dumps(header, JSON_COMPACT);
    json_decref(header);
    if (!line)
        return aom_fail_memory(error);
    size_t length = strlen(line);
    line[length] = '\n';
    int code = send_bytes(session, pipe, line, length + 1, error);
    free(line);
    return code;
}

static int send_slot(aom_session *session, int pipe, const aom_slot *slot, aom_error *error)
{
    int code = send_bytes(session, pipe, (const char *)slot + offsetof(aom_slot, row),
                          session->tap->record_bytes, error);
    session->done += code == 0;
    return code;
}

/* The frames just before an interruption are the ones that it was for. */
static void send_the_rest(aom_session *session, int pipe)
{
    aom_error ignored;
    aom_session_unplug(session);
    for (const aom_slot *slot; session->done < session->total &&
                               (slot = aom_tap_peek(session->tap)) &&
                               send_slot(session, pipe, slot, &ignored) == 0;)
        aom_tap_release(session->tap);
}

int aom_record_frames(aom_loop *loop, uint64_t frames, int pipe, const aom_onlooker *onlooker,
                      uint64_t *sent, aom_error *error)
{
    *sent = 0;
    struct stat file;
    if (fstat(pipe, &file) != 0 || !S_ISFIFO(file.st_mode) || fcntl(pipe, F_SETFL, O_NONBLOCK) != 0)
        return aom_fail(error, EINVAL, "a recording's descriptor must be a pipe");
    aom_session session;
    int code = aom_session_open(&session, loop, onlooker, RING_BYTES, frames, error);
    session.total = frames;
    if (code == 0)
        code = send_header(&session, pipe, error);
    while (code == 0 && session.done < frames) {
        const aom_slot *slot = NULL;
        code = aom_session_next(&session, &slot, error);
        if (code == ECANCELED)
            send_the_rest(&session, pipe);
        if (code == 0)
            code = send_slot(&session, pipe, slot, error);
    }
    *sent = session.done;
    return aom_session_close(&session, session.done == frames ? 0 : code, error);
}
