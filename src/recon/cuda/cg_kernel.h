/* The steps of recon/cg/device.h, as kernels. */
#ifndef AOM_RECON_CUDA_CG_KERNEL_H
#define AOM_RECON_CUDA_CG_KERNEL_H

#include <cuda_runtime_api.h>

#include "recon/cg/device.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A block works on one piece of the points, for one tile of the systems. */
typedef struct aom_cg_cut {
    unsigned tile, tiles;    /* systems side by side in a warp, a power of two */
    unsigned lanes;          /* threads that share a sparse row, likewise */
    unsigned points, pieces; /* in a piece */
} aom_cg_cut;

/* Every pointer is to the device's memory. */
typedef struct aom_cg_arrays {
    unsigned order, width;
    unsigned lead; /* row i's own point is lead + i of what a sparse A multiplies */
    aom_cg_cut vectors, product;
    bool backward; /* the order in which blocks take their pieces, which changes no result */

    double *values;
    uint32_t *starts; /* NULL for a dense A */
    void *offsets; /* of each entry's column from its row's own: int16_t if `narrow`, or int32_t */
    bool narrow;
    double *weights, *jacobi;
    double *b, *x, *r, *q;
    double *p, *alphas; /* one slot after another */
    double *betas;
    double *sums; /* [(which * width + system) * pieces + piece] */
    aom_cg_system *systems;
    double *operand, *totals; /* NULL, unless ranks share the work */
} aom_cg_arrays;

/* Fills in the cuts from the order and width. `entries` is 0 for a dense A. */
void aom_cg_choose_cuts(aom_cg_arrays *arrays, size_t entries);

/* These two form q = A v themselves only if A is sparse, and then with the operand if there is one.
 */
cudaError_t aom_launch_residual(const aom_cg_arrays *arrays, cudaStream_t stream);
cudaError_t aom_launch_part1(const aom_cg_arrays *arrays, const double *p, cudaStream_t stream);

cudaError_t aom_launch_update_p(const aom_cg_arrays *arrays, double *p, const double *previous,
                                cudaStream_t stream);
cudaError_t aom_launch_part2(const aom_cg_arrays *arrays, size_t slot, cudaStream_t stream);
cudaError_t aom_launch_update_x(const aom_cg_arrays *arrays, size_t slots, cudaStream_t stream);
/* If there are `totals`, it only fills those in. */
cudaError_t aom_launch_reduce(const aom_cg_arrays *arrays, aom_cg_stage stage, size_t slot,
                              aom_cg_limits limits, cudaStream_t stream);

#ifdef __cplusplus
}
#endif

#endif
