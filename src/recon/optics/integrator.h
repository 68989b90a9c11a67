/* The lattice integrator, set up for one atmosphere. */
#ifndef AOM_RECON_OPTICS_INTEGRATOR_H
#define AOM_RECON_OPTICS_INTEGRATOR_H

#include <aomatmul/covariance.h>

#include "recon/compute.h"
#include "recon/optics/integrands.h"
#include "recon/optics/optics.h"

#define AOM_EDGE_TOLERANCE 1e-8
/* Bytes for a job, its result and the lattice's records of it. */
#define AOM_JOB_BYTES 400

typedef struct aom_integrator {
    aom_compute *compute;
    const aom_atmosphere *atmosphere;
    double tolerance;
    uint64_t seed;
    double cell_unit;  /* what the tolerance is relative to, for the form of cells */
    aom_effort effort; /* so far */
    aom_lattice *lattice;
    aom_form_tables *tables; /* aom_integrator_run moves them */
} aom_integrator;

/* Puts `usual` in place of 0, and refuses a goal that makes no sense. */
int aom_tolerance_settle(double *tolerance, double usual, aom_error *error);

/* Close it even if this fails. */
int aom_integrator_open(aom_integrator *integrator, aom_compute *compute, const aom_optics *optics,
                        double tolerance, uint64_t seed, aom_error *error);
void aom_integrator_close(aom_integrator *integrator);

/* Until each error times its job's scale is within the tolerance. Results are not scaled. */
int aom_integrator_run(aom_integrator *integrator, aom_form form, const aom_integral_job *jobs,
                       size_t count, aom_integral *results, aom_error *error);

#endif
