// y[r] = sum over c of matrix[r][c] * x[c], frame after frame, without a launch.
//
// Each block owns a range of rows. Some of the last tile stay in shared memory from frame to frame.
// The rest are swept in alternating directions, so that a frame starts with what is still in
// registers, and L2 keeps a share of them.
#include "engine/cuda/resident_rows.cuh"

namespace
{

__device__ float scale_of(const aom_resident_job &job, unsigned row)
{
    return job.scales ? __ldcg(job.scales + row) : 1;
}

__device__ void add_warps(const volatile Batch &batch, Shared &shared)
{
    const aom_resident_job &job = shared.job;
    unsigned warps = job.team / 32, row = batch.first_row + threadIdx.x;
    float scale = threadIdx.x < batch.rows && job.tiles == 1 ? scale_of(job, row) : 1, sum = 0;
    __syncthreads();
    if (threadIdx.x < batch.rows) {
        for (unsigned w = 0; w < warps; w++)
            sum += shared.warp_sum[threadIdx.x * warps + w];
        if (job.tiles == 1)
            answer(shared, row, sum * scale);
        else
            job.tile_sums[(size_t)batch.tile * job.rows + row] = sum;
    }
    __syncthreads();
}

// The sweep's i-th of `count`.
__device__ unsigned swept(unsigned i, unsigned count, const Shared &shared)
{
    return shared.order & AOM_RESIDENT_BACKWARDS ? count - 1 - i : i;
}

// One thread, at a frame's start: settles who has the chip. True if the sweep is the last one
// exactly, reversed.
__device__ bool note_sweep(Shared &shared)
{
    shared.fill = shared.order & AOM_RESIDENT_HOLD && shared.held != shared.adopted;
    shared.held = shared.fill ? shared.adopted : shared.held;
    shared.on_chip = shared.held == shared.adopted;
    uint32_t sweep = shared.adopted | (shared.order & AOM_RESIDENT_BACKWARDS) |
                     (shared.on_chip ? AOM_RESIDENT_HOLD : 0);
    bool in_hand = shared.in_hand == sweep;
    shared.in_hand = sweep ^ AOM_RESIDENT_BACKWARDS;
    return in_hand;
}

// One thread. A turn of `tiles` marks the end of the sweep.
template <bool HALF>
__device__ void plan(Batch &batch, unsigned turn, unsigned index, bool in_hand,
                     const Shared &shared)
{
    const aom_resident_job &job = shared.job;
    unsigned shift = __ffs(job.team) - 1, most = WARP_SUMS * 32 >> shift;
    unsigned batches = ((shared.rows << (shift - 5)) + WARP_SUMS - 1) / WARP_SUMS;
    batch.turn = turn + (index >= batches);
    batch.index = index < batches ? index : 0;
    batch.tile = swept(batch.turn, job.tiles, shared);
    unsigned first_quad = quads_before(job, batch.tile);
    unsigned skipped = swept(batch.index, batches, shared) * most;
    batch.vectors = (quads_before(job, batch.tile + 1) - first_quad) >> HALF;
    batch.first_row = shared.first_row + skipped;
    batch.rows = min(most, shared.rows - skipped);
    bool holds = shared.on_chip && batch.tile + 1 == job.tiles && skipped == 0;
    batch.held = holds ? min(batch.rows, job.held_rows) : 0;
    batch.size = Format<HALF>::ROWS * THREADS >> shift;
    batch.handfuls = (batch.rows - batch.held + batch.size - 1) >> (__ffs(batch.size) - 1);
    batch.teams = THREADS >> shift;
    batch.warps = job.team / 32;
    batch.in_hand = in_hand;
    batch.matrix =
        (const uint4 *)job.matrix + (((size_t)batch.first_row * job.quads + first_quad) >> HALF);
}

// False if it is time to leave.
template <bool HALF>
__device__ bool sweep(const aom_resident_launch &launch, uint4 *on_chip, Hand &hand, Shared &shared)
{
    const aom_resident_job &job = shared.job;
    for (unsigned turn = 0, step = 0; turn < job.tiles; turn++) {
        if (turn > 0 && !await_tile(launch, turn, shared))
            return false;
        unsigned tile = swept(turn, job.tiles, shared);
        Place at =
            place_in((quads_before(job, tile + 1) - quads_before(job, tile)) >> HALF, job.team);
        Strip x = load_input<HALF>((const float4 *)job.input + quads_before(job, tile), at);
        if (turn == 0) {
            if (threadIdx.x == 0)
                plan<HALF>(shared.batch[0], 0, 0, note_sweep(shared), shared);
            __syncthreads();
        }
        for (; shared.batch[step].turn == turn; step ^= 1) {
            // Half of the warps begin on chip, so that the memory is never left idle.
#pragma unroll 1
            for (unsigned half = 0; half < 2; half++) {
                if (half == threadIdx.x / 128 % 2)
                    stream_rows<HALF>(shared.batch[step], x, hand, at, shared);
                else
                    held_rows<HALF>(shared.batch[step], on_chip, x, at, shared);
            }
            const Batch &done = shared.batch[step];
            if (threadIdx.x == 0)
                plan<HALF>(shared.batch[step ^ 1], turn, done.index + 1,
                           done.in_hand && done.handfuls == 0, shared);
            add_warps(shared.batch[step], shared);
        }
    }
    return true;
}

// Tiles are added in their own order, whichever way they were swept.
__device__ void add_tiles(Shared &shared)
{
    const aom_resident_job &job = shared.job;
    for (unsigned r = threadIdx.x; r < shared.rows; r += THREADS) {
        unsigned row = shared.first_row + r;
        float sum = 0, scale = scale_of(job, row);
#pragma unroll 16
        for (unsigned tile = 0; tile < job.tiles; tile++)
            sum += job.tile_sums[(size_t)tile * job.rows + row];
        answer(shared, row, sum * scale);
    }
}

// False if it is time to leave.
__device__ bool multiply_frame(const aom_resident_launch &launch, uint4 *on_chip, Hand &hand,
                               Shared &shared)
{
    if (!await_tile(launch, 0, shared))
        return false;
    adopt_job(launch.board, shared.order, shared);
    if (shared.rows == 0) {
        // It may be a gateway, and has to pass on every tile.
        for (unsigned turn = 1; turn < shared.job.tiles; turn++)
            if (!await_tile(launch, turn, shared))
                return false;
        if (threadIdx.x == 0)
            answer(shared, blockIdx.x, 0);
    } else if (!(shared.job.scales ? sweep<true>(launch, on_chip, hand, shared)
                                   : sweep<false>(launch, on_chip, hand, shared))) {
        return false;
    }
    if (shared.job.tiles > 1)
        add_tiles(shared);
    __syncthreads();
    if (threadIdx.x == 0)
        shared.sequence++;
    return true;
}

__global__ __launch_bounds__(THREADS, 1) void resident(const aom_resident_launch launch)
{
    extern __shared__ uint4 on_chip[];
    __shared__ Shared shared;
    if (threadIdx.x == 0) {
        shared.adopted = shared.held = shared.in_hand = 0;
        shared.sequence = launch.first_sequence;
    }
    Hand hand = {};
    while (multiply_frame(launch, on_chip, hand, shared))
        continue;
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
