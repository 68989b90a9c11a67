#include "recon/cuda/lattice_kernel.h"

constexpr unsigned threads = 128, warp = 32, tile = warp * AOM_RULE_GROUP;
static_assert(AOM_LATTICE_BLOCK % tile == 0, "a tile lies within one strip");

/* A warp for each tile of points, which its threads take in turn so that their stores coalesce. */
static __global__ void __launch_bounds__(threads)
    lay_strips(aom_rule rule, uint64_t shift, unsigned first, unsigned points, double *values)
{
    unsigned thread = blockIdx.x * threads + threadIdx.x;
    unsigned at = thread / warp * tile + thread % warp;
    if (at >= points)
        return;
    unsigned strip = first + at / rule.length;
    aom_rule_lay_group(&rule, shift + strip / rule.strips,
                       strip % rule.strips * rule.length + at % rule.length, warp, values + at,
                       values + points + at, points);
}

cudaError_t aom_launch_strips(const aom_rule *rule, uint64_t shift, unsigned first, unsigned strips,
                              double *values, cudaStream_t stream)
{
    unsigned points = strips * rule->length, blocks = (points / AOM_RULE_GROUP - 1) / threads + 1;
    lay_strips<<<blocks, threads, 0, stream>>>(*rule, shift, first, points, values);
    return cudaGetLastError();
}
