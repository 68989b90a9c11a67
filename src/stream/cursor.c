#include "stream/cursor.h"

#include "base/clock.h"
#include "stream/handle.h"
#include "stream/inspect.h"

#define STALL_TIME (500 * AOM_MS)
/* No writer publishes faster, so a longer step of its counter is not frames that went by. */
#define SHORTEST_PERIOD 50

bool aom_stall_lasts(aom_stall *stall, const aom_stream *stream, bool suspect)
{
    uint64_t count = aom_stream_count(stream);
    int64_t now = aom_now();
    if (!suspect || stall->since == 0 || stall->count != count)
        *stall = (aom_stall){count, suspect ? now : 0};
    return suspect && now - stall->since >= STALL_TIME;
}

int64_t aom_stream_written(const aom_stream *stream)
{
    const struct timespec *time = &stream->header->writetime;
    uint64_t seconds = (uint64_t)__atomic_load_n(&time->tv_sec, __ATOMIC_RELAXED);
    uint64_t rest = (uint64_t)__atomic_load_n(&time->tv_nsec, __ATOMIC_RELAXED);
    return (int64_t)((seconds * AOM_SECOND + rest) & INT64_MAX);
}

uint64_t aom_stream_take_restarts(aom_stream *stream)
{
    return atomic_exchange(&stream->restarts, 0);
}

aom_cursor aom_cursor_start(aom_stream *stream)
{
    aom_cursor cursor = {.stream = stream, .as_of = aom_now()};
    /* In this order, so that a frame after `last` never has this time. */
    cursor.written = aom_stream_written(stream);
    __atomic_thread_fence(__ATOMIC_ACQUIRE);
    cursor.after = cursor.last = aom_stream_count(stream);
    cursor.stamps = cursor.written != 0;
    return cursor;
}

/* How many frames on `count` is, or 0 if the counter has restarted. Some cameras count in 32 bits.
 */
static uint64_t frames_to(const aom_cursor *cursor, uint64_t count, bool unwritten)
{
    uint64_t step = count - cursor->last;
    if (cursor->last <= UINT32_MAX && count < cursor->last)
        step = (uint32_t)step;
    if (step <= 1)
        return step;
    if (count < cursor->last && unwritten)
        return 0;
    return step <= 2 + (uint64_t)(aom_now() - cursor->as_of) / SHORTEST_PERIOD ? step : 0;
}

bool aom_cursor_accept(aom_cursor *cursor, const aom_frame *frame, int64_t began)
{
    int64_t written = aom_stream_written(cursor->stream);
    bool unwritten = cursor->stamps && written == cursor->written;
    uint64_t step = frames_to(cursor, frame->count, unwritten);
    bool is_frame = step > 0 || (frame->count != 0 && !unwritten);
    if (step == 0)
        cursor->stream->restarts++;
    cursor->missed = step > 0 ? step - 1 : 0;
    cursor->after = cursor->last = frame->count;
    cursor->as_of = began;
    cursor->stamps = written != cursor->written;
    cursor->written = written;
    return is_frame;
}

void aom_cursor_idle(aom_cursor *cursor, int64_t began)
{
    aom_stream *stream = cursor->stream;
    uint64_t count = aom_stream_count(stream);
    /* Its writer may have died in the middle of the next, and whoever lowers the flag then reveals
     * a mixture of the two. */
    if (aom_stall_lasts(&cursor->stall, stream, count != cursor->after))
        cursor->after = count;
    if (count != cursor->last)
        return;
    cursor->as_of = began;
    /* A new time with the old count is never taken for a frame: some writers stamp after they have
     * published, and theirs would be answered twice. */
    int64_t written = aom_stream_written(stream);
    /* Or the time could be read after the flag and the count, and be the next frame's. */
    __atomic_thread_fence(__ATOMIC_ACQUIRE);
    if (!aom_stream_is_writing(stream) && aom_stream_count(stream) == count)
        cursor->written = written;
}
