/* A warp takes one tile at a time: a thread for each product of each lane. The grid's y is the
 * block of channels. No sum uses atomics, so each has one order, and a run repeats to the bit. */
#include "fringe/cuda/solve_kernel.h"

namespace
{

constexpr unsigned warp = 32, lanes = AOM_SOLVE_LANES;
constexpr unsigned threads = 256, warps = threads / warp, direction_warps = 2 * lanes;
static_assert(warp == lanes * AOM_PRODUCTS, "a tile is a warp's work");

__device__ float2 times(float2 a, float2 b)
{
    return {a.x * b.x - a.y * b.y, a.y * b.x + a.x * b.y};
}

__device__ float2 times_conjugate(float2 a, float2 b)
{
    return {a.x * b.x + a.y * b.y, a.y * b.x - a.x * b.y};
}

__device__ float norm(float2 a)
{
    return a.x * a.x + a.y * a.y;
}

/* Over the threads of a warp whose numbers differ only in bits from `least` to `most`. */
template <class real>
__device__ real warp_sum(real value, unsigned least = 1, unsigned most = warp / 2)
{
    for (unsigned apart = most; apart >= least; apart /= 2)
        value += __shfl_xor_sync(~0U, value, apart);
    return value;
}

/* For every thread. */
__device__ double block_sum(double value)
{
    __shared__ double parts[warps];
    value = warp_sum(value);
    __syncthreads();
    if (threadIdx.x % warp == 0)
        parts[threadIdx.x / warp] = value;
    __syncthreads();
    value = 0;
    for (double part : parts)
        value += part;
    return value;
}

__device__ bool goes_on(const aom_gpu_batch &batch)
{
    return aom_solve_goes_on(&batch.courses[blockIdx.y].fit, &batch.options);
}

__device__ size_t span_index(const aom_gpu_batch &batch, size_t span)
{
    return (size_t)blockIdx.y * batch.span_count + span;
}

__device__ float2 *gains_of(const aom_gpu_batch &batch, size_t span)
{
    return batch.gains + span_index(batch, span) * batch.padded * 2;
}

__device__ aom_solve_node *nodes_of(const aom_gpu_batch &batch, size_t span)
{
    return batch.nodes + span_index(batch, span) * batch.antennas * 2;
}

__device__ aom_gpu_sums *sums_of(const aom_gpu_batch &batch, size_t slot, size_t direction)
{
    return batch.sums + (((size_t)blockIdx.y * batch.slots + slot) * batch.directions + direction) *
                            batch.padded * 2;
}

/* This thread's product and lane of a tile. */
struct cell {
    aom_gpu_sample *entries;

    __device__ cell(const aom_gpu_batch &batch, size_t slot, size_t tile)
    {
        tile += ((size_t)blockIdx.y * batch.slots + slot) * batch.tiles;
        entries = batch.samples + (tile * AOM_PRODUCTS + product()) * batch.entries;
    }

    static __device__ unsigned lane()
    {
        return threadIdx.x % lanes;
    }
    static __device__ unsigned product()
    {
        return threadIdx.x % warp / lanes;
    }
    /* The polarisations of the first and the second antenna. */
    static __device__ unsigned p()
    {
        return product() / 2;
    }
    static __device__ unsigned q()
    {
        return product() % 2;
    }

    __device__ float2 get(size_t entry) const
    {
        return {entries[entry].re[lane()], entries[entry].im[lane()]};
    }

    __device__ void set(size_t entry, float2 value) const
    {
        entries[entry].re[lane()] = value.x;
        entries[entry].im[lane()] = value.y;
    }
};

/* Blocks that have stopped are left out, but for the last time. */
__global__ void __launch_bounds__(threads) subtract(aom_gpu_batch batch, bool last)
{
    size_t number = (size_t)blockIdx.x * warps + threadIdx.x / warp;
    size_t count = (size_t)batch.slots * batch.tiles;
    if (number >= count || !(last || goes_on(batch)))
        return;
    size_t slot = number / batch.tiles, tile = number % batch.tiles, a = batch.antenna_of[tile];
    size_t b = aom_solve_first_partner(a) + (tile - batch.first_tile[a]) * lanes + cell::lane();
    size_t directions = batch.directions, data = aom_solve_model_entry(directions);
    const size_t *spans = batch.span_of + slot * directions;
    const cell mine(batch, slot, tile);
    float squares = 0;
    for (size_t k = 0; k < directions; k++) {
        float2 left = mine.get(data + k);
        for (size_t d = k; d < directions; d++) {
            const float2 *gains = gains_of(batch, spans[d]);
            float2 both = times_conjugate(gains[2 * a + cell::p()], gains[2 * b + cell::q()]);
            float2 predicted = times(both, mine.get(aom_solve_model_entry(d) + k));
            left = {left.x - predicted.x, left.y - predicted.y};
        }
        mine.set(data + directions + k, left);
        squares += norm(left);
    }
    squares = warp_sum(squares);
    if (threadIdx.x % warp == 0)
        batch.misfits[blockIdx.y * count + number] = squares;
}

/* With z the sum of R' conj(M), and R' = R + g_a M conj(g_b), the first antenna's numerator gains
 * z g_b, and the second's conj(z) g_a. Adds to the sums of one of them. */
template <bool for_first>
__device__ void add_cell(const aom_gpu_batch &batch, cell mine, size_t direction, float2 first,
                         float2 second, float3 &sums)
{
    size_t model = aom_solve_model_entry(direction), residual = batch.entries - batch.directions;
    float2 z = {0, 0};
    float power = 0;
    for (size_t k = 0; k <= direction; k++) {
        float2 m = mine.get(model + k), part = times_conjugate(mine.get(residual + k), m);
        z = {z.x + part.x, z.y + part.y};
        power += norm(m);
    }
    float2 both = times_conjugate(first, second);
    z = {z.x + power * both.x, z.y + power * both.y};
    float2 gained = for_first ? times(z, second) : times_conjugate(first, z);
    sums.x += gained.x;
    sums.y += gained.y;
    sums.z += power * norm(for_first ? second : first);
}

/* A block of threads sums for the antennas of one tile's lanes: along their own tiles, in which
 * they are first, and down the tiles of earlier antennas, in which they are second. */
__global__ void __launch_bounds__(direction_warps *warp) solve_direction(aom_gpu_batch batch)
{
    __shared__ float3 along[direction_warps][2], down[direction_warps][AOM_PRODUCTS][lanes];
    if (!goes_on(batch))
        return;
    size_t groups = batch.padded / lanes, begin = blockIdx.x % groups * lanes;
    size_t solution = blockIdx.x / groups;
    size_t slot = solution / batch.directions, direction = solution % batch.directions;
    const float2 *gains = gains_of(batch, batch.span_of[solution]);
    const unsigned w = threadIdx.x / warp, lane = cell::lane(), p = cell::p(), q = cell::q();

    float3 sums = {0, 0, 0};
    size_t a = begin + w % lanes, partner = aom_solve_first_partner(a);
    size_t tiles = a + 1 < batch.antennas ? (batch.padded - partner) / lanes : 0;
    for (size_t t = w / lanes; t < tiles; t += direction_warps / lanes)
        add_cell<true>(batch, cell(batch, slot, batch.first_tile[a] + t), direction,
                       gains[2 * a + p], gains[2 * (partner + t * lanes + lane) + q], sums);
    sums = {warp_sum(sums.x, 1, lanes), warp_sum(sums.y, 1, lanes), warp_sum(sums.z, 1, lanes)};
    if (lane == 0 && q == 0)
        along[w][p] = sums;

    sums = {0, 0, 0};
    for (a = w; a + 1 < batch.antennas && a + 1 < begin + lanes; a += direction_warps) {
        size_t tile = batch.first_tile[a] + (begin - aom_solve_first_partner(a)) / lanes;
        add_cell<false>(batch, cell(batch, slot, tile), direction, gains[2 * a + p],
                        gains[2 * (begin + lane) + q], sums);
    }
    down[w][cell::product()][lane] = sums;
    __syncthreads();

    if (threadIdx.x >= 2 * lanes)
        return;
    aom_gpu_sums all = {0, 0, 0, 0, 0};
    for (unsigned i = 0; i < direction_warps; i++) {
        float3 own = i % lanes == lane ? along[i][q] : float3{0, 0, 0};
        float3 parallel = down[i][2 * q + q][lane], cross = down[i][2 * (1 - q) + q][lane];
        all = {all.re + own.x + parallel.x, all.im + own.y + parallel.y, all.cross_re + cross.x,
               all.cross_im + cross.y, all.denominator + own.z + parallel.z + cross.z};
    }
    sums_of(batch, slot, direction)[2 * (begin + lane) + q] = all;
}

/* A warp looks through a share of the nodes for the roots of tied groups, and sums each one's. */
__device__ void gather_turns(aom_solve_node *nodes, unsigned count)
{
    const unsigned own = threadIdx.x % warp;
    for (unsigned begin = threadIdx.x - own; begin < count; begin += threads) {
        unsigned at = begin + own;
        unsigned roots = __ballot_sync(~0U, at < count && nodes[at].tied && nodes[at].root == at);
        for (; roots != 0; roots &= roots - 1) {
            unsigned root = begin + __ffs(roots) - 1;
            aom_complex sum = {0, 0};
            for (unsigned i = root + own; i < count; i += warp)
                if (nodes[i].root == root)
                    sum = aom_plus(sum, nodes[i].turn);
            sum = {warp_sum(sum.re), warp_sum(sum.im)};
            if (own == 0)
                nodes[root].turn = aom_solve_half_turn(sum);
        }
    }
}

/* The grid's x is the span, here and in `step`. */
__global__ void __launch_bounds__(threads) next_solution(aom_gpu_batch batch)
{
    if (!goes_on(batch))
        return;
    const aom_solve_span span = batch.spans[blockIdx.x];
    aom_solve_node *nodes = nodes_of(batch, blockIdx.x);
    const unsigned count = 2 * batch.antennas;
    for (unsigned i = threadIdx.x; i < count; i += threads) {
        aom_complex numerator = {0, 0}, cross = {0, 0};
        double denominator = 0;
        for (size_t slot = span.first_slot; slot < span.end_slot; slot++) {
            aom_gpu_sums part = sums_of(batch, slot, span.direction)[i];
            numerator = aom_plus(numerator, {part.re, part.im});
            cross = aom_plus(cross, {part.cross_re, part.cross_im});
            denominator += part.denominator;
        }
        aom_solve_node_settle(&nodes[i], i % 2, numerator, cross, denominator);
    }
    if (batch.options.plain)
        return;
    __syncthreads();
    gather_turns(nodes, count);
    __syncthreads();
    for (unsigned i = threadIdx.x; i < count; i += threads)
        if (nodes[i].tied)
            aom_solve_node_turn(&nodes[i], i % 2, nodes[nodes[i].root].turn);
}

/* Before the first iteration it only passes the gains on. */
__global__ void __launch_bounds__(threads) step(aom_gpu_batch batch, bool moving)
{
    if (moving && !goes_on(batch))
        return;
    aom_solve_node *nodes = nodes_of(batch, blockIdx.x);
    float2 *gains = gains_of(batch, blockIdx.x);
    double change = 0;
    for (unsigned i = threadIdx.x; i < 2 * batch.padded; i += threads) {
        bool live = i < 2 * batch.antennas && nodes[i].live;
        if (live && moving)
            change += aom_solve_node_step(&nodes[i], &batch.options);
        gains[i] = live ? float2{(float)nodes[i].gain.re, (float)nodes[i].gain.im} : float2{0, 0};
    }
    change = block_sum(change);
    if (threadIdx.x == 0)
        batch.changes[span_index(batch, blockIdx.x)] = change;
}

template <class real> __device__ double total(const real *each_blocks, size_t count)
{
    double sum = 0;
    for (size_t i = threadIdx.x; i < count; i += threads)
        sum += each_blocks[blockIdx.y * count + i];
    return block_sum(sum);
}

/* Decides whether the block goes on, so that the host need not ask after every iteration. */
__global__ void __launch_bounds__(threads) take_stock(aom_gpu_batch batch, bool last)
{
    aom_gpu_course &course = batch.courses[blockIdx.y];
    if (!(last || goes_on(batch)))
        return;
    bool first = course.fit.iterations == 0;
    double misfit = first || last ? total(batch.misfits, (size_t)batch.slots * batch.tiles) : 0;
    double change = last ? 0 : total(batch.changes, batch.span_count);
    if (threadIdx.x != 0)
        return;
    if (first)
        course.first_misfit = misfit;
    if (last)
        course.last_misfit = misfit;
    else
        aom_solve_count_iteration(&course.fit, change / course.live, course.pace, &batch.options);
}

dim3 over_tiles(const aom_gpu_batch *batch)
{
    return {(unsigned)(((size_t)batch->slots * batch->tiles + warps - 1) / warps), batch->blocks};
}

} // namespace

cudaError_t aom_launch_solve_start(const aom_gpu_batch *batch, cudaStream_t stream)
{
    step<<<dim3(batch->span_count, batch->blocks), threads, 0, stream>>>(*batch, false);
    return cudaGetLastError();
}

cudaError_t aom_launch_solve_iterations(const aom_gpu_batch *batch, size_t count,
                                        cudaStream_t stream)
{
    dim3 spans(batch->span_count, batch->blocks);
    dim3 groups(batch->slots * batch->directions * (batch->padded / lanes), batch->blocks);
    for (size_t i = 0; i < count; i++) {
        subtract<<<over_tiles(batch), threads, 0, stream>>>(*batch, false);
        solve_direction<<<groups, direction_warps * warp, 0, stream>>>(*batch);
        next_solution<<<spans, threads, 0, stream>>>(*batch);
        step<<<spans, threads, 0, stream>>>(*batch, true);
        take_stock<<<dim3(1, batch->blocks), threads, 0, stream>>>(*batch, false);
    }
    return cudaGetLastError();
}

cudaError_t aom_launch_solve_end(const aom_gpu_batch *batch, cudaStream_t stream)
{
    subtract<<<over_tiles(batch), threads, 0, stream>>>(*batch, true);
    take_stock<<<dim3(1, batch->blocks), threads, 0, stream>>>(*batch, true);
    return cudaGetLastError();
}
