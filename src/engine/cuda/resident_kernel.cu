// y[r] = sum over c of matrix[r][c] * x[c], frame after frame, without a launch.
//
// Each block owns a range of rows. The first few stay in shared memory from frame to frame; the
// rest are swept in alternating directions, so that a frame starts with what is still in L2.
#include "engine/cuda/resident_kernel.h"

#include <cuda/atomic>

namespace
{

constexpr unsigned THREADS = AOM_RESIDENT_THREADS;
constexpr unsigned QUADS = AOM_RESIDENT_QUADS;
// Warp sums that wait for one barrier. Few, because shared memory is better spent on rows.
constexpr unsigned WARP_SUMS = 384;

using HostWord = cuda::atomic_ref<uint64_t, cuda::thread_scope_system>;
using DeviceWord = cuda::atomic_ref<uint64_t, cuda::thread_scope_device>;

struct Shared {
    aom_resident_job job;
    uint32_t gateway_id, id;
    float warp_sum[WARP_SUMS];
};

// A thread's part of a row of one tile, or of x.
struct Strip {
    float4 quad[QUADS];
};

// Where a thread stands in a tile.
struct Place {
    unsigned team, teams, lane, threads;
    unsigned quads; // in this tile
};

__device__ uint64_t word_of(uint32_t sequence, uint32_t payload)
{
    return (uint64_t)sequence << 32 | payload;
}

__device__ uint64_t nanoseconds()
{
    uint64_t now;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
    return now;
}

// The id that comes with `sequence`, or 0 if it is time to leave.
template <class Word> __device__ uint32_t await_id(Word word, uint32_t sequence, uint64_t patience)
{
    for (uint64_t start = nanoseconds();;) {
        uint64_t seen = word.load(cuda::memory_order_acquire);
        int32_t ahead = (int32_t)((uint32_t)(seen >> 32) - sequence);
        if (ahead == 0)
            return (uint32_t)seen;
        if (ahead > 0 || nanoseconds() - start > patience)
            return 0;
    }
}

// All threads. The host rewrites the board and reuses matrices' memory under a running kernel, so
// both are read past L1.
__device__ void adopt_job(const aom_resident_board *board, uint32_t id, uint32_t &adopted,
                          Shared &shared)
{
    id &= AOM_RESIDENT_ID_MASK;
    if (id == adopted)
        return;
    const uint32_t *from = (const uint32_t *)&board->job[id % AOM_RESIDENT_JOBS];
    if (threadIdx.x < sizeof shared.job / sizeof *from)
        ((uint32_t *)&shared.job)[threadIdx.x] = __ldcg(from + threadIdx.x);
    adopted = id;
    __syncthreads();
}

__device__ void pass_input_on(const aom_resident_launch &launch, unsigned gateways,
                              uint32_t sequence, uint32_t &adopted, Shared &shared)
{
    if (threadIdx.x == 0)
        shared.gateway_id = await_id(HostWord(launch.mailbox->bell[blockIdx.x].word), sequence,
                                     AOM_RESIDENT_PATIENCE_NS);
    __syncthreads();
    uint32_t id = shared.gateway_id;
    if (id != 0) {
        adopt_job(launch.board, id, adopted, shared);
        const float4 *from = (const float4 *)shared.job.inbox;
        float4 *to = (float4 *)shared.job.input;
        unsigned quads = shared.job.quads, step = gateways * THREADS;
        // Warps take turns among the gateways; a thread's reads cross the bus together.
        unsigned first = (threadIdx.x / 32 * gateways + blockIdx.x) * 32 + threadIdx.x % 32;
        for (unsigned q = first; q < quads; q += 4 * step) {
            float4 read[4];
#pragma unroll
            for (unsigned k = 0; k < 4; k++)
                if (q + k * step < quads)
                    read[k] = __ldcv(from + q + k * step);
#pragma unroll
            for (unsigned k = 0; k < 4; k++)
                if (q + k * step < quads)
                    to[q + k * step] = read[k];
        }
    }
    __syncthreads();
    if (threadIdx.x == 0)
        DeviceWord(launch.board->ready[blockIdx.x].word)
            .store(word_of(sequence, id), cuda::memory_order_release);
}

// The job's id once every gateway has delivered, or 0.
__device__ uint32_t await_input(aom_resident_board *board, unsigned gateways, uint32_t sequence,
                                Shared &shared)
{
    uint32_t id = 1;
    if (threadIdx.x < gateways)
        id = await_id(DeviceWord(board->ready[threadIdx.x].word), sequence,
                      2ull * AOM_RESIDENT_PATIENCE_NS);
    if (threadIdx.x == 0)
        shared.id = id;
    return __syncthreads_and(id != 0) ? shared.id : 0;
}

template <bool PAST_L1> __device__ Strip load(const float4 *row, const Place &at)
{
    Strip strip;
#pragma unroll
    for (unsigned k = 0; k < QUADS; k++) {
        unsigned q = at.lane + k * at.threads;
        strip.quad[k] = q >= at.quads ? float4{} : PAST_L1 ? __ldcg(row + q) : row[q];
    }
    return strip;
}

__device__ void store(float4 *row, const Strip &strip, const Place &at)
{
#pragma unroll
    for (unsigned k = 0; k < QUADS; k++)
        if (at.lane + k * at.threads < at.quads)
            row[at.lane + k * at.threads] = strip.quad[k];
}

// Leaves this warp's part of the product in the batch's `row`.
__device__ void multiply(const Strip &a, const Strip &x, unsigned row, const Place &at,
                         Shared &shared)
{
    float4 part{};
#pragma unroll
    for (unsigned k = 0; k < QUADS; k++) {
        part.x = fmaf(a.quad[k].x, x.quad[k].x, part.x);
        part.y = fmaf(a.quad[k].y, x.quad[k].y, part.y);
        part.z = fmaf(a.quad[k].z, x.quad[k].z, part.z);
        part.w = fmaf(a.quad[k].w, x.quad[k].w, part.w);
    }
    float sum = (part.x + part.y) + (part.z + part.w);
#pragma unroll
    for (unsigned distance = 16; distance > 0; distance /= 2)
        sum += __shfl_xor_sync(~0u, sum, distance);
    if (at.lane % 32 == 0)
        shared.warp_sum[(row * at.threads + at.lane) / 32] = sum;
}

// Rows [first, end) of a batch, from device memory, two at a time to keep enough loads in flight.
__device__ void stream_rows(const float4 *batch, size_t stride, unsigned first, unsigned end,
                            bool backwards, const Strip &x, const Place &at, Shared &shared)
{
    for (unsigned i = first + at.team; i < end; i += 2 * at.teams) {
        unsigned j = i + at.teams;
        unsigned one = backwards ? first + end - 1 - i : i;
        unsigned two = backwards ? first + end - 1 - j : j;
        Strip a = load<true>(batch + one * stride, at);
        if (j < end) {
            Strip b = load<true>(batch + two * stride, at);
            multiply(a, x, one, at, shared);
            multiply(b, x, two, at, shared);
        } else {
            multiply(a, x, one, at, shared);
        }
    }
}

// A thread reads back only what it stored itself, so filling needs no barrier.
__device__ void held_rows(const float4 *batch, size_t stride, float4 *on_chip, unsigned held,
                          bool fill, const Strip &x, const Place &at, Shared &shared)
{
    for (unsigned row = at.team; row < held; row += at.teams) {
        if (fill)
            store(on_chip + row * at.quads, load<true>(batch + row * stride, at), at);
        multiply(load<false>(on_chip + row * at.quads, at), x, row, at, shared);
    }
}

__device__ void answer(const aom_resident_job &job, unsigned row, uint32_t sequence, float value)
{
    HostWord(job.outbox[row])
        .store(word_of(sequence, __float_as_uint(value)), cuda::memory_order_relaxed);
}

// What stays the same through a frame.
struct Frame {
    uint32_t sequence;
    unsigned first_row, rows;
    bool backwards;
    bool fill; // shared memory holds another job's rows
    float4 *on_chip;
    unsigned on_chip_quads;
};

__device__ void multiply_tile(const Frame &frame, unsigned tile, Shared &shared)
{
    const aom_resident_job &job = shared.job;
    unsigned first_quad = tile * job.tile_quads, shift = __ffs(job.team) - 1;
    Place at = {threadIdx.x >> shift, THREADS >> shift, threadIdx.x & (job.team - 1), job.team,
                min(job.tile_quads, job.quads - first_quad)};
    Strip x = load<false>((const float4 *)job.input + first_quad, at);

    unsigned warps = job.team / 32, batch_rows = WARP_SUMS * 32 >> shift;
    unsigned batches = (frame.rows + batch_rows - 1) / batch_rows;
    for (unsigned i = 0; i < batches; i++) {
        unsigned skipped = (frame.backwards ? batches - 1 - i : i) * batch_rows;
        unsigned first_row = frame.first_row + skipped;
        unsigned rows = min(batch_rows, frame.rows - skipped);
        unsigned held = tile == 0 && skipped == 0 ? min(rows, frame.on_chip_quads / at.quads) : 0;
        const float4 *batch =
            (const float4 *)job.matrix + (size_t)first_row * job.quads + first_quad;
        stream_rows(batch, job.quads, held, rows, frame.backwards, x, at, shared);
        held_rows(batch, job.quads, frame.on_chip, held, frame.fill, x, at, shared);
        __syncthreads();
        if (threadIdx.x < rows) {
            float sum = 0;
            for (unsigned w = 0; w < warps; w++)
                sum += shared.warp_sum[threadIdx.x * warps + w];
            if (job.tiles == 1)
                answer(job, first_row + threadIdx.x, frame.sequence, sum);
            else
                job.tile_sums[(size_t)tile * job.rows + first_row + threadIdx.x] = sum;
        }
        __syncthreads();
    }
}

// Tiles are added in their own order, whichever way they were swept.
__device__ void multiply_rows(const Frame &frame, Shared &shared)
{
    const aom_resident_job &job = shared.job;
    unsigned tiles = job.tiles;
    for (unsigned i = 0; i < tiles; i++)
        multiply_tile(frame, frame.backwards ? tiles - 1 - i : i, shared);
    if (tiles == 1)
        return;
    for (unsigned r = threadIdx.x; r < frame.rows; r += THREADS) {
        float sum = 0;
        for (unsigned tile = 0; tile < tiles; tile++)
            sum += job.tile_sums[(size_t)tile * job.rows + frame.first_row + r];
        answer(job, frame.first_row + r, frame.sequence, sum);
    }
    __syncthreads();
}

__global__ __launch_bounds__(THREADS, 1) void resident(const aom_resident_launch launch)
{
    extern __shared__ float4 on_chip[];
    __shared__ Shared shared;
    const unsigned gateways = min(gridDim.x, AOM_RESIDENT_GATEWAYS);
    uint32_t adopted = 0, held = 0;
    Frame frame = {};
    frame.on_chip = on_chip;

    for (frame.sequence = launch.first_sequence;; frame.sequence++) {
        if (blockIdx.x < gateways)
            pass_input_on(launch, gateways, frame.sequence, adopted, shared);
        uint32_t id = await_input(launch.board, gateways, frame.sequence, shared);
        if (id == 0)
            break;
        adopt_job(launch.board, id, adopted, shared);
        bool hold = id & AOM_RESIDENT_HOLD;
        frame.fill = hold && adopted != held;
        held = hold ? adopted : held;
        frame.on_chip_quads = adopted == held ? launch.on_chip_bytes / sizeof(float4) : 0;
        frame.backwards = id & AOM_RESIDENT_BACKWARDS;
        unsigned rows = shared.job.rows, each = rows / gridDim.x, more = rows % gridDim.x;
        frame.first_row = blockIdx.x * each + min(blockIdx.x, more);
        frame.rows = each + (blockIdx.x < more);
        if (frame.rows > 0) {
            multiply_rows(frame, shared);
            continue;
        }
        if (threadIdx.x == 0)
            answer(shared.job, blockIdx.x, frame.sequence, 0);
        __syncthreads();
    }
    if (threadIdx.x == 0)
        HostWord(launch.mailbox->left.word).store(launch.number, cuda::memory_order_relaxed);
}

} // namespace

cudaError_t aom_resident_load(int device, size_t *on_chip_bytes)
{
    int most = 0;
    cudaFuncAttributes kernel;
    cudaError_t status =
        cudaDeviceGetAttribute(&most, cudaDevAttrMaxSharedMemoryPerBlockOptin, device);
    if (!status)
        status = cudaFuncGetAttributes(&kernel, resident);
    if (status)
        return status;
    *on_chip_bytes = (size_t)most - kernel.sharedSizeBytes;
    return cudaFuncSetAttribute(resident, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                (int)*on_chip_bytes);
}

cudaError_t aom_resident_start(const aom_resident_launch *launch, cudaStream_t stream)
{
    void *arguments[] = {(void *)launch};
    return cudaLaunchKernel((const void *)resident, launch->blocks, THREADS, arguments,
                            launch->on_chip_bytes, stream);
}
