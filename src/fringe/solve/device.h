/* What the solver asks of the CUDA module. The host condenses and surveys a batch of blocks, and
 * the GPU iterates them. The calls are in their order, and all but the last are for each batch. */
#ifndef AOM_FRINGE_SOLVE_DEVICE_H
#define AOM_FRINGE_SOLVE_DEVICE_H

#include "fringe/solve/block.h"
#include "recon/gpus.h"

typedef struct aom_solve_gpu aom_solve_gpu;

typedef struct aom_solve_gpu_ops {
    /* Lends room for the tiles of so many blocks, one after another. Close it if it is not NULL. */
    int (*open)(aom_workspace *, const aom_solve_plan *, size_t room, aom_solve_gpu **,
                aom_solve_sample **tiles, aom_error *);
    /* Starts copying the tiles of the first `count`, which must then stay as they are. */
    int (*send)(aom_solve_gpu *, size_t count, aom_error *);
    int (*start)(aom_solve_gpu *, const aom_solve_block *, aom_error *);
    /* Some iterations of the blocks that go on. Each stops at its own last one. */
    int (*iterate)(aom_solve_gpu *, size_t *unfinished, aom_error *);
    /* Brings back the nodes, the fits and the misfits. */
    int (*collect)(aom_solve_gpu *, aom_solve_block *, aom_error *);
    void (*close)(aom_solve_gpu *);
} aom_solve_gpu_ops;

#define AOM_SOLVE_SYMBOL "aom_cuda_solve"

#endif
