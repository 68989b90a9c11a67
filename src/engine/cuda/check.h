/* CUDA's failures as ours. */
#ifndef AOM_ENGINE_CUDA_CHECK_H
#define AOM_ENGINE_CUDA_CHECK_H

#include <cuda_runtime_api.h>

#include "base/error.h"

/* 0, or an error that says what was being done. */
static inline int aom_cuda_check(cudaError_t status, const char *doing, aom_error *error)
{
    if (status == cudaSuccess)
        return 0;
    cudaGetLastError();
    return aom_fail(error, status == cudaErrorMemoryAllocation ? ENOMEM : EIO, "%s: %s", doing,
                    cudaGetErrorString(status));
}

#endif
