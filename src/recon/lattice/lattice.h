/* What the integrator's calls share. */
#ifndef AOM_RECON_LATTICE_LATTICE_H
#define AOM_RECON_LATTICE_LATTICE_H

#include "recon/lattice/queue.h"
#include "recon/lattice/vectors.h"

struct aom_lattice {
    aom_compute *compute;
    aom_queue *queue;
    aom_generator *generators;
    double sums[AOM_PASS_MAX_PAIRS];
};

/* Checks a request, and fills in the defaults. `given` may be NULL. */
int aom_lattice_settle(const aom_integrand *integrand, const aom_lattice_options *given,
                       aom_lattice_options *options, aom_error *error);
/* A pass over the lattice of so many points, as yet without shifts or members. */
int aom_lattice_plan(aom_lattice *lattice, const aom_integrand *integrand,
                     const aom_lattice_options *options, size_t points, aom_pass *pass,
                     aom_error *error);

#endif
