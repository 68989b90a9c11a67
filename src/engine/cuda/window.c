/* Letting a card see a stream: pinned where it is in host memory, or opened through CUDA IPC. */
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "engine/cuda/card.h"

/* Polls are counted instead of timed, so that a stopped process is not taken for a dead card. */
#define SPIN_TIME (10 * AOM_MS)
#define NAP AOM_MS
#define MOST_NAPS 2000

typedef struct window {
    aom_window base;
    aom_card *card;
    void *registered, *opened;
    cudaStream_t stream;
    aom_pinned *copy;
    size_t frame_bytes;
} window;

static const void *fetch(aom_window *base, const void *frame, aom_error *error)
{
    const window *self = (const window *)base;
    cudaError_t status = cudaSetDevice(base->gpu);
    if (!status)
        status = cudaMemcpyAsync(self->copy->host, frame, self->frame_bytes, cudaMemcpyDeviceToHost,
                                 self->stream);
    int64_t spin_until = aom_now() + SPIN_TIME;
    for (int naps = 0; !status || (status == cudaErrorNotReady && naps < MOST_NAPS);) {
        status = cudaStreamQuery(self->stream);
        if (!status)
            return self->copy->host;
        if (aom_now() > spin_until) {
            aom_sleep(NAP);
            naps++;
        }
    }
    aom_cuda_check(status, "cannot copy a frame from the GPU", error);
    return NULL;
}

static void close_window(aom_window *base)
{
    window *self = (window *)base;
    aom_card *card = self->card;
    aom_card_quiet_begin(card);
    cudaSetDevice(card->device);
    if (self->stream) {
        cudaStreamDestroy(self->stream);
        card->streams--;
    }
    if (self->registered)
        cudaHostUnregister(self->registered);
    if (self->opened)
        cudaIpcCloseMemHandle(self->opened);
    cudaGetLastError();
    aom_card_quiet_end(card);
    aom_card_unpin(card, self->copy);
    free(self);
}

static int pin_host(window *self, const aom_window_spec *spec, aom_error *error)
{
    void *address = NULL;
    cudaError_t status = cudaHostRegister(spec->host, spec->bytes, cudaHostRegisterMapped);
    if (!status) {
        self->registered = spec->host;
        status = cudaHostGetDevicePointer(&address, spec->host, 0);
    }
    self->base.base = address;
    return aom_cuda_check(status, "cannot pin it", error);
}

static int open_handle(window *self, const aom_window_spec *spec, aom_error *error)
{
    cudaIpcMemHandle_t handle;
    memcpy(&handle, spec->handle, sizeof handle);
    void *address = NULL;
    int code = aom_cuda_check(
        cudaIpcOpenMemHandle(&address, handle, cudaIpcMemLazyEnablePeerAccess),
        "cannot open its GPU memory, which lasts only as long as the process that created it",
        error);
    if (code != 0)
        return code;
    self->base.base = self->opened = address;
    code = aom_card_add_stream(self->card, &self->stream, error);
    if (code == 0)
        code = aom_card_pin(self->card, spec->frame_bytes, &self->copy, error);
    /* A copy beyond the allocation is refused, where a kernel's read would end the context. */
    for (size_t at = 0; code == 0 && at < spec->bytes; at += spec->frame_bytes)
        if (!fetch(&self->base, self->base.base + at, error))
            code = aom_fail_within(error, EINVAL, "its GPU memory seems to be less than %zu bytes",
                                   spec->bytes);
    return code;
}

int aom_card_open_window(aom_card *card, const aom_window_spec *spec, aom_window **opened,
                         aom_error *error)
{
    window *self = malloc(sizeof *self);
    if (!self)
        return aom_fail_memory(error);
    *self = (window){.base = {card->device, NULL, spec->host ? NULL : fetch, close_window},
                     .card = card,
                     .frame_bytes = spec->frame_bytes};
    int code = aom_cuda_check(cudaSetDevice(card->device), "cannot select the GPU", error);
    if (code == 0)
        code = spec->host ? pin_host(self, spec, error) : open_handle(self, spec, error);
    if (code == 0)
        *opened = &self->base;
    else
        close_window(&self->base);
    return code;
}
