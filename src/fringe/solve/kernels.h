/* The four kernels of an iteration, on the CPU. The first two run on every piece, and then the
 * others on every span. Different pieces or spans may be taken at once. */
#ifndef AOM_FRINGE_SOLVE_KERNELS_H
#define AOM_FRINGE_SOLVE_KERNELS_H

#include "fringe/solve/block.h"

typedef struct aom_solve_kernels {
    /* The residual is the data less every direction's prediction. Also sums its squares. */
    void (*subtract)(aom_solve_block *block, size_t piece);
    /* With that direction's prediction put back, sums each antenna's numerator and denominator. */
    void (*solve_direction)(aom_solve_block *block, size_t piece, size_t direction);
    /* Their ratio over all the span's pieces, and the turn of X against Y. */
    void (*next_solution)(aom_solve_block *block, size_t span);
    /* Moves the gains towards that, and sums their changes. */
    void (*step)(aom_solve_block *block, size_t span);
} aom_solve_kernels;

extern const aom_solve_kernels aom_solve_cpu;

#endif
