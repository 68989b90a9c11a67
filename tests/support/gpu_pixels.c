#include "support/gpu_pixels.h"

#include <dlfcn.h>
#include <stdio.h>

#include "rig/hardware.h"
#include "stream/inspect.h"

enum {
    AT_GPU_HANDLE = 320
};

#define DRIVER(self, name, ...) ((int (*)(__VA_ARGS__))dlsym((self)->driver, name))

void gpu_require(void)
{
    aom_error why;
    if (!rig_has_gpu(&why))
        skip_because(why.message);
}

static gpu_pixels open_card(void)
{
    gpu_pixels self = {dlopen("libcuda.so.1", RTLD_LAZY), 0};
    void *context = NULL;
    assert_non_null(self.driver);
    assert_int_equal(DRIVER(&self, "cuInit", unsigned)(0), 0);
    assert_int_equal(DRIVER(&self, "cuDevicePrimaryCtxRetain", void **, int)(&context, 0), 0);
    assert_int_equal(DRIVER(&self, "cuCtxSetCurrent", void *)(context), 0);
    return self;
}

static gpu_pixels allocate(size_t bytes)
{
    gpu_pixels self = open_card();
    assert_int_equal(DRIVER(&self, "cuMemAlloc_v2", uint64_t *, size_t)(&self.address, bytes), 0);
    return self;
}

gpu_pixels gpu_pixels_create(const char *directory, const char *name, raw_recipe recipe,
                             size_t bytes)
{
    gpu_pixels self = allocate(bytes);
    recipe.on_gpu = true;
    raw_stream raw = raw_create(directory, "draft", recipe);
    assert_int_equal(DRIVER(&self, "cuIpcGetMemHandle", void *, uint64_t)(raw.bytes + AT_GPU_HANDLE,
                                                                          self.address),
                     0);
    raw_close(&raw);
    assert_int_equal(
        rename(stream_path(directory, "draft").text, stream_path(directory, name).text), 0);
    return self;
}

void gpu_pixels_send(const gpu_pixels *self, aom_stream *stream, const void *pixels)
{
    const aom_stream_info *info = aom_stream_describe(stream);
    size_t bytes = info->frame_pixels * aom_type_size(info->type);
    size_t slice = info->ring_depth ? (aom_stream_inspect(stream).cnt1 + 1) % info->ring_depth : 0;
    assert_null(aom_stream_begin_write(stream));
    assert_int_equal(DRIVER(self, "cuMemcpyHtoD_v2", uint64_t, const void *,
                            size_t)(self->address + slice * bytes, pixels, bytes),
                     0);
    assert_int_equal(DRIVER(self, "cuCtxSynchronize", void)(), 0);
    aom_stream_end_write(stream, NULL);
}

size_t gpu_free_bytes(void)
{
    gpu_pixels card = open_card();
    size_t spare = 0, total = 0;
    assert_int_equal(DRIVER(&card, "cuMemGetInfo_v2", size_t *, size_t *)(&spare, &total), 0);
    return spare;
}

gpu_pixels gpu_pixels_hog(size_t spare)
{
    return allocate(gpu_free_bytes() - spare);
}

void gpu_pixels_free(gpu_pixels *self)
{
    if (self->address)
        DRIVER(self, "cuMemFree_v2", uint64_t)(self->address);
    self->address = 0;
}
