/* One 64-bit word, so that it is always read whole. */
#include "stream/progress.h"

#include "base/error.h"
#include "stream/handle.h"

static bool has_word(const aom_stream *progress)
{
    const aom_layout *layout = &progress->layout;
    return (layout->info.type == AOM_UINT64 || layout->info.type == AOM_INT64) && layout->pixels &&
           layout->pixels % sizeof(uint64_t) == 0;
}

static uint64_t *word_of(const aom_stream *progress)
{
    return (uint64_t *)(progress->map + progress->layout.pixels);
}

int aom_progress_check(const aom_stream *progress, aom_error *error)
{
    const aom_stream_info *info = &progress->layout.info;
    return has_word(progress) ? 0
                              : aom_fail(error, EINVAL,
                                         "stream \"%s\" is %s, but a progress stream is "
                                         "uint64, aligned and in host memory",
                                         info->name, aom_type_name(info->type));
}

aom_progress aom_progress_read(const aom_stream *progress)
{
    /* Pixels that were read before are then no newer than this word. */
    __atomic_thread_fence(__ATOMIC_ACQUIRE);
    uint64_t word = __atomic_load_n(word_of(progress), __ATOMIC_ACQUIRE);
    return (aom_progress){(uint16_t)(word >> 48), (uint16_t)(word >> 32), (uint32_t)word};
}

int aom_stream_announce(aom_stream *progress, const aom_stream *input, size_t pixels)
{
    if (!has_word(progress) || pixels > input->layout.info.frame_pixels || pixels > UINT32_MAX)
        return EINVAL;
    aom_progress last = aom_progress_read(progress);
    uint16_t count = (uint16_t)(aom_stream_count(input) + 1);
    uint16_t readout = last.readout + (pixels == 0 || pixels < last.pixels || count != last.count);
    __atomic_store_n(word_of(progress), (uint64_t)readout << 48 | (uint64_t)count << 32 | pixels,
                     __ATOMIC_RELEASE);
    /* Whoever sees a pixel of a new readout then sees that it has begun. */
    __atomic_thread_fence(__ATOMIC_RELEASE);
    return 0;
}

const void *aom_stream_coming(const aom_stream *stream)
{
    const aom_layout *layout = &stream->layout;
    size_t depth = layout->info.ring_depth;
    size_t slice =
        depth > 1 ? (__atomic_load_n(&stream->header->cnt1, __ATOMIC_ACQUIRE) + 1) % depth : 0;
    return stream->map + layout->pixels + slice * layout->frame_bytes;
}
