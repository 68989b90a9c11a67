/* The phase-only iteration. A baseline's product is its visibility times the model's conjugate. */
#ifndef AOM_FRINGE_TRACK_PHASES_H
#define AOM_FRINGE_TRACK_PHASES_H

#include "fringe/track/network.h"

#define AOM_PHASE_TOLERANCE 1e-5

/* Turns each gain half of the way to where the others' old gains would have it. Returns the mean
 * change, over that step of 0.5. */
double aom_phases_step(size_t apertures, const aom_complex *products, aom_complex *gains);

typedef struct aom_phases {
    double turns[AOM_TRACK_MAX_APERTURES]; /* with zero mean in each group */
    double misfit;
    unsigned iterations;
    bool converged;
} aom_phases;

/* Starts from zero phases, so the last solution is to be taken out of the products. */
void aom_phases_solve(const aom_network *network, const aom_complex *products, aom_phases *phases);

#endif
