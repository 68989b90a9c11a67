/* Opening a GPU and sharing it out. */
#include "engine/cuda/card.h"

#include <stdlib.h>

#include "base/memory.h"
#include "engine/cuda/resident_kernel.h"

static cudaError_t create_pool(aom_card *card)
{
    struct cudaMemPoolProps properties = {
        .allocType = cudaMemAllocationTypePinned,
        .location = {.type = cudaMemLocationTypeDevice, .id = card->device},
    };
    uint64_t keep_all = UINT64_MAX;
    cudaError_t status = cudaMemPoolCreate(&card->pool, &properties);
    if (!status)
        status = cudaMemPoolSetAttribute(card->pool, cudaMemPoolAttrReleaseThreshold, &keep_all);
    return status;
}

int aom_card_open(int device, aom_card **card, aom_error *error)
{
    aom_card *self = calloc(1, sizeof *self);
    if (!self)
        return aom_fail_memory(error);
    self->device = device;
    pthread_mutex_init(&self->lock, NULL);

    cudaError_t status = cudaSetDevice(device);
    if (!status)
        status =
            cudaDeviceGetAttribute(&self->multiprocessors, cudaDevAttrMultiProcessorCount, device);
    if (!status)
        status = cudaDeviceGetAttribute(&self->cache_bytes, cudaDevAttrL2CacheSize, device);
    if (!status)
        status = cudaStreamCreateWithFlags(&self->upload, cudaStreamNonBlocking);
    if (!status)
        status = create_pool(self);
    if (!status)
        status = aom_resident_load(device, &self->on_chip_bytes);
    int code = aom_cuda_check(status, "cannot open the GPU", error);
    if (code == 0)
        *card = self;
    else
        aom_card_close(self);
    return code;
}

void aom_card_close(aom_card *card)
{
    cudaSetDevice(card->device);
    if (card->upload) {
        cudaStreamSynchronize(card->upload);
        cudaStreamDestroy(card->upload);
    }
    if (card->pool)
        cudaMemPoolDestroy(card->pool);
    for (aom_pinned *pinned = card->pinned, *next; pinned; pinned = next) {
        next = pinned->next;
        cudaHostUnregister(pinned->host);
        aom_pages_free(pinned->host);
        free(pinned);
    }
    pthread_mutex_destroy(&card->lock);
    free(card);
}

/* Each stream needs a hardware queue that it shares with no other. One is the uploads'. */
static int most_streams(void)
{
    const char *setting = getenv("CUDA_DEVICE_MAX_CONNECTIONS");
    return (int)(setting ? aom_min_size(strtoul(setting, NULL, 10), 32) : 8) - 1;
}

static int create_stream(aom_card *card, cudaStream_t *stream, int queues, aom_error *error)
{
    aom_card_quiet_begin(card);
    cudaError_t status = cudaSetDevice(card->device);
    if (!status)
        status = cudaStreamCreateWithFlags(stream, cudaStreamNonBlocking);
    aom_card_quiet_end(card);
    card->streams += status ? 0 : queues;
    return aom_cuda_check(status, "cannot create a CUDA stream", error);
}

int aom_card_add_stream(aom_card *card, cudaStream_t *stream, aom_error *error)
{
    if (card->users > 0 && card->streams >= most_streams())
        return aom_fail(error, EBUSY, "its partitions use all CUDA_DEVICE_MAX_CONNECTIONS queues");
    return create_stream(card, stream, 1, error);
}

int aom_card_join(aom_card *card, aom_card_user *user, int streams, aom_error *error)
{
    if (card->users > 0 &&
        (card->streams + streams > most_streams() || card->users >= card->multiprocessors))
        return aom_fail(error, EBUSY,
                        "more than %d partitions on one GPU; each needs a multiprocessor and one "
                        "(with cublas, two) of its CUDA_DEVICE_MAX_CONNECTIONS queues",
                        card->users);
    int code = create_stream(card, &user->stream, streams, error);
    if (code == 0) {
        user->card = card;
        user->streams = streams;
        card->users++;
    }
    return code;
}

void aom_card_leave(aom_card_user *user)
{
    cudaSetDevice(user->card->device);
    cudaStreamSynchronize(user->stream);
    cudaStreamDestroy(user->stream);
    aom_card_weigh(user, 0);
    user->card->streams -= user->streams;
    user->card->users--;
}

void aom_card_weigh(aom_card_user *user, size_t elements)
{
    user->card->weight += elements - atomic_exchange(&user->weight, elements);
}

unsigned aom_card_share(const aom_card_user *user)
{
    uint64_t mine = user->weight, all = user->card->weight;
    uint64_t spare = (uint64_t)(user->card->multiprocessors - user->card->users);
    return 1 + (unsigned)(mine >= all ? spare : spare * mine / all);
}

void aom_card_note_frame(aom_card *card)
{
    atomic_fetch_add_explicit(&card->frames, 1, memory_order_relaxed);
}

void aom_card_quiet_begin(aom_card *card)
{
    card->quiet++;
}

void aom_card_quiet_end(aom_card *card)
{
    card->quiet--;
}
