/* Solving a file, a block of whole periods at a time. */
#ifndef FRINGE_SOLVE_BLOCKS_H
#define FRINGE_SOLVE_BLOCKS_H

#include "array/draft.h"
#include "fringe/solve_findings.h"

typedef struct solve_outputs {
    aom_draft gains;
    aom_uvfits_writer *residual, *corrected; /* each may be NULL */
} solve_outputs;

/* How many times a block has. Fails if not even one period fits into memory. */
int solve_blocks_plan(const solve_job *job, const offline_run *run, size_t *times,
                      aom_error *error);
int solve_blocks_run(const solve_job *job, aom_compute *compute, size_t times,
                     solve_outputs *outputs, solve_findings *findings, aom_error *error);

#endif
