/* The solver's iteration on a GPU, for a batch of blocks at once. fringe/solve/plan.h explains the
 * words, and block.h the tiles. Every pointer here is to the GPU's memory. */
#ifndef AOM_FRINGE_CUDA_SOLVE_KERNEL_H
#define AOM_FRINGE_CUDA_SOLVE_KERNEL_H

#include <cuda_runtime_api.h>

#include "fringe/solve/node.h"
#include "fringe/solve/plan.h"

#ifdef __cplusplus
extern "C" {
#endif

/* As an aom_solve_sample. */
typedef struct aom_gpu_sample {
    float re[AOM_SOLVE_LANES], im[AOM_SOLVE_LANES];
} aom_gpu_sample;

typedef struct aom_gpu_sums {
    float re, im, cross_re, cross_im, denominator;
} aom_gpu_sums;

/* How far one block has come. */
typedef struct aom_gpu_course {
    aom_gain_fit fit;
    double pace, live, first_misfit, last_misfit;
} aom_gpu_course;

typedef struct aom_gpu_batch {
    aom_solve_options options;
    unsigned blocks, slots, tiles, entries, directions, span_count, antennas, padded;
    aom_solve_span *spans;
    size_t *span_of, *first_tile;
    uint16_t *antenna_of; /* [tile] */

    /* Each of these has the block as its first index. */
    aom_gpu_course *courses;
    aom_gpu_sample *samples; /* [slot][tile][product][entry] */
    aom_solve_node *nodes;   /* [span][antenna][polarisation] */
    float2 *gains;           /* the same, padded; 0 if dead */
    aom_gpu_sums *sums;      /* [slot][direction][padded antenna][polarisation] */
    float *misfits;          /* [slot][tile] */
    double *changes;         /* [span] */
} aom_gpu_batch;

/* Fills `gains` from the nodes. */
cudaError_t aom_launch_solve_start(const aom_gpu_batch *batch, cudaStream_t stream);
cudaError_t aom_launch_solve_iterations(const aom_gpu_batch *batch, size_t count,
                                        cudaStream_t stream);
/* Gives each course its last misfit. */
cudaError_t aom_launch_solve_end(const aom_gpu_batch *batch, cudaStream_t stream);

#ifdef __cplusplus
}
#endif

#endif
