// Multiplying a block's rows of one tile, wherever they lie: in registers, in shared memory, in L2
// or in memory.
#ifndef AOM_ENGINE_CUDA_RESIDENT_ROWS_CUH
#define AOM_ENGINE_CUDA_RESIDENT_ROWS_CUH

#include "engine/cuda/resident_frame.cuh"

#include <cuda_fp16.h>
#include <cuda_pipeline.h>

namespace
{

constexpr unsigned QUADS = AOM_RESIDENT_QUADS;

// A matrix is read in vectors of 16 bytes: four weights of float32, or eight of float16.
template <bool HALF> struct Format {
    static constexpr unsigned VECTORS = QUADS >> HALF; // a thread's part of a row
    static constexpr unsigned ROWS = HALF ? 4 : 2;     // that a Hand has room for
};

// A thread's part of x.
struct Strip {
    float4 quad[QUADS];
};

// The rows that a team read last. They stay in registers, and the next frame begins with them.
struct Hand {
    uint4 vector[2 * QUADS];
};

// Where a thread stands in a tile. Each warp of a team has a stretch of the row, so a thread's
// vectors lie a constant 32 apart and need no registers for their addresses.
struct Place {
    unsigned team, first;
    int left; // vectors from `first` to the end of the stretch
};

__device__ Place place_in(unsigned vectors, unsigned threads)
{
    constexpr unsigned LINE = 8;
    unsigned shift = __ffs(threads) - 1, warp = (threadIdx.x & (threads - 1)) / 32;
    unsigned stretch = ((vectors / LINE + threads / 32 - 1) >> (shift - 5)) * LINE;
    unsigned first = warp * stretch + threadIdx.x % 32;
    return {threadIdx.x >> shift, first, (int)(min(vectors, (warp + 1) * stretch) - first)};
}

// L2 is asked to keep a scattering of rows, and to let the others pass. Unlike the last rows read,
// which it would keep by itself, those are met all through a sweep, so the memory is never idle.
__device__ uint64_t cache_policy(const aom_resident_job &job, unsigned row)
{
    uint64_t policy = 0;
#if __CUDA_ARCH__ >= 800
    constexpr unsigned GOLDEN = 40503; // of 2^16
    if ((row * GOLDEN & 0xffff) < job.kept)
        asm("createpolicy.fractional.L2::evict_last.b64 %0, 1.0;" : "=l"(policy));
    else
        asm("createpolicy.fractional.L2::evict_first.b64 %0, 1.0;" : "=l"(policy));
#endif
    return policy;
}

__device__ uint4 fetch(const uint4 *from, uint64_t policy)
{
#if __CUDA_ARCH__ >= 800
    uint4 v;
    asm volatile("ld.global.cg.L2::cache_hint.v4.u32 {%0, %1, %2, %3}, [%4], %5;"
                 : "=r"(v.x), "=r"(v.y), "=r"(v.z), "=r"(v.w)
                 : "l"(from), "l"(policy));
    return v;
#else
    return __ldcg(from);
#endif
}

template <bool HALF> __device__ Strip load_input(const float4 *input, const Place &at)
{
    Strip x;
#pragma unroll
    for (unsigned k = 0; k < QUADS; k++) {
        int v = (k >> HALF) * 32;
        x.quad[k] = v < at.left ? (input + (at.first << HALF))[(v << HALF) + (k & HALF)] : float4{};
    }
    return x;
}

__device__ void accumulate(float4 &sum, float2 low, float2 high, float4 x)
{
    sum = {fmaf(low.x, x.x, sum.x), fmaf(low.y, x.y, sum.y), fmaf(high.x, x.z, sum.z),
           fmaf(high.y, x.w, sum.w)};
}

__device__ float2 widen(uint32_t pair)
{
    return __half22float2(*(const __half2 *)&pair);
}

// This thread's part of a row's product. vector(k) is its k-th of that row.
template <bool HALF, class Row> __device__ float dot(Row vector, const Strip &x)
{
    float4 part{};
#pragma unroll
    for (unsigned k = 0; k < Format<HALF>::VECTORS; k++) {
        uint4 a = vector(k);
        if constexpr (HALF) {
            accumulate(part, widen(a.x), widen(a.y), x.quad[2 * k]);
            accumulate(part, widen(a.z), widen(a.w), x.quad[2 * k + 1]);
        } else {
            accumulate(part, {__uint_as_float(a.x), __uint_as_float(a.y)},
                       {__uint_as_float(a.z), __uint_as_float(a.w)}, x.quad[k]);
        }
    }
    return (part.x + part.y) + (part.z + part.w);
}

// Adds up the warp's parts of several rows at once, and stores them for rows `first`, `first` +
// teams and so on, up to `end`. Each row's lanes are added in the same order, wherever it stands.
template <unsigned ROWS>
__device__ void add_lanes(float (&part)[ROWS], unsigned first, unsigned end,
                          const volatile Batch &batch, Shared &shared)
{
    unsigned lane = threadIdx.x % 32;
#pragma unroll
    for (unsigned distance = 16, rows = ROWS / 2; distance > 0; distance /= 2, rows /= 2) {
        bool upper = lane & distance;
#pragma unroll
        for (unsigned r = 0; r < rows; r++)
            part[r] = (upper ? part[r + rows] : part[r]) +
                      __shfl_xor_sync(~0u, upper ? part[r] : part[r + rows], distance);
        if (rows == 0)
            part[0] += __shfl_xor_sync(~0u, part[0], distance);
    }
    unsigned row = first + lane / (32 / ROWS) * batch.teams;
    if (lane % (32 / ROWS) == 0 && row < end)
        shared.warp_sum[row * batch.warps + (threadIdx.x / 32 & (batch.warps - 1))] = part[0];
}

// Rows of a batch.
struct Handful {
    unsigned first, end;
};

// The sweep's i-th. The one that is not full lies in the middle, so that a sweep in either
// direction ends with full hands.
__device__ Handful handful_at(const volatile Batch &batch, unsigned i, const Shared &shared)
{
    unsigned count = batch.handfuls, size = batch.size, rows = batch.rows;
    unsigned index = shared.order & AOM_RESIDENT_BACKWARDS ? count - 1 - i : i;
    if (count > 2 && index + 1 == count)
        return {rows - size, rows};
    return {batch.held + index * size, count > 2 ? rows - size : rows};
}

template <bool HALF>
__device__ void take_row(const volatile Batch &batch, const Handful &rows, unsigned slot,
                         Hand &hand, const Place &at, const Shared &shared)
{
    constexpr unsigned VECTORS = Format<HALF>::VECTORS;
    unsigned row = rows.first + slot * batch.teams + at.team;
    int left = row < rows.end ? at.left : 0;
    const uint4 *from = batch.matrix + (size_t)row * (shared.job.quads >> HALF) + at.first;
    uint64_t policy = cache_policy(shared.job, batch.first_row + row);
#pragma unroll
    for (unsigned k = 0; k < VECTORS; k++)
        hand.vector[slot * VECTORS + k] =
            (int)k * 32 < left ? fetch(from + k * 32, policy) : uint4{};
}

// A row's registers are asked for the next handful as soon as they have been used.
template <bool HALF>
__device__ void stream_rows(const volatile Batch &batch, const Strip &x, Hand &hand,
                            const Place &at, Shared &shared)
{
    using F = Format<HALF>;
    if (batch.handfuls > 0 && !batch.in_hand) {
        Handful first = handful_at(batch, 0, shared);
#pragma unroll
        for (unsigned slot = 0; slot < F::ROWS; slot++)
            take_row<HALF>(batch, first, slot, hand, at, shared);
    }
    for (unsigned i = 0; i < batch.handfuls; i++) {
        float part[F::ROWS];
        bool more = i + 1 < batch.handfuls;
        Handful rows = handful_at(batch, i + 1, shared);
#pragma unroll
        for (unsigned slot = 0; slot < F::ROWS; slot++) {
            part[slot] =
                dot<HALF>([&](unsigned k) { return hand.vector[slot * F::VECTORS + k]; }, x);
            if (more)
                take_row<HALF>(batch, rows, slot, hand, at, shared);
        }
        rows = handful_at(batch, i, shared);
        add_lanes(part, rows.first + at.team, rows.end, batch, shared);
    }
}

// A thread reads back only what it stored itself, so filling needs no barrier.
template <bool HALF>
__device__ void fill_chip(const volatile Batch &batch, uint4 *on_chip, const Place &at,
                          const Shared &shared)
{
    for (unsigned row = at.team; row < batch.held; row += batch.teams) {
        const uint4 *from = batch.matrix + (size_t)row * (shared.job.quads >> HALF);
        uint4 *to = on_chip + row * batch.vectors;
        for (int v = 0; v < at.left; v += 32)
            __pipeline_memcpy_async(to + at.first + v, from + at.first + v, sizeof *to);
    }
    __pipeline_commit();
    __pipeline_wait_prior(0);
}

template <bool HALF>
__device__ void held_rows(const volatile Batch &batch, uint4 *on_chip, const Strip &x,
                          const Place &at, Shared &shared)
{
    constexpr unsigned ROWS = 2;
    if (shared.fill)
        fill_chip<HALF>(batch, on_chip, at, shared);
    for (unsigned first = at.team; first < batch.held; first += ROWS * batch.teams) {
        float part[ROWS];
#pragma unroll
        for (unsigned slot = 0; slot < ROWS; slot++) {
            unsigned row = first + slot * batch.teams;
            int left = row < batch.held ? at.left : 0;
            const uint4 *mine = on_chip + row * batch.vectors + at.first;
            part[slot] = dot<HALF>(
                [&](unsigned k) { return (int)k * 32 < left ? mine[k * 32] : uint4{}; }, x);
        }
        add_lanes(part, first, batch.held, batch, shared);
    }
}

} // namespace

#endif
