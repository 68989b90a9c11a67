#include "recon/cuda/workspace.h"

#include <stdlib.h>

#define MIB 1048576.0

int aom_buffer_reserve(aom_buffer *buffer, size_t bytes, aom_error *error)
{
    if (bytes <= buffer->bytes)
        return 0;
    aom_buffer_free(buffer);
    void *at = NULL;
    cudaError_t status = buffer->pinned ? cudaMallocHost(&at, bytes) : cudaMalloc(&at, bytes);
    int code = aom_cuda_check(status, "cannot allocate", error);
    if (code != 0)
        return aom_fail_within(error, code, "this job needs %.0f MiB of %s memory",
                               (double)bytes / MIB + 0.5, buffer->pinned ? "pinned host" : "GPU");
    buffer->at = at;
    buffer->bytes = bytes;
    return 0;
}

/* Either call waits for the work that uses the memory. */
void aom_buffer_free(aom_buffer *buffer)
{
    if (buffer->at && buffer->pinned)
        cudaFreeHost(buffer->at);
    else if (buffer->at)
        cudaFree(buffer->at);
    *buffer = (aom_buffer){.pinned = buffer->pinned};
}

int aom_workspace_enter(const aom_workspace *workspace, aom_error *error)
{
    return aom_cuda_check(cudaSetDevice(workspace->device), "cannot open the GPU", error);
}

int aom_workspace_open(int device, aom_workspace **workspace, aom_error *error)
{
    aom_workspace self = {.device = device, .host.pinned = true};
    int code = aom_workspace_enter(&self, error);
    if (code == 0)
        code = aom_cuda_check(cudaStreamCreateWithFlags(&self.stream, cudaStreamNonBlocking),
                              "cannot make a stream", error);
    if (code != 0)
        return code;
    if (!(*workspace = malloc(sizeof self))) {
        cudaStreamDestroy(self.stream);
        return aom_fail_memory(error);
    }
    **workspace = self;
    return 0;
}

void aom_workspace_close(aom_workspace *workspace)
{
    if (aom_workspace_enter(workspace, NULL) == 0) {
        aom_buffer_free(&workspace->lasting);
        aom_buffer_free(&workspace->passing);
        aom_buffer_free(&workspace->host);
        cudaStreamDestroy(workspace->stream);
    }
    free(workspace);
}

int aom_workspace_copy(const aom_workspace *workspace, const aom_transfer *transfers, size_t count,
                       aom_error *error)
{
    cudaError_t status = cudaSuccess;
    for (const aom_transfer *at = transfers; status == cudaSuccess && at < transfers + count; at++)
        if (at->bytes > 0)
            status = at->from ? cudaMemcpyAsync(at->to, at->from, at->bytes, cudaMemcpyDefault,
                                                workspace->stream)
                              : cudaMemsetAsync(at->to, 0, at->bytes, workspace->stream);
    return aom_cuda_check(status, "cannot copy to or from the GPU", error);
}

int aom_workspace_finish(const aom_workspace *workspace, int code, const char *failure,
                         aom_error *error)
{
    cudaError_t status = cudaStreamSynchronize(workspace->stream);
    return code != 0 ? code : aom_cuda_check(status, failure, error);
}
