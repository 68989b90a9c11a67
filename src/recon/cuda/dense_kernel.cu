#include "recon/cuda/dense_kernel.h"

/* A block for each column. */
static __global__ void triangle(aom_triangle_job job, double *matrix, size_t order, size_t stride)
{
    size_t column = blockIdx.x;
    for (size_t row = column + 1 + threadIdx.x; row < order; row += blockDim.x) {
        double *lower = matrix + row + column * stride, *upper = matrix + column + row * stride;
        double value = *lower;
        if (job != AOM_MIRROR_LOWER)
            *lower = job == AOM_TRANSPOSE ? *upper : 0;
        if (job != AOM_CLEAR_LOWER)
            *upper = value;
    }
}

cudaError_t aom_launch_triangle(aom_triangle_job job, double *matrix, size_t order, size_t stride,
                                cudaStream_t stream)
{
    triangle<<<(unsigned)order, 128, 0, stream>>>(job, matrix, order, stride);
    return cudaGetLastError();
}
