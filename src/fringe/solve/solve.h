/* One solution among the many of a file. */
#ifndef AOM_FRINGE_SOLVE_SOLVE_H
#define AOM_FRINGE_SOLVE_SOLVE_H

#include <aomatmul/solve.h>

#include "fringe/stretch.h"

/* About what solving takes beside the visibilities. plan.h says what a slot is. */
double aom_solve_bytes(const aom_compute *compute, size_t antennas, size_t directions, size_t slots,
                       double gains);
/* aom_solve_gains, whose progress is a stretch of the caller's, unless that has no stage. */
int aom_solve_within(aom_compute *compute, const aom_gain_problem *problem,
                     const aom_solve_options *options, aom_stretch stretch,
                     aom_gain_solution *solution, aom_error *error);

#endif
