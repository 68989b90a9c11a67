/* How a block of the conjugate gradient's kernels finds its work and adds up its sums. */
#ifndef AOM_RECON_CUDA_CG_BLOCK_CUH
#define AOM_RECON_CUDA_CG_BLOCK_CUH

#include "recon/cuda/cg_kernel.h"

constexpr unsigned WARP = 32, THREADS = 256, EVERY_LANE = 0xffffffff;
/* Loads that a thread has under way at once. One alone would leave the memory half idle. */
constexpr unsigned DEPTH = 4;

/* A thread's share. */
struct place {
    unsigned system, piece;
    unsigned first, end; /* the piece's points */
    unsigned own, step;  /* this thread takes first + own, and every step-th after it */
    bool real;           /* the last tile may reach past the last system */
};

static __device__ __forceinline__ place find_place(const aom_cg_arrays &v, const aom_cg_cut &cut)
{
    unsigned block = v.backward ? gridDim.x - 1 - blockIdx.x : blockIdx.x;
    unsigned shift = __ffs((int)(cut.tile * cut.lanes)) - 1;
    place at;
    at.piece = block / cut.tiles;
    at.system = (block - at.piece * cut.tiles) * cut.tile + (threadIdx.x & (cut.tile - 1));
    at.first = at.piece * cut.points;
    at.end = min(at.first + cut.points, v.order);
    at.own = threadIdx.x >> shift;
    at.step = THREADS >> shift;
    at.real = at.system < v.width;
    return at;
}

/* use(load(i, e), e) for each of a thread's points i, whose values are at [e]. Several loads come
 * before their uses, which a compiler could not arrange since the uses store. */
template <typename Load, typename Use>
static __device__ __forceinline__ void sweep(const aom_cg_arrays &v, const place &at, Load load,
                                             Use use)
{
    for (unsigned first = at.first + at.own; at.real && first < at.end; first += DEPTH * at.step) {
        decltype(load(0u, size_t{0})) loaded[DEPTH] = {};
#pragma unroll
        for (unsigned k = 0; k < DEPTH; k++) {
            unsigned i = first + k * at.step;
            if (i < at.end)
                loaded[k] = load(i, (size_t)i * v.width + at.system);
        }
#pragma unroll
        for (unsigned k = 0; k < DEPTH; k++) {
            unsigned i = first + k * at.step;
            if (i < at.end)
                use(loaded[k], (size_t)i * v.width + at.system);
        }
    }
}

/* Over the lanes that are a multiple of `tile` apart, within groups of `group`. For a whole warp.
 */
static __device__ __forceinline__ double add_lanes(double value, unsigned tile, unsigned group)
{
    for (unsigned apart = group / 2; apart >= tile; apart /= 2)
        value += __shfl_xor_sync(EVERY_LANE, value, (int)apart);
    return value;
}

/* The first `tile` threads each get the totals of their system. For a whole block, once. */
template <unsigned COUNT>
static __device__ __forceinline__ void add_block(double (&sums)[COUNT], unsigned tile)
{
    __shared__ double of_warp[COUNT][THREADS / WARP][WARP];
    unsigned lane = threadIdx.x % WARP;
#pragma unroll
    for (unsigned k = 0; k < COUNT; k++) {
        double sum = add_lanes(sums[k], tile, WARP);
        if (lane < tile)
            of_warp[k][threadIdx.x / WARP][lane] = sum;
    }
    __syncthreads();
    if (threadIdx.x >= tile)
        return;
#pragma unroll
    for (unsigned k = 0; k < COUNT; k++) {
        sums[k] = 0;
#pragma unroll
        for (unsigned warp = 0; warp < THREADS / WARP; warp++)
            sums[k] += of_warp[k][warp][lane];
    }
}

template <unsigned COUNT>
static __device__ __forceinline__ void leave_sums(const aom_cg_arrays &v, const aom_cg_cut &cut,
                                                  const place &at, double (&sums)[COUNT])
{
    add_block(sums, cut.tile);
    if (threadIdx.x >= cut.tile || !at.real)
        return;
#pragma unroll
    for (unsigned k = 0; k < COUNT; k++)
        v.sums[((size_t)k * v.width + at.system) * cut.pieces + at.piece] = sums[k];
}

#endif
