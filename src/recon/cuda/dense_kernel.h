/* What cuBLAS lacks. */
#ifndef AOM_RECON_CUDA_DENSE_KERNEL_H
#define AOM_RECON_CUDA_DENSE_KERNEL_H

#include <cuda_runtime_api.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum aom_triangle_job {
    AOM_MIRROR_LOWER,
    AOM_CLEAR_LOWER,
    AOM_TRANSPOSE,
} aom_triangle_job;

/* Of a square matrix, in place. The diagonal stays. */
cudaError_t aom_launch_triangle(aom_triangle_job job, double *matrix, size_t order, size_t stride,
                                cudaStream_t stream);

#ifdef __cplusplus
}
#endif

#endif
