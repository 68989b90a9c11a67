#include "rig/camera.h"

#include <inttypes.h>
#include <string.h>

#include "base/clock.h"
#include "rig/interrupt.h"

/* The longest that an interrupt goes unnoticed. */
#define SLICE (50 * AOM_MS)

int rig_camera_create(rig_camera *camera, const char *directory, const char *input, aom_type type,
                      const aom_shape *shape, aom_error *error)
{
    *camera = (rig_camera){.semaphore = -1};
    aom_stream_spec spec = {.type = type, .shape = *shape, .replace = true};
    return aom_stream_create(directory, input, &spec, &camera->input, error);
}

int rig_camera_watch(rig_camera *camera, const char *directory, const char *output,
                     aom_error *error)
{
    aom_stream_close(camera->output);
    camera->output = NULL;
    camera->semaphore = -1;
    int code = aom_stream_open(directory, output, &camera->output, error);
    if (code != 0)
        return code;
    const aom_stream_info *info = aom_stream_describe(camera->output);
    if (info->type != AOM_FLOAT32 || info->trace_entries == 0)
        return aom_fail(error, EINVAL, "stream \"%s\" must be float32 and have a process trace",
                        output);
    camera->newest = aom_stream_count(camera->output);
    return camera->spin ? 0 : aom_stream_claim(camera->output, -1, &camera->semaphore, error);
}

void rig_camera_close(rig_camera *camera)
{
    aom_stream_close(camera->input);
    aom_stream_close(camera->output);
    aom_stream_close(camera->progress);
    *camera = (rig_camera){0};
}

int rig_camera_pause(const rig_camera *camera, int64_t due, aom_error *error)
{
    for (;;) {
        int code = rig_interrupt_check(error);
        int64_t left = due - aom_now();
        if (code != 0 || left <= 0)
            return code;
        if (camera->spin)
            aom_relax();
        else
            aom_sleep(aom_earlier(left, SLICE));
    }
}

static size_t frame_bytes(const aom_stream *stream)
{
    const aom_stream_info *info = aom_stream_describe(stream);
    return info->frame_pixels * aom_type_size(info->type);
}

int rig_camera_slice(rig_camera *camera, const char *directory, const char *progress, size_t slices,
                     int64_t readout, aom_error *error)
{
    camera->slices = slices;
    camera->readout = readout;
    aom_stream_spec spec = {.type = AOM_UINT64, .shape = {2, {1, 1}}, .replace = true};
    return aom_stream_create(directory, progress, &spec, &camera->progress, error);
}

/* All but the announcement of the last slice. */
static void read_out(const rig_camera *camera, char *to, const char *from)
{
    const aom_stream_info *info = aom_stream_describe(camera->input);
    size_t size = aom_type_size(info->type), done = 0;
    int64_t start = aom_now();
    for (size_t slice = 1; slice <= camera->slices; slice++) {
        size_t end = info->frame_pixels * slice / camera->slices;
        aom_stream_announce(camera->progress, camera->input, done);
        rig_camera_pause(camera, start + camera->readout * (int64_t)slice / (int64_t)camera->slices,
                         NULL);
        memcpy(to + done * size, from + done * size, (end - done) * size);
        done = end;
    }
}

void rig_camera_send(rig_camera *camera, const void *pixels)
{
    void *frame = aom_stream_begin_write(camera->input);
    if (camera->progress)
        read_out(camera, frame, pixels);
    else
        memcpy(frame, pixels, frame_bytes(camera->input));
    camera->count = aom_stream_count(camera->input) + 1;
    /* Pixels still in the store buffer are not yet in place. */
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
    camera->sent = aom_now();
    if (camera->progress)
        aom_stream_announce(camera->progress, camera->input,
                            aom_stream_describe(camera->input)->frame_pixels);
    aom_stream_end_write(camera->input, NULL);
}

static bool take(rig_camera *camera, int64_t timeout_ns, float *command, rig_answer *answer)
{
    aom_frame frame;
    if (aom_stream_wait(camera->output, camera->semaphore, camera->newest,
                        camera->spin ? timeout_ns : 0, timeout_ns, &frame) != 0)
        return false;
    int64_t seen = aom_now();
    aom_trace_entry trace = {0};
    aom_stream_trace(camera->output, 0, &trace);
    if (command)
        memcpy(command, frame.pixels, frame_bytes(camera->output));
    if (!aom_stream_intact(camera->output, &frame))
        return false;
    camera->newest = frame.count;
    if (answer)
        *answer = (rig_answer){.count = trace.count, .seen = seen};
    return true;
}

int rig_camera_next(rig_camera *camera, int64_t timeout_ns, float *command, rig_answer *answer,
                    aom_error *error)
{
    int64_t deadline = aom_later(aom_now(), timeout_ns), left = timeout_ns;
    while (!take(camera, aom_earlier(left, SLICE), command, answer)) {
        int code = rig_interrupt_check(error);
        if (code != 0)
            return code;
        left = deadline - aom_now();
        if (left <= 0)
            return aom_fail(error, ETIMEDOUT, "stream \"%s\" got no command for frame %" PRIu64,
                            aom_stream_describe(camera->output)->name, camera->count);
    }
    return 0;
}

int rig_camera_await(rig_camera *camera, int64_t timeout_ns, float *command, rig_answer *answer,
                     aom_error *error)
{
    int64_t deadline = aom_later(aom_now(), timeout_ns);
    rig_answer found = {0};
    int code;
    do
        code = rig_camera_next(camera, deadline - aom_now(), command, &found, error);
    while (code == 0 && found.count != camera->count);
    if (code == 0 && answer)
        *answer = found;
    return code;
}
