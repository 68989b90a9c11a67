#include "ctl/record/feed.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "array/array.h"
#include "ctl/fields.h"

enum {
    PIPE_BYTES = 1 << 20, /* the most that Linux gives any user by default */
    SMALLEST_PIPE = 1 << 16,
};

int ctl_feed_open(ctl_feed *feed, aom_message *request, aom_error *error)
{
    *feed = (ctl_feed){.pipe = -1, .buffer = malloc(PIPE_BYTES), .room = PIPE_BYTES};
    int ends[2];
    if (!feed->buffer)
        return aom_fail_memory(error);
    if (pipe2(ends, O_CLOEXEC) != 0)
        return aom_fail_system(error, errno, "cannot make a pipe");
    feed->pipe = ends[0];
    fcntl(feed->pipe, F_SETFL, O_NONBLOCK);
    for (int size = PIPE_BYTES; size > SMALLEST_PIPE && fcntl(feed->pipe, F_SETPIPE_SZ, size) < 0;)
        size /= 2;
    int code = aom_request_add_descriptor(request, ends[1], error);
    close(ends[1]);
    return code;
}

static int parse_layout(const json_t *line, ctl_layout *layout, size_t *record, aom_error *error)
{
    *layout = (ctl_layout){.pixels = ctl_shape_at(line, "shape"),
                           .modes = {1, {(size_t)ctl_count_at(line, "modes")}},
                           .command = ctl_shape_at(line, "output_shape"),
                           .clock_offset = ctl_count_at(line, "clock_offset_ns")};
    size_t pixels = 0, modes = 0, command = 0;
    int code = aom_type_from_name(ctl_text_at(line, "type"), &layout->type, error);
    if (code == 0)
        code = aom_array_bytes(layout->type, &layout->pixels, &pixels, error);
    if (code == 0)
        code = aom_array_bytes(AOM_FLOAT32, &layout->modes, &modes, error);
    if (code == 0)
        code = aom_array_bytes(AOM_FLOAT32, &layout->command, &command, error);
    *record = sizeof(aom_sync_row) + sizeof(int64_t) + pixels + 2 * modes + command;
    return code;
}

static int take_layout(ctl_feed *feed, aom_error *error)
{
    const char *end = memchr(feed->buffer, '\n', feed->end);
    if (!end && feed->end < feed->room)
        return 0;
    feed->start = end ? (size_t)(end - feed->buffer) + 1 : 0;
    json_t *line = json_loadb(feed->buffer, feed->start, 0, NULL);
    size_t record = 0;
    int code = parse_layout(line, &feed->layout, &record, error);
    json_decref(line);
    if (code != 0)
        return aom_fail_within(error, EPROTO, "the telemetry's first line is not understood");
    char *larger = realloc(feed->buffer, feed->room + record);
    if (!larger)
        return aom_fail_memory(error);
    feed->buffer = larger;
    feed->room += record;
    feed->record = record;
    return 0;
}

int ctl_feed_read(ctl_feed *feed, ctl_flow *flow, aom_error *error)
{
    if (feed->start > 0)
        memmove(feed->buffer, feed->buffer + feed->start, feed->end - feed->start);
    feed->end -= feed->start;
    feed->start = 0;
    ssize_t got = read(feed->pipe, feed->buffer + feed->end, feed->room - feed->end);
    *flow = got > 0 ? CTL_MORE : got == 0 ? CTL_DRAINED : CTL_DRY;
    int code = got < 0 && errno != EAGAIN && errno != EINTR
                   ? aom_fail_system(error, errno, "cannot read the telemetry")
                   : 0;
    feed->end += got > 0 ? (size_t)got : 0;
    if (code == 0 && feed->record == 0)
        code = take_layout(feed, error);
    if (code != 0) {
        *flow = CTL_DRAINED;
        close(feed->pipe);
        feed->pipe = -1;
    }
    return code;
}

bool ctl_feed_next(ctl_feed *feed, ctl_frame *frame)
{
    if (feed->record == 0 || feed->end - feed->start < feed->record)
        return false;
    const ctl_layout *layout = &feed->layout;
    const char *record = feed->buffer + feed->start;
    size_t modes = aom_shape_count(&layout->modes) * sizeof(float);
    memcpy(&frame->row, record, sizeof frame->row);
    memcpy(&frame->lost, record + sizeof frame->row, sizeof frame->lost);
    frame->pixels = record + sizeof frame->row + sizeof frame->lost;
    frame->modes = frame->pixels + aom_shape_count(&layout->pixels) * aom_type_size(layout->type);
    frame->state = frame->modes + modes;
    frame->command = frame->state + modes;
    feed->start += feed->record;
    return true;
}

void ctl_feed_close(ctl_feed *feed)
{
    if (feed->pipe >= 0)
        close(feed->pipe);
    free(feed->buffer);
}
