/* Publishing a frame. Whatever the format lets wait is done after cnt0 has moved. */
#include "base/clock.h"
#include "base/error.h"
#include "stream/handle.h"

/* The offset changes only when the clock is set. */
#define TAI_OFFSET_LIFE AOM_SECOND
#define UNDISTURBED (5 * AOM_US)
enum {
    TAI_OFFSET_TRIES = 3
};

void aom_stream_measure_tai_offset(aom_stream *stream)
{
    for (int i = 0; i < TAI_OFFSET_TRIES; i++) {
        int64_t before = aom_now(), tai = aom_clock_read(CLOCK_TAI), after = aom_now();
        stream->tai_offset = tai - (before + after) / 2;
        stream->tai_offset_taken = tai;
        if (after - before < UNDISTURBED)
            return;
    }
}

void *aom_stream_begin_write(aom_stream *stream)
{
    const aom_layout *layout = &stream->layout;
    milk_header *header = stream->header;
    __atomic_store_n(&header->write, 1, __ATOMIC_RELAXED);
    /* Whoever sees one new pixel then sees the flag. */
    __atomic_thread_fence(__ATOMIC_RELEASE);
    if (layout->info.ring_depth > 1)
        stream->slice =
            (__atomic_load_n(&header->cnt1, __ATOMIC_RELAXED) + 1) % layout->info.ring_depth;
    if (!layout->pixels)
        return NULL;
    return stream->map + layout->pixels + stream->slice * layout->frame_bytes;
}

static unsigned char *trace_entry(const aom_stream *stream, size_t index)
{
    return stream->map + stream->layout.trace + index * sizeof(milk_trace_entry);
}

static bool is_traced(const aom_stream *stream, size_t index)
{
    return aom_pid_load(trace_entry(stream, index) + offsetof(milk_trace_entry, pid)) != 0;
}

/* Each entry is a cache line, so stop where both chains have ended. */
static void pass_trace_on(aom_stream *stream, const aom_stream *input)
{
    size_t ours = stream->layout.info.trace_entries, theirs = input->layout.info.trace_entries;
    size_t shared = ours < theirs ? ours : theirs, used = 0;
    while (used + 1 < shared && (is_traced(input, used) || is_traced(stream, used + 1)))
        used++;
    if (used > 0)
        memmove(trace_entry(stream, 1), trace_entry(input, 0), used * sizeof(milk_trace_entry));
}

static void record_trace(aom_stream *stream, const aom_trigger *trigger, int64_t now)
{
    if (trigger->input)
        pass_trace_on(stream, trigger->input);
    milk_trace_entry entry = {
        .mode = trigger->semaphore >= 0 ? MILK_TRIGGER_SEMAPHORE : MILK_TRIGGER_COUNT,
        .pid = stream->pid,
        .inode = trigger->input ? trigger->input->layout.info.inode : 0,
        .started = aom_timespec(aom_earlier(trigger->start_ns + stream->tai_offset, now)),
        .published = aom_timespec(now),
        .semaphore = trigger->semaphore,
        .status = MILK_TRIGGERED,
        .count = trigger->count,
    };
    memcpy(trace_entry(stream, 0), &entry, sizeof entry);
}

static void record_history(aom_stream *stream)
{
    const aom_layout *layout = &stream->layout;
    milk_header *header = stream->header;
    size_t slot = (size_t)__atomic_load_n(&header->CBindex, __ATOMIC_RELAXED) + 1;
    if (slot >= layout->info.history_depth)
        slot = 0;
    memcpy(stream->map + layout->history + slot * layout->data_bytes, stream->map + layout->pixels,
           layout->data_bytes);
    header->CBcycle += slot == 0;
    __atomic_store_n(&header->CBindex, (uint32_t)slot, __ATOMIC_RELEASE);
}

static void record_slice(aom_stream *stream, uint64_t count, const struct timespec *time)
{
    const aom_layout *layout = &stream->layout;
    size_t slice = stream->slice;
    memcpy(stream->map + layout->slice_atimes + slice * sizeof *time, time, sizeof *time);
    memcpy(stream->map + layout->slice_writetimes + slice * sizeof *time, time, sizeof *time);
    memcpy(stream->map + layout->slice_counts + slice * sizeof count, &count, sizeof count);
}

static void record_write(aom_stream *stream, uint64_t count, const struct timespec *time)
{
    milk_write_log_position *position = (milk_write_log_position *)(stream->header + 1);
    size_t index = (size_t)__atomic_load_n(&position->index, __ATOMIC_RELAXED) + 1;
    if (index >= MILK_WRITE_LOG_ENTRIES)
        index = 0;
    milk_write_log_entry entry = {.count = count, .pid = stream->pid, .time = *time};
    memcpy(stream->map + stream->layout.write_log + index * sizeof entry, &entry, sizeof entry);
    position->cycle += index == 0;
    __atomic_store_n(&position->index, (uint32_t)index, __ATOMIC_RELEASE);
}

static void post(aom_stream *stream, size_t index)
{
    unsigned char *writer = aom_writer_entry(stream, index);
    if (aom_semaphore_post(&stream->semaphores[index]) && aom_pid_load(writer) != stream->pid)
        aom_pid_store(writer, stream->pid);
}

static void post_all(aom_stream *stream)
{
    size_t count = stream->layout.info.semaphores;
    /* A reader that drains a full semaphore must either see the frame or be posted again. */
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
    for (size_t i = 0; i < count; i++)
        if (!stream->semaphores[i].reserved)
            post(stream, i);
    aom_semaphore_post(&stream->semaphores[count]);
}

void aom_stream_end_write(aom_stream *stream, const aom_trigger *trigger)
{
    const aom_layout *layout = &stream->layout;
    milk_header *header = stream->header;
    /* Part of the frame may be gone. The flag stays up, so that no reader takes the rest. */
    if (aom_stream_is_lost(stream))
        return;
    if (layout->history && layout->pixels)
        record_history(stream);

    int64_t now = aom_clock_read(CLOCK_TAI);
    struct timespec time = aom_timespec(now);
    if (trigger && layout->trace)
        record_trace(stream, trigger, now);
    header->atime = time;
    header->writetime = time;

    uint64_t count = __atomic_load_n(&header->cnt0, __ATOMIC_RELAXED) + 1;
    if (layout->info.ring_depth > 0) {
        if (layout->slice_counts)
            record_slice(stream, count, &time);
        __atomic_store_n(&header->cnt1, stream->slice, __ATOMIC_RELEASE);
    }
    __atomic_store_n(&header->cnt0, count, __ATOMIC_RELEASE);
    __atomic_store_n(&header->write, 0, __ATOMIC_RELEASE);

    if (layout->write_log)
        record_write(stream, count, &time);
    post_all(stream);
    /* Unsigned, so that a clock set back counts too. */
    if (trigger && (uint64_t)(now - stream->tai_offset_taken) > (uint64_t)TAI_OFFSET_LIFE)
        aom_stream_measure_tai_offset(stream);
}

int aom_stream_write(aom_stream *stream, const void *pixels, const aom_trigger *trigger,
                     aom_error *error)
{
    const aom_stream_info *info = &stream->layout.info;
    if (aom_stream_is_lost(stream))
        return aom_stream_refuse_lost(stream, error);
    /* The kernel may have been half-way through clearing a page when the input was last checked. */
    if (trigger && trigger->input && aom_stream_is_lost(trigger->input))
        return aom_stream_refuse_lost(trigger->input, error);
    void *frame = stream->layout.pixels ? aom_stream_begin_write(stream) : NULL;
    if (!frame)
        return aom_fail(error, ENOTSUP,
                        "stream \"%s\" keeps its pixels on CUDA device %d; "
                        "only streams in host memory can be written",
                        info->name, info->location);
    memcpy(frame, pixels, stream->layout.frame_bytes);
    aom_stream_end_write(stream, trigger);
    return stream->ward->lost ? aom_stream_refuse_lost(stream, error) : 0;
}

void aom_stream_sem_post(aom_stream *stream, int index)
{
    if (!aom_stream_semaphore(stream, index) || aom_stream_is_lost(stream))
        return;
    /* As in post_all: what this post announces must be visible even if the cap swallows it. */
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
    post(stream, (size_t)index);
}
