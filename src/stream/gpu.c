#include "stream/gpu.h"

#include "stream/handle.h"

aom_stream_map_view aom_stream_mapping(const aom_stream *stream)
{
    return (aom_stream_map_view){stream->map, stream->layout.pixels + stream->layout.data_bytes};
}

void aom_stream_gpu_handle(const aom_stream *stream, unsigned char handle[AOM_GPU_HANDLE_BYTES])
{
    memcpy(handle, stream->map + aom_layout_size_field(&stream->layout) + sizeof(uint64_t),
           AOM_GPU_HANDLE_BYTES);
}

void aom_stream_locate_pixels(aom_stream *stream, const void *address)
{
    stream->pixels = address;
}
