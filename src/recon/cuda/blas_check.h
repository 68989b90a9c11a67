/* cuBLAS's failures as ours. */
#ifndef AOM_RECON_CUDA_BLAS_CHECK_H
#define AOM_RECON_CUDA_BLAS_CHECK_H

#include <cublas_v2.h>

#include "base/error.h"

static inline int aom_cublas_check(cublasStatus_t status, const char *call, aom_error *error)
{
    if (status == CUBLAS_STATUS_SUCCESS)
        return 0;
    return aom_fail(error, status == CUBLAS_STATUS_ALLOC_FAILED ? ENOMEM : EIO,
                    "cuBLAS's %s failed: %s", call, cublasGetStatusString(status));
}

#endif
