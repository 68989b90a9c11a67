/* One request for a covariance, as its kinds share it. */
#ifndef AOM_RECON_OPTICS_COVARIANCE_H
#define AOM_RECON_OPTICS_COVARIANCE_H

#include "recon/optics/integrator.h"

typedef struct aom_covariance_job {
    aom_compute *compute;
    const aom_pupil *pupil; /* with its mask */
    aom_optics optics;
    aom_covariance_options options; /* checked, and with their defaults */
    size_t rows, columns;
    aom_covariance *result;
} aom_covariance_job;

/* Of the result's two arrays. */
static inline double aom_covariance_bytes(const aom_covariance_job *job)
{
    return 2.0 * (double)job->rows * (double)job->columns * sizeof(double);
}

/* Makes them, as zeros, if there is memory for so many other bytes as well. */
int aom_covariance_allocate(const aom_covariance_job *job, double beside, aom_error *error);

int aom_zernike_of_annulus(const aom_covariance_job *job, aom_error *error);
int aom_zernike_of_mask(const aom_covariance_job *job, aom_error *error);

#endif
