/* The workload as a whole modal loop: uint16 pixels, dark, flat, normalize, reference, modes, a
 * leaky integrator, projection and clip.
 *
 * The integrator's state depends on every frame that the daemon took. What is checked is therefore
 * a command less the leaked one before it, which depends on one frame alone. */
#ifndef BENCH_MODAL_H
#define BENCH_MODAL_H

#include <stdio.h>

#include "bench/workload.h"
#include "rig/scratch.h"

int bench_modal_write_files(const bench_workload *workload, const rig_scratch *scratch,
                            aom_error *error);
void bench_modal_remove_files(const rig_scratch *scratch);
/* The loop's keys that name those files, the matrix among them. */
void bench_modal_write_keys(FILE *text);

/* Turns a plain frame into uint16 pixels, in place. */
void bench_modal_digitise(void *frame, size_t columns);
/* What one frame added to the command. */
void bench_modal_increment(const float *command, const float *before, size_t rows,
                           float *increment);
/* As bench_workload_truths, but of the increments. */
int bench_modal_truths(const bench_workload *workload, double **truths, aom_error *error);

#endif
