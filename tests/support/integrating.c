#include "support/integrating.h"

integrator integrator_open(aom_compute_options options)
{
    aom_error error;
    integrator self = {.compute = computing_open_with(&options)};
    assert_ok(aom_lattice_create(self.compute, &self.lattice, &error));
    return self;
}

void integrator_close(integrator self)
{
    aom_lattice_destroy(self.lattice);
    aom_compute_destroy(self.compute);
}

aom_integral integrator_run(integrator self, aom_integrand integrand, aom_lattice_options options)
{
    aom_error error;
    aom_integral integral;
    assert_ok(aom_lattice_integrate(self.lattice, &integrand, 1, &options, &integral, &error));
    assert_int_equal(integral.status, AOM_INTEGRAL_CONVERGED);
    return integral;
}
