/* Makes a device function an integrand for GPUs. For nvcc, with C++17 or later:
 *
 *     __host__ __device__ double f(const void *data, size_t member, const double *x) { ... }
 *
 *     aom_integrand integrand = {};
 *     integrand.dimensions = 3;
 *     integrand.point = f;
 *     integrand.launch = aom_lattice_launch<3, f>;
 */
#ifndef AOMATMUL_LATTICE_CUH
#define AOMATMUL_LATTICE_CUH

#include "lattice.h"

/* The library lays out transformed points in strips, and asks for one weighted sum for each pair of
 * a strip and a member. Pair p is strip p / member_count and members[p % member_count]. All
 * pointers are the GPU's. Fields are only ever added, at the end. */
struct aom_lattice_package {
    int device;
    void *stream;
    int dimensions;
    const void *data;
    const size_t *members;
    size_t member_count;
    size_t first;          /* pair */
    unsigned count;        /* of pairs; 0 only tries whether the kernel can run */
    unsigned length;       /* of a strip */
    const double *weights; /* strip after strip; 0 marks padding */
    const double *x;       /* likewise, with each coordinate `stride` after the one before */
    size_t stride;
    double *sums;    /* one for each pair */
    double *samples; /* NULL, or gets the terms, laid out as the weights, which it may replace */
};

#ifdef __CUDACC__

#include <cuda_runtime.h>

typedef double aom_lattice_function(const void *data, size_t member, const double *x);

constexpr unsigned aom_lattice_threads = AOM_LATTICE_BLOCK;

/* A block for each pair. Without stores in its loop, what depends only on the member leaves it.
 * The CPU adds up in the same order, and does not fuse the product either. */
template <int Dimensions, aom_lattice_function Function, bool Sampling>
__global__ void __launch_bounds__(aom_lattice_threads) aom_lattice_kernel(aom_lattice_package p)
{
    __shared__ double warps[aom_lattice_threads / 32];
    if (blockIdx.x >= p.count)
        return;
    size_t pair = p.first + blockIdx.x;
    size_t member = p.members[pair % p.member_count];
    size_t start = pair / p.member_count * p.length;

    double sum = 0;
    for (unsigned i = threadIdx.x; i < p.length; i += aom_lattice_threads) {
        double weight = p.weights[start + i], x[Dimensions];
        for (int j = 0; j < Dimensions; j++)
            x[j] = p.x[j * p.stride + start + i];
        double term = weight != 0 ? __dmul_rn(weight, Function(p.data, member, x)) : 0;
        if (Sampling)
            p.samples[start + i] = term;
        sum += term;
    }

    for (int distance = 16; distance > 0; distance /= 2)
        sum += __shfl_down_sync(0xffffffffu, sum, distance);
    if (threadIdx.x % 32 == 0)
        warps[threadIdx.x / 32] = sum;
    __syncthreads();
    if (threadIdx.x == 0) {
        for (unsigned warp = 1; warp < aom_lattice_threads / 32; warp++)
            sum += warps[warp];
        p.sums[blockIdx.x] = sum;
    }
}

/* Returns NULL, or why the kernel did not start. */
template <int Dimensions, aom_lattice_function Function>
const char *aom_lattice_launch(const aom_lattice_package *package)
{
    if (package->dimensions != Dimensions)
        return "aom_lattice_launch was compiled for another number of dimensions";
    /* The caller's copy of the CUDA runtime is not the library's. */
    cudaError_t status = cudaSetDevice(package->device);
    if (status != cudaSuccess)
        return cudaGetErrorString(status);
    cudaGetLastError();

    unsigned blocks = package->count > 0 ? package->count : 1;
    cudaStream_t stream = static_cast<cudaStream_t>(package->stream);
    if (package->samples)
        aom_lattice_kernel<Dimensions, Function, true>
            <<<blocks, aom_lattice_threads, 0, stream>>>(*package);
    else
        aom_lattice_kernel<Dimensions, Function, false>
            <<<blocks, aom_lattice_threads, 0, stream>>>(*package);
    status = cudaGetLastError();
    return status == cudaSuccess ? nullptr : cudaGetErrorString(status);
}

#endif
#endif
