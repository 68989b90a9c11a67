/* What a GPU needs to know of a stream, to read its pixels in place. */
#ifndef AOM_STREAM_GPU_H
#define AOM_STREAM_GPU_H

#include <aomatmul/stream.h>

#define AOM_GPU_HANDLE_BYTES 64

typedef struct aom_stream_map_view {
    void *start;  /* of the file's mapping */
    size_t bytes; /* up to the last pixel */
} aom_stream_map_view;

/* Of a stream in host memory. Fit for a frame's path. */
aom_stream_map_view aom_stream_mapping(const aom_stream *stream);

/* Of a stream on a GPU: CUDA's handle for its pixels. */
void aom_stream_gpu_handle(const aom_stream *stream, unsigned char handle[AOM_GPU_HANDLE_BYTES]);
/* Where that has been opened. From then on, peeking and waiting give frames at the GPU's addresses.
 */
void aom_stream_locate_pixels(aom_stream *stream, const void *address);

#endif
