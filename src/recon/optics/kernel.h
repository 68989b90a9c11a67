/* The phase's covariance between the cells of one grid, less a constant, as an operator on images.
 * It is a convolution, so it is never stored as a matrix. */
#ifndef AOM_RECON_OPTICS_KERNEL_H
#define AOM_RECON_OPTICS_KERNEL_H

#include <fftw3.h>

#include "recon/optics/geometry.h"

typedef struct aom_kernel {
    size_t across, padded;
    double *values; /* [|y's difference|][|x's|], in cells */
    double *spectrum;
    fftw_plan forward, backward;
} aom_kernel;

/* Doubles of scratch for aom_kernel_apply. Opening takes up to three times as many. */
size_t aom_kernel_scratch(const aom_grid *grid);

/* For the phase at the cells' centres: -D / 2. Close it even if this fails. */
int aom_kernel_open(aom_kernel *kernel, const aom_grid *grid, const aom_atmosphere *atmosphere,
                    aom_error *error);
void aom_kernel_close(aom_kernel *kernel);
/* After a change of the values. */
void aom_kernel_update(aom_kernel *kernel);

/* In place, on any number of threads at once. `scratch` must be aligned to a cache line. */
void aom_kernel_apply(const aom_kernel *kernel, double *image, double *scratch);
/* Applies it to a normalised grid's weights, which gives each point's covariance with piston. The
 * caller frees the image. NULL if there is no memory. */
double *aom_kernel_with_piston(const aom_kernel *kernel, const aom_grid *grid);

#endif
