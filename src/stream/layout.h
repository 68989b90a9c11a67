/* Where everything lies in a stream file. Pure arithmetic on bytes that nobody vouches for. */
#ifndef AOM_STREAM_LAYOUT_H
#define AOM_STREAM_LAYOUT_H

#include <aomatmul/stream.h>

#include "stream/format.h"

/* Several times the largest planned control matrix, and small enough that no sum overflows. */
#define AOM_STREAM_MAX_BYTES (UINT64_C(64) << 30)

typedef struct aom_layout {
    aom_stream_info info; /* all but what the file system knows: name, device and inode */
    const char *variant;  /* build options, in words */
    char header_name[80]; /* for a link, the target's */
    struct timespec created;
    uint32_t size[3]; /* as in the header */
    bool named_semaphores;
    size_t data_bytes, frame_bytes, file_bytes;
    /* Offsets in the file; 0 where there is no such section. */
    size_t pixels, keywords, semaphores, log_semaphore, reader_pids, writer_pids, trace;
    size_t slice_atimes, slice_writetimes, slice_counts, history, write_log;
} aom_layout;

/* Where imdatamemsize is. CUDA's handle follows it. */
static inline size_t aom_layout_size_field(const aom_layout *layout)
{
    return sizeof(milk_header) + (layout->write_log ? sizeof(milk_write_log_position) : 0);
}

/* These two may be asked of a header that another process is writing. */
static inline bool aom_layout_has_creation(const aom_layout *layout, const milk_header *header)
{
    const struct timespec *now = &header->creationtime;
    return __atomic_load_n(&now->tv_nsec, __ATOMIC_RELAXED) == layout->created.tv_nsec &&
           __atomic_load_n(&now->tv_sec, __ATOMIC_RELAXED) == layout->created.tv_sec;
}

static inline bool aom_layout_has_geometry(const aom_layout *layout, const milk_header *header)
{
    bool same = __atomic_load_n(&header->datatype, __ATOMIC_RELAXED) == layout->info.type;
    for (int i = 0; i < layout->info.shape.axes; i++)
        same &= __atomic_load_n(&header->size[i], __ATOMIC_RELAXED) == layout->size[i];
    return same;
}

/* From the first `length` bytes of a file, which should be MILK_HEADER_BYTES if it has that many.
 * EAGAIN: mid-creation. ENOTSUP: a format that is known but not read. EINVAL, EFBIG: damaged. */
int aom_layout_recognise(const void *start, size_t length, uint64_t file_bytes, aom_layout *layout,
                         aom_error *error);
/* The plain 2.00 file that has this header. */
int aom_layout_plan(const milk_header *header, aom_layout *layout, aom_error *error);

#endif
