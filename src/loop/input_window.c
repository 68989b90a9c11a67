#include "loop/input_window.h"

#include "stream/gpu.h"

/* Of a stream in host memory, which a deep ring would otherwise pin without limit. */
#define MOST_PINNED ((size_t)64 << 20)

static int open_on_gpu(aom_ports *ports, aom_devices *devices, aom_error *error)
{
    const aom_stream_info *info = aom_stream_describe(ports->input);
    unsigned char handle[AOM_GPU_HANDLE_BYTES];
    aom_stream_gpu_handle(ports->input, handle);
    size_t size = aom_type_size(info->type);
    aom_window_spec spec = {.gpu = info->location,
                            .handle = handle,
                            .bytes = aom_shape_count(&info->shape) * size,
                            .frame_bytes = info->frame_pixels * size};
    int code = aom_window_open(devices, &spec, &ports->window, error);
    if (code != 0)
        return aom_fail_within(error, code, "input: stream \"%s\" is in GPU memory", info->name);
    aom_stream_locate_pixels(ports->input, ports->window->base);
    return 0;
}

int aom_input_window_open(aom_ports *ports, const aom_multipliers *multipliers, aom_error *error)
{
    if (aom_ports_input_is_on_gpu(ports))
        return open_on_gpu(ports, multipliers->devices, error);
    aom_stream_map_view map = aom_stream_mapping(ports->input);
    aom_window_spec spec = {.gpu = multipliers->reader, .host = map.start, .bytes = map.bytes};
    aom_error ignored;
    if (spec.gpu != AOM_HOST && !ports->progress && map.bytes <= MOST_PINNED)
        aom_window_open(multipliers->devices, &spec, &ports->window, &ignored);
    return 0;
}
