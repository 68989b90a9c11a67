/* Each step is one pass over memory. No sum uses an atomic, so the bits repeat. */
#include "recon/cuda/cg_block.cuh"

static __device__ __forceinline__ double factor_at(const double *factors, unsigned i)
{
    return factors ? factors[i] : 1;
}

/* What a step needs of one point. */
struct point {
    double u, v, weight, jacobi;
};

static __global__ void __launch_bounds__(THREADS) residual(aom_cg_arrays v)
{
    place at = find_place(v, v.vectors);
    double sums[3] = {};
    sweep(
        v, at,
        [&](unsigned i, size_t e) {
            return point{v.b[e], v.q[e], factor_at(v.weights, i), factor_at(v.jacobi, i)};
        },
        [&](const point &of, size_t e) {
            double left = v.r[e] = of.u - of.v, square = of.weight * left * left;
            sums[0] += square;
            sums[1] += of.jacobi * square;
            sums[2] += of.weight * of.u * of.u;
        });
    leave_sums(v, v.vectors, at, sums);
}

/* With a history of one, p is its own previous direction. */
static __global__ void __launch_bounds__(THREADS)
    update_p(aom_cg_arrays v, double *p, const double *previous)
{
    place at = find_place(v, v.vectors);
    double beta = at.real ? v.betas[at.system] : 0;
    sweep(
        v, at,
        [&](unsigned i, size_t e) {
            return point{v.r[e], previous[e], 1, factor_at(v.jacobi, i)};
        },
        [&](const point &of, size_t e) { p[e] = of.jacobi * of.u + beta * of.v; });
}

static __global__ void __launch_bounds__(THREADS) part1_dense(aom_cg_arrays v, const double *p)
{
    place at = find_place(v, v.vectors);
    double sums[1] = {};
    sweep(
        v, at,
        [&](unsigned i, size_t e) {
            return point{v.q[e], p[e], factor_at(v.weights, i), 1};
        },
        [&](const point &of, size_t) { sums[0] += of.weight * of.u * of.v; });
    leave_sums(v, v.vectors, at, sums);
}

/* One lane's share of a row. `p` starts at the lane's system. */
template <typename Offset>
static __device__ __forceinline__ double multiply_row(const aom_cg_arrays &v, unsigned i,
                                                      unsigned lane, const double *p)
{
    const Offset *offsets = static_cast<const Offset *>(v.offsets);
    unsigned lanes = v.product.lanes, end = v.starts[i + 1];
    double sum = 0;
    for (unsigned first = v.starts[i] + lane; first < end; first += DEPTH * lanes) {
        unsigned columns[DEPTH];
        double values[DEPTH];
        /* Past the row's end, zero times its own point: no load then waits for a branch. */
#pragma unroll
        for (unsigned k = 0; k < DEPTH; k++) {
            unsigned entry = first + k * lanes;
            columns[k] = v.lead + i + (entry < end ? offsets[entry] : 0);
            values[k] = entry < end ? v.values[entry] : 0;
        }
#pragma unroll
        for (unsigned k = 0; k < DEPTH; k++)
            sum += values[k] * p[(size_t)columns[k] * v.width];
    }
    return sum;
}

/* Every thread goes round the loop equally often, for the shuffles. */
template <typename Offset>
static __global__ void __launch_bounds__(THREADS) part1_sparse(aom_cg_arrays v, const double *p)
{
    const aom_cg_cut &cut = v.product;
    place at = find_place(v, cut);
    unsigned lane = threadIdx.x / cut.tile & (cut.lanes - 1);
    double sums[1] = {};
    for (unsigned first = at.first; first < at.end; first += at.step) {
        unsigned i = first + at.own;
        bool real = at.real && i < at.end;
        double q = real ? multiply_row<Offset>(v, i, lane, p + at.system) : 0;
        q = add_lanes(q, cut.tile, cut.tile * cut.lanes);
        if (real && lane == 0) {
            size_t e = (size_t)i * v.width + at.system;
            sums[0] += factor_at(v.weights, i) * q * p[e + (size_t)v.lead * v.width];
            v.q[e] = q;
        }
    }
    leave_sums(v, cut, at, sums);
}

static __global__ void __launch_bounds__(THREADS) part2(aom_cg_arrays v, const double *alphas)
{
    place at = find_place(v, v.vectors);
    double alpha = at.real ? alphas[at.system] : 0, sums[2] = {};
    sweep(
        v, at,
        [&](unsigned i, size_t e) {
            return point{v.r[e], v.q[e], factor_at(v.weights, i), factor_at(v.jacobi, i)};
        },
        [&](const point &of, size_t e) {
            double left = v.r[e] = of.u - alpha * of.v, square = of.weight * left * left;
            sums[0] += square;
            sums[1] += of.jacobi * square;
        });
    leave_sums(v, v.vectors, at, sums);
}

static __global__ void __launch_bounds__(THREADS) update_x(aom_cg_arrays v, unsigned slots)
{
    place at = find_place(v, v.vectors);
    size_t vector = (size_t)v.order * v.width;
    for (unsigned i = at.first + at.own; at.real && i < at.end; i += at.step) {
        size_t e = (size_t)i * v.width + at.system;
        double x = v.x[e];
#pragma unroll 5
        for (unsigned slot = 0; slot < slots; slot++)
            x += v.alphas[slot * v.width + at.system] * v.p[slot * vector + e];
        v.x[e] = x;
    }
}

/* A block for each system. */
template <aom_cg_stage STAGE>
static __global__ void __launch_bounds__(THREADS)
    reduce(aom_cg_arrays v, unsigned pieces, aom_cg_limits limits, double *factors)
{
    constexpr unsigned COUNT = AOM_CG_SUM_COUNT(STAGE);
    unsigned system = blockIdx.x;
    aom_cg_system scalars = {};
    if (threadIdx.x == 0)
        scalars = v.systems[system];
    double sums[COUNT] = {};
#pragma unroll 4
    for (unsigned piece = threadIdx.x; piece < pieces; piece += THREADS)
#pragma unroll
        for (unsigned k = 0; k < COUNT; k++)
            sums[k] += v.sums[((size_t)k * v.width + system) * pieces + piece];
    add_block(sums, 1);
    if (threadIdx.x != 0)
        return;
    if (v.totals) {
#pragma unroll
        for (unsigned k = 0; k < COUNT; k++)
            v.totals[k * v.width + system] = sums[k];
        return;
    }
    double totals[AOM_CG_MOST_SUMS] = {};
#pragma unroll
    for (unsigned k = 0; k < COUNT; k++)
        totals[k] = sums[k];
    factors[system] = aom_cg_advance(&scalars, STAGE, totals, limits);
    v.systems[system] = scalars;
}

static unsigned divide_up(unsigned count, unsigned size)
{
    return (count + size - 1) / size;
}

/* A thread gets `depth` points, or a multiple where the blocks would be too many. */
static aom_cg_cut make_cut(const aom_cg_arrays &v, unsigned tile, unsigned lanes, unsigned depth)
{
    unsigned tiles = divide_up(v.width, tile), least = THREADS / (tile * lanes) * depth;
    unsigned most = divide_up(AOM_CG_MOST_PIECES, tiles);
    unsigned points = divide_up(divide_up(v.order, most), least) * least;
    return aom_cg_cut{tile, tiles, lanes, points, divide_up(v.order, points)};
}

void aom_cg_choose_cuts(aom_cg_arrays *v, size_t entries)
{
    unsigned tile = 1, lanes = 1;
    while (tile < WARP && tile < v->width)
        tile *= 2;
    while (tile * lanes < WARP && (size_t)2 * DEPTH * lanes * v->order < entries)
        lanes *= 2;
    v->vectors = make_cut(*v, tile, 1, DEPTH);
    v->product = entries > 0 ? make_cut(*v, tile, lanes, 1) : v->vectors;
}

static unsigned blocks(const aom_cg_cut &cut)
{
    return cut.pieces * cut.tiles;
}

cudaError_t aom_launch_part1(const aom_cg_arrays *v, const double *p, cudaStream_t stream)
{
    const double *operand = v->operand ? v->operand : p;
    if (v->narrow)
        part1_sparse<int16_t><<<blocks(v->product), THREADS, 0, stream>>>(*v, operand);
    else if (v->starts)
        part1_sparse<int32_t><<<blocks(v->product), THREADS, 0, stream>>>(*v, operand);
    else
        part1_dense<<<blocks(v->vectors), THREADS, 0, stream>>>(*v, p);
    return cudaGetLastError();
}

cudaError_t aom_launch_residual(const aom_cg_arrays *v, cudaStream_t stream)
{
    cudaError_t status = v->starts ? aom_launch_part1(v, v->x, stream) : cudaSuccess;
    if (status != cudaSuccess)
        return status;
    residual<<<blocks(v->vectors), THREADS, 0, stream>>>(*v);
    return cudaGetLastError();
}

cudaError_t aom_launch_update_p(const aom_cg_arrays *v, double *p, const double *previous,
                                cudaStream_t stream)
{
    update_p<<<blocks(v->vectors), THREADS, 0, stream>>>(*v, p, previous);
    return cudaGetLastError();
}

cudaError_t aom_launch_part2(const aom_cg_arrays *v, size_t slot, cudaStream_t stream)
{
    part2<<<blocks(v->vectors), THREADS, 0, stream>>>(*v, v->alphas + slot * v->width);
    return cudaGetLastError();
}

cudaError_t aom_launch_update_x(const aom_cg_arrays *v, size_t slots, cudaStream_t stream)
{
    update_x<<<blocks(v->vectors), THREADS, 0, stream>>>(*v, (unsigned)slots);
    return cudaGetLastError();
}

cudaError_t aom_launch_reduce(const aom_cg_arrays *v, aom_cg_stage stage, size_t slot,
                              aom_cg_limits limits, cudaStream_t stream)
{
    if (stage == AOM_CG_AFTER_PART1)
        reduce<AOM_CG_AFTER_PART1><<<v->width, THREADS, 0, stream>>>(*v, v->product.pieces, limits,
                                                                     v->alphas + slot * v->width);
    else if (stage == AOM_CG_AFTER_PART2)
        reduce<AOM_CG_AFTER_PART2>
            <<<v->width, THREADS, 0, stream>>>(*v, v->vectors.pieces, limits, v->betas);
    else
        reduce<AOM_CG_AFTER_RESIDUAL>
            <<<v->width, THREADS, 0, stream>>>(*v, v->vectors.pieces, limits, v->betas);
    return cudaGetLastError();
}
