#include "bench/recorder.h"

#include <fcntl.h>
#include <poll.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include <aomatmul/sync.h>

#include "array/json.h"
#include "base/thread.h"
#include "bench/fields.h"
#include "control/client.h"

enum {
    /* More frames than a run has, and more seconds than the other contenders' turns take. */
    ENDLESS_FRAMES = 1000000000,
    ENDLESS_SECONDS = 86400,
    PIPE_BYTES = 1 << 20,
};

typedef struct record_head {
    aom_sync_row row;
    int64_t lost;
} record_head;

struct bench_recorder {
    aom_control *control;
    FILE *pipe;
    record_head *record;
    size_t record_bytes;
    pthread_t thread;
    bool threaded;
    atomic_bool stopping;
    /* The thread's, until it is joined. */
    bench_recorded recorded;
    aom_error failure;
};

/* True once the daemon's last word on the recording has come; `why` then says what it was. */
static bool has_ended(bench_recorder *self, int wait_ms, aom_error *why)
{
    while (poll(&(struct pollfd){aom_control_socket(self->control), POLLIN, 0}, 1, wait_ms) > 0) {
        aom_message result = {0};
        aom_progress progress;
        if (aom_control_receive(self->control, &result, &progress, why) != 0)
            return true;
        bool ended = result.body != NULL;
        if (ended)
            aom_error_set(why, EIO, "%s", bench_text(result.body, "ended"));
        aom_message_clear(&result);
        if (ended)
            return true;
    }
    return false;
}

static void *drain(void *argument)
{
    bench_recorder *self = argument;
    aom_error why = {EIO, "the daemon sent no more"};
    bool ended = false;
    while (fread(self->record, self->record_bytes, 1, self->pipe) == 1) {
        self->recorded.frames++;
        self->recorded.lost += (size_t)self->record->lost;
        /* Unread reports of progress would fill the socket. */
        ended = ended || has_ended(self, 0, &why);
    }
    if (self->stopping)
        return NULL;
    if (!ended)
        has_ended(self, -1, &why);
    self->failure = why;
    return NULL;
}

static int request(bench_recorder *self, const char *loop, aom_error *error)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return aom_fail_system(error, errno, "cannot create a pipe");
    fcntl(ends[0], F_SETPIPE_SZ, PIPE_BYTES);
    self->pipe = fdopen(ends[0], "r");
    if (!self->pipe)
        close(ends[0]);
    aom_message message = aom_request_create("record", loop);
    json_object_set_new(message.body, "frames", json_integer(ENDLESS_FRAMES));
    json_object_set_new(message.body, "timeout", json_integer(ENDLESS_SECONDS));
    int code =
        self->pipe ? aom_request_add_descriptor(&message, ends[1], error) : aom_fail_memory(error);
    close(ends[1]);
    if (code == 0)
        code = aom_control_send(self->control, &message, error);
    aom_message_clear(&message);
    return code;
}

static int read_header(bench_recorder *self, aom_error *error)
{
    char line[1024];
    json_t *header = fgets(line, sizeof line, self->pipe) ? json_loads(line, 0, NULL) : NULL;
    if (!header)
        return has_ended(self, -1, error) ? EIO : aom_fail(error, EIO, "the daemon sent nothing");
    aom_type type = AOM_FLOAT32;
    aom_shape input, output;
    size_t modes = (size_t)json_integer_value(json_object_get(header, "modes"));
    int code = aom_type_from_name(bench_text(header, "type"), &type, error);
    if (code == 0)
        code = aom_shape_from_json(json_object_get(header, "shape"), &input, error);
    if (code == 0)
        code = aom_shape_from_json(json_object_get(header, "output_shape"), &output, error);
    json_decref(header);
    if (code != 0)
        return code;
    self->record_bytes = sizeof(record_head) + aom_shape_count(&input) * aom_type_size(type) +
                         (2 * modes + aom_shape_count(&output)) * sizeof(float);
    self->record = malloc(self->record_bytes);
    return self->record ? 0 : aom_fail_memory(error);
}

int bench_recorder_start(const char *socket, const char *loop, const bench_placement *placement,
                         bench_recorder **recorder, aom_error *error)
{
    bench_recorder *self = calloc(1, sizeof *self);
    if (!self)
        return aom_fail_memory(error);
    int code = aom_control_connect(socket, &self->control, error);
    if (code == 0)
        code = request(self, loop, error);
    if (code == 0)
        code = read_header(self, error);
    if (code == 0)
        code = aom_thread_start(&self->thread, "recorder", drain, self, error);
    if (code == 0) {
        self->threaded = true;
        pthread_setaffinity_np(self->thread, sizeof placement->spare, &placement->spare);
        *recorder = self;
        return 0;
    }
    bench_recorder_stop(self, &(bench_recorded){0}, NULL);
    return aom_fail_within(error, code, "cannot record");
}

int bench_recorder_stop(bench_recorder *recorder, bench_recorded *recorded, aom_error *error)
{
    if (!recorder)
        return 0;
    recorder->stopping = true;
    if (recorder->threaded) {
        aom_control_cancel(recorder->control);
        pthread_join(recorder->thread, NULL);
    }
    *recorded = recorder->recorded;
    int code = recorder->failure.code;
    if (code != 0)
        aom_error_set(error, code, "the recording ended early: %s", recorder->failure.message);
    if (recorder->pipe)
        fclose(recorder->pipe);
    aom_control_close(recorder->control);
    free(recorder->record);
    free(recorder);
    return code;
}
