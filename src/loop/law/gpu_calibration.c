#include "loop/law/gpu_calibration.h"

#include "engine/window.h"
#include "loop/law/lanes.h"

aom_gpu_calibration aom_gpu_calibration_of(const aom_calibration *calibration, aom_devices *devices,
                                           int gpu)
{
    /* Where float32 holds `first` exactly, that serves for every type of pixel. */
    const void *from[] = {calibration->index, calibration->float_first ? NULL : calibration->first,
                          calibration->float_first, calibration->weight, calibration->reference};
    const void *to[sizeof from / sizeof *from] = {0};
    aom_error ignored;
    int code = 0;
    for (size_t i = 0; code == 0 && i < sizeof from / sizeof *from; i++) {
        size_t size = from[i] == calibration->first ? sizeof(double) : sizeof(float);
        if (from[i])
            code = aom_devices_deposit(devices, gpu, from[i], calibration->used * size, &to[i],
                                       &ignored);
    }
    aom_gpu_calibration copy = {devices,
                                gpu,
                                {.index = to[0],
                                 .first = to[1],
                                 .float_first = to[2],
                                 .weight = to[3],
                                 .reference = to[4]}};
    if (code != 0)
        aom_gpu_calibration_clear(&copy);
    return copy;
}

void aom_gpu_calibration_clear(aom_gpu_calibration *copy)
{
    const aom_raw *it = &copy->vectors;
    const void *vectors[] = {it->index, it->first, it->float_first, it->weight, it->reference};
    for (size_t i = 0; i < sizeof vectors / sizeof *vectors; i++)
        aom_devices_withdraw(copy->devices, copy->gpu, vectors[i]);
    *copy = (aom_gpu_calibration){0};
}

aom_raw aom_gpu_calibration_for(const aom_gpu_calibration *copy, const aom_calibration *calibration,
                                aom_type type)
{
    aom_raw raw = copy->vectors;
    raw.scale = 1;
    raw.type = (uint8_t)type;
    raw.narrow = aom_calibration_is_narrow(calibration, type);
    raw.summed = calibration->summed;
    return raw;
}

AOM_CLONED static uint32_t digest_of(const void *pixels, bool wide, uint32_t count)
{
    const float *floats = pixels;
    const uint16_t *shorts = pixels;
    uint32_t digest = 0;
    for (size_t i = 0; i < count; i++) {
        float pixel = wide ? floats[i] : (float)shorts[i];
        uint32_t bits;
        memcpy(&bits, &pixel, sizeof bits);
        digest += AOM_DIGEST(bits, (uint32_t)i);
    }
    return digest;
}

uint32_t aom_digest(const void *pixels, aom_type type, size_t count)
{
    /* As in calibrate.c, they lie in another core's cache. */
    for (size_t at = 0, bytes = count * aom_type_size(type); at < bytes; at += 64)
        __builtin_prefetch((const char *)pixels + at, 0, 2);
    return digest_of(pixels, type == AOM_FLOAT32, (uint32_t)count);
}
