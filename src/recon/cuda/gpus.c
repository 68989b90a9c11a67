#include "recon/gpus.h"

#include <aomatmul/version.h>

#include "recon/cuda/workspace.h"

static int count(int *gpus, aom_error *error)
{
    return aom_cuda_check(cudaGetDeviceCount(gpus), "no usable GPU", error);
}

static int free_memory(int gpu, size_t *bytes, aom_error *error)
{
    size_t total = 0;
    cudaError_t status = cudaSetDevice(gpu);
    if (status == cudaSuccess)
        status = cudaMemGetInfo(bytes, &total);
    return aom_cuda_check(status, "cannot open the GPU", error);
}

static size_t workspace_bytes(const aom_workspace *workspace, bool host)
{
    return host ? workspace->host.bytes : workspace->lasting.bytes + workspace->passing.bytes;
}

AOM_API const aom_gpus_table aom_cuda_gpus = {
    AOM_VERSION, count, free_memory, aom_workspace_open, aom_workspace_close, workspace_bytes};
