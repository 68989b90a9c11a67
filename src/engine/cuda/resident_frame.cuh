// The device's side of the protocol in resident_kernel.h: how a frame reaches a block.
#ifndef AOM_ENGINE_CUDA_RESIDENT_FRAME_CUH
#define AOM_ENGINE_CUDA_RESIDENT_FRAME_CUH

#include "engine/cuda/resident_raw.cuh"

#include <cuda/atomic>

namespace
{

constexpr unsigned THREADS = AOM_RESIDENT_THREADS;
// Warp sums that wait for one barrier. Few, because shared memory is better spent on rows.
constexpr unsigned WARP_SUMS = 384;

using HostWord = cuda::atomic_ref<uint64_t, cuda::thread_scope_system>;
using DeviceWord = cuda::atomic_ref<uint64_t, cuda::thread_scope_device>;

// Rows of a tile that share a barrier. The first `held` are on chip.
struct Batch {
    const uint4 *matrix; // at the first row
    uint32_t first_row, rows, held;
    uint32_t size, handfuls; // rows that the block's threads take at once, and how often
    uint32_t teams, warps;   // of the block, and of a team
    uint32_t tile, vectors;  // and how many a row of it has
    uint32_t turn, index;    // places in the sweep: the tile's, and the batch's within it
    uint32_t in_hand;        // its first handful is in the registers already
};

// What all threads of a block agree on lies here too, since registers are better spent on rows.
struct Shared {
    aom_resident_job job;
    aom_raw raw;     // a gateway's
    uint32_t digest; // of its part of the frame
    uint32_t adopted, sequence;
    uint32_t relayed, order; // the latest of this frame from the host, and from all gateways
    uint32_t first_row, rows;
    bool fill, on_chip; // this job is to put its rows there; it has them there
    uint32_t held;      // the job whose rows are on chip
    Batch batch[2];     // one is planned while the other is multiplied
    uint32_t in_hand;   // the order whose sweep would begin with the rows in the registers
    float warp_sum[WARP_SUMS];
};

__device__ uint64_t word_of(uint32_t sequence, uint32_t payload)
{
    return (uint64_t)sequence << 32 | payload;
}

// Orders of one frame differ only in this, so the smaller order has fewer.
__device__ unsigned tiles_of(uint32_t order)
{
    unsigned tiles = order >> AOM_RESIDENT_TILES_SHIFT;
    return tiles == AOM_RESIDENT_ALL_TILES ? ~0u : tiles;
}

__device__ uint64_t nanoseconds()
{
    uint64_t now;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
    return now;
}

// The order that comes with `sequence` and has `tile`, or 0 if it is time to leave.
template <class Word>
__device__ uint32_t await_order(Word word, uint32_t sequence, unsigned tile, uint64_t patience)
{
    for (uint64_t start = nanoseconds();;) {
        uint64_t seen = word.load(cuda::memory_order_acquire);
        int32_t ahead = (int32_t)((uint32_t)(seen >> 32) - sequence);
        if (ahead == 0 && ((uint32_t)seen == 0 || tiles_of((uint32_t)seen) > tile))
            return (uint32_t)seen;
        if (ahead > 0 || nanoseconds() - start > patience)
            return 0;
    }
}

// All threads. The host rewrites the board and reuses matrices' memory under a running kernel, so
// both are read past L1.
__device__ void adopt_job(const aom_resident_board *board, uint32_t order, Shared &shared)
{
    uint32_t id = order & AOM_RESIDENT_ID_MASK;
    if (id == shared.adopted)
        return;
    const uint32_t *from = (const uint32_t *)&board->job[id % AOM_RESIDENT_JOBS];
    if (threadIdx.x < sizeof shared.job / sizeof *from)
        ((uint32_t *)&shared.job)[threadIdx.x] = __ldcg(from + threadIdx.x);
    __syncthreads();
    if (threadIdx.x == 0) {
        unsigned each = shared.job.rows / gridDim.x, more = shared.job.rows % gridDim.x;
        shared.first_row = blockIdx.x * each + min(blockIdx.x, more);
        shared.rows = each + (blockIdx.x < more);
        shared.adopted = id;
    }
    __syncthreads();
}

__device__ unsigned quads_before(const aom_resident_job &job, unsigned tile)
{
    return tile < job.tiles ? tile * job.tile_quads : job.quads;
}

// Gateways may have seen different orders, so which quads are whose must not depend on `first` and
// `end`: each has a part of the whole or, in a readout, its turn among the warps. A thread's reads
// cross the bus together.
__device__ void copy_input(const aom_resident_job &job, unsigned gateways, unsigned first,
                           unsigned end)
{
    const float4 *from = (const float4 *)job.inbox;
    float4 *to = (float4 *)job.input;
    unsigned start, step;
    if (job.sliced) {
        unsigned round = gateways * 32;
        start = (first / round + threadIdx.x / 32) * round + blockIdx.x * 32 + threadIdx.x % 32;
        step = gateways * THREADS;
    } else {
        unsigned part = AOM_RESIDENT_PART(job.quads, gateways);
        start = blockIdx.x * part + threadIdx.x;
        end = min(end, (blockIdx.x + 1) * part);
        step = THREADS;
    }
    for (unsigned q = start < first ? start + step : start; q < end; q += 3 * step) {
        float4 read[3] = {}; // or it would count as live all through the kernel, and spill
#pragma unroll
        for (unsigned k = 0; k < 3; k++)
            if (q + k * step < end)
                read[k] = __ldcv(from + q + k * step);
#pragma unroll
        for (unsigned k = 0; k < 3; k++)
            if (q + k * step < end)
                to[q + k * step] = read[k];
    }
}

__device__ void report(uint64_t &word, const Shared &shared, uint32_t payload)
{
    HostWord(word).store(word_of(shared.sequence, payload), cuda::memory_order_relaxed);
}

// All threads. In a fixed order, so that a frame always gives the same flux.
__device__ void report_flux(aom_resident_mailbox *mailbox, double flux, Shared &shared)
{
    for (unsigned distance = 16; distance > 0; distance /= 2)
        flux += __shfl_xor_sync(~0u, flux, distance);
    if (threadIdx.x % 32 == 0)
        memcpy(shared.warp_sum + threadIdx.x / 16, &flux, sizeof flux);
    __syncthreads();
    if (threadIdx.x < 2) {
        double total = 0;
#pragma unroll 1
        for (unsigned warp = 0; warp < THREADS / 32; warp++) {
            memcpy(&flux, shared.warp_sum + 2 * warp, sizeof flux);
            total += flux;
        }
        report(mailbox->flux[blockIdx.x][threadIdx.x], shared,
               threadIdx.x ? __double2hiint(total) : __double2loint(total));
    }
}

// All threads. True if this one's columns are finite.
__device__ bool read_in_place(aom_resident_mailbox *mailbox, unsigned gateways, bool anew,
                              Shared &shared)
{
    if (anew) {
        if (threadIdx.x < sizeof shared.raw / sizeof(uint64_t))
            ((uint64_t *)&shared.raw)[threadIdx.x] =
                __ldcv((uint64_t *)&mailbox->raw + threadIdx.x);
        __syncthreads();
    }
    const aom_resident_job &job = shared.job;
    const aom_raw &raw = shared.raw;
    bool finite;
    uint32_t digest = 0;
    unsigned part = AOM_RESIDENT_PART(job.quads, gateways), first = blockIdx.x * part;
    unsigned end = min(job.quads, first + part);
    if (is_plain(job, raw)) {
        finite = calibrate_quads(job, raw, first, end, digest);
    } else {
        double flux = 0;
        finite = calibrate_columns(job, raw, 4 * first, 4 * end, digest, flux);
        if (raw.summed)
            report_flux(mailbox, flux, shared);
    }
    for (unsigned distance = 16; distance > 0; distance /= 2)
        digest += __shfl_xor_sync(~0u, digest, distance);
    if (threadIdx.x % 32 == 0)
        atomicAdd(&shared.digest, digest);
    return finite;
}

// Passes on the tiles from `tile` to the last that the host has announced.
__device__ void relay(const aom_resident_launch &launch, unsigned gateways, unsigned tile,
                      Shared &shared)
{
    __syncthreads();
    if (threadIdx.x == 0)
        shared.digest = 0;
    if (threadIdx.x == 0)
        shared.relayed = await_order(HostWord(launch.mailbox->bell[blockIdx.x].word),
                                     shared.sequence, tile, AOM_RESIDENT_PATIENCE_NS);
    __syncthreads();
    uint32_t order = shared.relayed;
    // An order with any other source has all tiles.
    uint32_t source = tile == 0 ? order & AOM_RESIDENT_SOURCE_MASK : AOM_RESIDENT_FROM_INBOX;
    bool raw = source == AOM_RESIDENT_FROM_RAW || source == AOM_RESIDENT_FROM_NEW_RAW,
         finite = true;
    if (order != 0) {
        adopt_job(launch.board, order, shared);
        if (raw)
            finite = read_in_place(launch.mailbox, gateways, source == AOM_RESIDENT_FROM_NEW_RAW,
                                   shared);
        else if (source == AOM_RESIDENT_FROM_INBOX)
            copy_input(shared.job, gateways, quads_before(shared.job, tile),
                       quads_before(shared.job, tiles_of(order)));
    }
    finite = __syncthreads_and(finite);
    if (threadIdx.x == 0)
        DeviceWord(launch.board->ready[blockIdx.x].word)
            .store(word_of(shared.sequence, order), cuda::memory_order_release);
    // Afterwards, or the release would wait for it to cross the bus.
    if (threadIdx.x == 0 && raw) {
        report(launch.mailbox->finite[blockIdx.x], shared, finite);
        report(launch.mailbox->digest[blockIdx.x], shared, shared.digest);
    }
}

// All threads, for the tiles in turn. False if it is time to leave.
__device__ bool await_tile(const aom_resident_launch &launch, unsigned tile, Shared &shared)
{
    if (tile > 0 && tiles_of(shared.order) > tile)
        return true;
    const unsigned gateways = min(gridDim.x, AOM_RESIDENT_GATEWAYS);
    if (blockIdx.x < gateways && (tile == 0 || tiles_of(shared.relayed) <= tile))
        relay(launch, gateways, tile, shared);
    else
        __syncthreads();
    if (threadIdx.x < 32) {
        uint32_t order = ~0u;
        if (threadIdx.x < gateways)
            order = await_order(DeviceWord(launch.board->ready[threadIdx.x].word), shared.sequence,
                                tile, 2ull * AOM_RESIDENT_PATIENCE_NS);
#pragma unroll
        for (unsigned distance = AOM_RESIDENT_GATEWAYS / 2; distance > 0; distance /= 2)
            order = min(order, __shfl_xor_sync(~0u, order, distance));
        if (threadIdx.x == 0)
            shared.order = order;
    }
    __syncthreads();
    return shared.order != 0;
}

__device__ void answer(const Shared &shared, unsigned word, float value)
{
    report(shared.job.outbox[word], shared, __float_as_uint(value));
}

} // namespace

#endif
