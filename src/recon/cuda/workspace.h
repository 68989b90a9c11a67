/* Memory for a GPU's work, which grows when it must and is otherwise kept: getting it takes longer
 * than a small job. All calls are for the current device. */
#ifndef AOM_RECON_CUDA_WORKSPACE_H
#define AOM_RECON_CUDA_WORKSPACE_H

#include <stdbool.h>

#include "engine/cuda/check.h"
#include "recon/gpus.h"

/* All zeros is empty. */
typedef struct aom_buffer {
    void *at;
    size_t bytes;
    bool pinned; /* in the host's memory, for fast copies */
} aom_buffer;

/* The contents may be lost. */
int aom_buffer_reserve(aom_buffer *buffer, size_t bytes, aom_error *error);
void aom_buffer_free(aom_buffer *buffer);

struct aom_workspace {
    int device;
    cudaStream_t stream;
    aom_buffer lasting, passing; /* on the GPU: for the whole job, and for one step of it */
    aom_buffer host;
};

int aom_workspace_open(int device, aom_workspace **workspace, aom_error *error);
void aom_workspace_close(aom_workspace *workspace);
/* Makes its device the current one. */
int aom_workspace_enter(const aom_workspace *workspace, aom_error *error);

/* In either direction. From NULL come zeros, for a GPU's memory only. */
typedef struct aom_transfer {
    void *to;
    const void *from;
    size_t bytes;
} aom_transfer;

/* Only enqueues them. */
int aom_workspace_copy(const aom_workspace *workspace, const aom_transfer *transfers, size_t count,
                       aom_error *error);
/* Waits for the stream, also after a failure, so that nothing still uses the host's memory. Returns
 * `code` unless that is 0. */
int aom_workspace_finish(const aom_workspace *workspace, int code, const char *failure,
                         aom_error *error);

/* Hands out consecutive parts of a buffer. With a NULL base it only measures them. */
typedef struct aom_carver {
    char *base;
    size_t used;
} aom_carver;

static inline void *aom_carve(aom_carver *carver, size_t count, size_t size)
{
    void *at = carver->base ? carver->base + carver->used : NULL;
    carver->used += (count * size + 255) / 256 * 256;
    return at;
}

#endif
