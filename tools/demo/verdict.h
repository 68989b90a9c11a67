/* Checking that a night's residual fell, and its commands against float64. */
#ifndef DEMO_VERDICT_H
#define DEMO_VERDICT_H

#include "demo/night.h"

typedef struct demo_verdict {
    double open, closed[DEMO_MATRICES]; /* the residual, in nanometres */
    size_t switched;                    /* the first frame that the second matrix answered */
    double error;                       /* the worst */
} demo_verdict;

/* Fails unless the residual falls with each matrix, and each command follows from the one before by
 * exactly one matrix: the first up to some frame during the load, and the second from then on. */
int demo_judge(const demo_night *night, const demo_telescope *telescope, demo_verdict *verdict,
               aom_error *error);

#endif
