/* A card's device memory and pinned host memory, and copies between them. */
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/memory.h"
#include "engine/block.h"
#include "engine/cuda/card.h"

#define STAGING_BYTES ((size_t)4 << 20)
/* Pieces of this size and this far apart, about 1 GB/s, do not move the latency of frames. */
#define PIECE_BYTES ((size_t)256 << 10)
#define PIECE_PAUSE (150 * AOM_US)

int aom_card_alloc(aom_card *card, size_t bytes, void **memory, aom_error *error)
{
    pthread_mutex_lock(&card->lock);
    cudaError_t status = cudaSetDevice(card->device);
    if (!status)
        status = cudaMallocFromPoolAsync(memory, bytes, card->pool, card->upload);
    if (!status)
        status = cudaStreamSynchronize(card->upload);
    pthread_mutex_unlock(&card->lock);
    int code = aom_cuda_check(status, "GPU memory", error);
    return code != 0 ? aom_fail_within(error, code, "cannot allocate %zu bytes", bytes) : 0;
}

void aom_card_free(aom_card *card, void *memory)
{
    if (!memory)
        return;
    pthread_mutex_lock(&card->lock);
    cudaSetDevice(card->device);
    cudaFreeAsync(memory, card->upload);
    pthread_mutex_unlock(&card->lock);
}

static int pin_new(aom_card *card, size_t bytes, aom_pinned **pinned, aom_error *error)
{
    aom_pinned *self = calloc(1, sizeof *self);
    void *host = self ? aom_pages_alloc(bytes) : NULL;
    if (!host) {
        free(self);
        return aom_fail_memory(error);
    }
    cudaError_t status = cudaSetDevice(card->device);
    if (!status)
        status = cudaHostRegister(host, bytes, cudaHostRegisterMapped);
    if (status) {
        aom_pages_free(host);
        free(self);
        return aom_nonzero(aom_cuda_check(status, "cannot pin host memory", error));
    }
    *self = (aom_pinned){.host = host, .bytes = bytes, .next = card->pinned};
    card->pinned = self;
    status = cudaHostGetDevicePointer(&self->device, host, 0);
    /* Stays listed, to be freed with the card, but is never handed out. */
    self->in_use = true;
    if (!status)
        *pinned = self;
    return aom_cuda_check(status, "cannot map host memory", error);
}

static int pin_locked(aom_card *card, size_t bytes, aom_pinned **pinned, aom_error *error)
{
    for (aom_pinned *old = card->pinned; old; old = old->next) {
        if (!old->in_use && old->bytes >= bytes) {
            old->in_use = true;
            memset(old->host, 0, bytes);
            *pinned = old;
            return 0;
        }
    }
    return pin_new(card, aom_round_up(bytes, 4096), pinned, error);
}

int aom_card_pin(aom_card *card, size_t bytes, aom_pinned **pinned, aom_error *error)
{
    pthread_mutex_lock(&card->lock);
    int code = pin_locked(card, bytes, pinned, error);
    pthread_mutex_unlock(&card->lock);
    return code;
}

void aom_card_unpin(aom_card *card, aom_pinned *pinned)
{
    pthread_mutex_lock(&card->lock);
    if (pinned)
        pinned->in_use = false;
    pthread_mutex_unlock(&card->lock);
}

/* Takes the lock, and with it the staging buffer. */
static int stage_begin(aom_card *card, aom_error *error)
{
    pthread_mutex_lock(&card->lock);
    if (!card->staging)
        return pin_locked(card, STAGING_BYTES, &card->staging, error);
    return aom_cuda_check(cudaSetDevice(card->device), "cannot select the GPU", error);
}

/* `*busy_until` remembers, from call to call, that frames were seen not long ago. */
static int send_staged(aom_card *card, char *to, size_t bytes, int64_t *busy_until,
                       aom_error *error)
{
    cudaError_t status = cudaSuccess;
    for (size_t at = 0; at < bytes && !status; at += PIECE_BYTES) {
        uint32_t frames = card->frames;
        status = cudaMemcpyAsync(to + at, (char *)card->staging->host + at,
                                 aom_min_size(PIECE_BYTES, bytes - at), cudaMemcpyHostToDevice,
                                 card->upload);
        if (!status)
            status = cudaStreamSynchronize(card->upload);
        if (aom_now() < *busy_until)
            aom_sleep(PIECE_PAUSE);
        if (card->frames != frames)
            *busy_until = aom_now() + 50 * AOM_MS;
    }
    return aom_cuda_check(status, "cannot copy to the GPU", error);
}

int aom_card_write(aom_card *card, void *to, const void *from, size_t bytes, aom_error *error)
{
    int64_t busy_until = 0;
    int code = 0;
    for (size_t at = 0; code == 0 && at < bytes; at += STAGING_BYTES) {
        size_t piece = aom_min_size(STAGING_BYTES, bytes - at);
        code = stage_begin(card, error);
        if (code == 0) {
            memcpy(card->staging->host, (const char *)from + at, piece);
            code = send_staged(card, (char *)to + at, piece, &busy_until, error);
        }
        pthread_mutex_unlock(&card->lock);
    }
    return code;
}

int aom_card_deposit(aom_card *card, const void *data, size_t bytes, const void **address,
                     aom_error *error)
{
    void *memory = NULL;
    int code = aom_card_alloc(card, bytes, &memory, error);
    if (code == 0)
        code = aom_card_write(card, memory, data, bytes, error);
    if (code == 0)
        *address = memory;
    else
        aom_card_free(card, memory);
    return code;
}

static void stage(void *to, size_t stride, const aom_matrix_view *piece, const float *scales,
                  aom_rounding *rounding)
{
    if (scales)
        aom_half_copy(to, stride, piece, scales, rounding);
    else
        aom_block_copy(to, stride, piece);
}

int aom_card_upload(aom_card *card, void *to, size_t stride, const aom_matrix_view *from,
                    const float *scales, aom_rounding *rounding, aom_error *error)
{
    /* Whole rows at a time or, if one does not fit, pieces of a row. */
    size_t size = scales ? sizeof(uint16_t) : sizeof(float);
    size_t width = aom_min_size(stride, STAGING_BYTES / size),
           height = STAGING_BYTES / size / width;
    int64_t busy_until = aom_now() + 50 * AOM_MS;
    int code = 0;
    for (size_t r = 0; r < from->rows && code == 0; r += height) {
        for (size_t c = 0; c < stride && code == 0; c += width) {
            size_t rows = aom_min_size(height, from->rows - r);
            size_t bytes = rows * aom_min_size(width, stride - c) * size;
            code = stage_begin(card, error);
            if (code == 0)
                memset(card->staging->host, 0, bytes);
            if (code == 0 && c < from->columns) {
                aom_matrix_view piece =
                    aom_block_of(from, r, rows, c, aom_min_size(width, from->columns - c));
                stage(card->staging->host, width, &piece, scales ? scales + r : NULL, rounding);
            }
            if (code == 0)
                code = send_staged(card, (char *)to + (r * stride + c) * size, bytes, &busy_until,
                                   error);
            pthread_mutex_unlock(&card->lock);
        }
    }
    return code;
}
