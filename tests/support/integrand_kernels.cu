#include <aomatmul/lattice.cuh>

#include "integrand_functions.h"

void integrand_add_kernel(integrand_name name, aom_integrand *integrand)
{
    /* In the order of their names. */
    const decltype(integrand->launch) launches[INTEGRANDS] = {
        aom_lattice_launch<1, line_at>,
        aom_lattice_launch<3, product_at>,
        aom_lattice_launch<AOM_LATTICE_MAX_DIMENSIONS, coordinate_at>,
        aom_lattice_launch<2, corner_at>,
        aom_lattice_launch<4, slope_at>,
        aom_lattice_launch<2, edges_at>,
        aom_lattice_launch<4, tilt_at>,
    };
    integrand->launch = launches[name];
}
