/* An integrator and its devices, for one test. */
#ifndef TESTS_SUPPORT_INTEGRATING_H
#define TESTS_SUPPORT_INTEGRATING_H

#include "support/computing.h"
#include "support/integrands.h"
#include "support/telescopes.h" /* assert_about */

typedef struct integrator {
    aom_compute *compute;
    aom_lattice *lattice;
} integrator;

/* Skips the test if a GPU is named and there is none. */
integrator integrator_open(aom_compute_options options);
void integrator_close(integrator self);
/* Of member 0, which must meet the goal. */
aom_integral integrator_run(integrator self, aom_integrand integrand, aom_lattice_options options);

#endif
