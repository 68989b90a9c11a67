/* Finding the newest frame, and telling afterwards whether it stayed whole.
 *
 * A writer raises `write`, stores the pixels, then cnt1, then cnt0, and clears `write`. */
#include <inttypes.h>

#include "base/clock.h"
#include "base/error.h"
#include "stream/handle.h"
#include "stream/inspect.h"

/* Far longer than a running writer takes between its stores to cnt1 and cnt0. */
#define SETTLING_TIME (2 * AOM_MS)
#define RETRY_SPIN (200 * AOM_US)
#define RETRY_NAP (200 * AOM_US)

typedef struct counters {
    uint64_t count, slice;
    bool writing;
} counters;

uint64_t aom_stream_count(const aom_stream *stream)
{
    return __atomic_load_n(&stream->header->cnt0, __ATOMIC_ACQUIRE);
}

bool aom_stream_is_writing(const aom_stream *stream)
{
    return __atomic_load_n(&stream->header->write, __ATOMIC_ACQUIRE) != 0;
}

/* False if cnt0 moved meanwhile, or cnt1 is no slice. The flag is read after cnt1, so a cnt1 that
 * is ahead of cnt0 always comes with `writing`. */
static bool read_ring_counters(const aom_stream *stream, counters *seen)
{
    seen->count = aom_stream_count(stream);
    seen->slice = __atomic_load_n(&stream->header->cnt1, __ATOMIC_ACQUIRE);
    seen->writing = aom_stream_is_writing(stream);
    return aom_stream_count(stream) == seen->count && seen->slice < stream->layout.info.ring_depth;
}

static uint64_t slice_count(const aom_stream *stream, size_t slice)
{
    uint64_t count;
    memcpy(&count, stream->map + stream->layout.slice_counts + slice * sizeof count, sizeof count);
    return count;
}

static size_t phase_of(const aom_stream *stream, const counters *seen)
{
    size_t depth = stream->layout.info.ring_depth;
    return (seen->slice + depth - seen->count % depth) % depth;
}

/* Whether cnt1 and cnt0 speak of one frame. With the flag up they may not, and only the phase seen
 * earlier can tell. A new phase that lasts from one frame to another is a writer that restarted. */
static bool counters_agree(const aom_stream *stream, const counters *seen)
{
    bool certain = !seen->writing;
    /* Some cameras store the slice's counter after cnt0, so an old value proves nothing. Nor does
     * 0, which every slice has before its first frame. */
    if (stream->layout.slice_counts) {
        uint64_t label = slice_count(stream, seen->slice);
        if (label == seen->count + 1)
            return false;
        certain = certain || (label == seen->count && label != 0);
    }

    aom_ring_phase *phase = stream->phase;
    size_t value = phase_of(stream, seen);
    bool same_rival = phase->rival_seen && phase->rival == value;
    if (certain || (phase->known && phase->value == value) ||
        (same_rival && phase->rival_count != seen->count)) {
        *phase = (aom_ring_phase){.known = true, .value = value};
        return true;
    }
    phase->rival_seen = true;
    phase->rival = value;
    phase->rival_count = seen->count;
    return false;
}

void aom_stream_learn_phase(aom_stream *stream)
{
    counters first, second;
    if (stream->layout.info.ring_depth < 2 || !read_ring_counters(stream, &first) ||
        counters_agree(stream, &first))
        return;
    aom_sleep(SETTLING_TIME);
    if (read_ring_counters(stream, &second) && !counters_agree(stream, &second) &&
        second.count == first.count && second.slice == first.slice)
        *stream->phase = (aom_ring_phase){.known = true, .value = phase_of(stream, &second)};
}

bool aom_stream_peek(const aom_stream *stream, aom_frame *frame)
{
    const aom_layout *layout = &stream->layout;
    counters seen = {0};
    if (!stream->pixels)
        return false;
    if (layout->info.ring_depth > 1) {
        if (!read_ring_counters(stream, &seen) || !counters_agree(stream, &seen))
            return false;
    } else {
        seen.count = aom_stream_count(stream);
        if (aom_stream_is_writing(stream) || aom_stream_count(stream) != seen.count)
            return false;
    }
    if (aom_stream_is_lost(stream))
        return false;
    frame->pixels = stream->pixels + seen.slice * layout->frame_bytes;
    frame->count = seen.count;
    return true;
}

bool aom_stream_intact(const aom_stream *stream, const aom_frame *frame)
{
    /* The pixels were read before the flag is, and the flag before the count: a write that began
     * and ended meanwhile shows in one or the other. */
    __atomic_thread_fence(__ATOMIC_ACQUIRE);
    bool writing = aom_stream_is_writing(stream);
    uint64_t newer = aom_stream_count(stream) - frame->count;
    size_t depth = stream->layout.info.ring_depth;
    uint64_t other_slices = depth > 1 ? depth - 1 : 0;
    return (newer < other_slices || (newer == other_slices && !writing)) &&
           !aom_stream_is_lost(stream);
}

int aom_stream_refuse_lost(const aom_stream *stream, aom_error *error)
{
    return aom_fail(error, ESTALE,
                    "stream \"%s\" has been truncated or created anew while in use; open it again",
                    stream->layout.info.name);
}

static int explain_timeout(const aom_stream *stream, uint64_t first_count, aom_error *error)
{
    const aom_stream_info *info = &stream->layout.info;
    uint64_t slice = __atomic_load_n(&stream->header->cnt1, __ATOMIC_RELAXED);
    if (info->ring_depth > 1 && slice >= info->ring_depth)
        return aom_fail(error, ETIMEDOUT,
                        "stream \"%s\" gives slice %" PRIu64 " as the newest of its %zu; "
                        "restart its writer",
                        info->name, slice, info->ring_depth);
    if (aom_stream_count(stream) != first_count)
        return aom_fail(error, ETIMEDOUT,
                        "stream \"%s\" is overwritten faster than a frame can be copied; "
                        "slow its writer, or make it a ring",
                        info->name);
    return aom_fail(error, ETIMEDOUT,
                    "stream \"%s\" stays in the middle of a write; if its writer has died, "
                    "restart that",
                    info->name);
}

int aom_stream_read(const aom_stream *stream, void *pixels, uint64_t *count, int64_t timeout_ns,
                    aom_error *error)
{
    const aom_stream_info *info = &stream->layout.info;
    if (!stream->layout.pixels)
        return aom_fail(error, ENOTSUP,
                        "stream \"%s\" keeps its pixels on CUDA device %d; "
                        "only streams in host memory can be read",
                        info->name, info->location);
    int64_t start = aom_now();
    uint64_t first_count = aom_stream_count(stream);
    for (;;) {
        aom_frame frame;
        if (aom_stream_peek(stream, &frame)) {
            memcpy(pixels, frame.pixels, stream->layout.frame_bytes);
            if (aom_stream_intact(stream, &frame)) {
                if (count)
                    *count = frame.count;
                return 0;
            }
        }
        if (aom_stream_is_lost(stream))
            return aom_stream_refuse_lost(stream, error);
        int64_t waited = aom_now() - start;
        if (waited >= timeout_ns)
            return explain_timeout(stream, first_count, error);
        if (waited < RETRY_SPIN)
            aom_relax();
        else
            aom_sleep(aom_earlier(RETRY_NAP, timeout_ns - waited));
    }
}
