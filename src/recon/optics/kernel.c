#include "recon/optics/kernel.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <aomatmul/covariance.h>

#include "base/error.h"
#include "base/memory.h"

/* Even, with small factors only, and so long that nothing wraps around. */
static size_t padded_for(size_t across)
{
    for (size_t half = across;; half++) {
        size_t rest = half;
        for (size_t factor = 2; factor <= 5; factor++)
            while (rest % factor == 0)
                rest /= factor;
        if (rest == 1)
            return 2 * half;
    }
}

/* Transforms are in place, which takes two more doubles in each row. */
static size_t doubles_of(size_t padded)
{
    return padded * (padded + 2);
}

size_t aom_kernel_scratch(const aom_grid *grid)
{
    return doubles_of(padded_for(grid->across));
}

int aom_kernel_open(aom_kernel *kernel, const aom_grid *grid, const aom_atmosphere *atmosphere,
                    aom_error *error)
{
    size_t across = grid->across, padded = padded_for(across);
    *kernel = (aom_kernel){across, padded, .values = malloc(across * across * sizeof(double)),
                           .spectrum = aom_lines_alloc(doubles_of(padded), sizeof(double))};
    if (!kernel->values || !kernel->spectrum)
        return aom_fail_memory(error);
    fftw_make_planner_thread_safe();
    fftw_complex *waves = (fftw_complex *)kernel->spectrum;
    int n = (int)padded;
    kernel->forward = fftw_plan_dft_r2c_2d(n, n, kernel->spectrum, waves, FFTW_ESTIMATE);
    kernel->backward = fftw_plan_dft_c2r_2d(n, n, waves, kernel->spectrum, FFTW_ESTIMATE);
    if (!kernel->forward || !kernel->backward)
        return aom_fail(error, EIO, "FFTW has no plan for %d x %d points", n, n);
    for (size_t y = 0; y < across; y++)
        for (size_t x = 0; x <= y; x++)
            kernel->values[y * across + x] = kernel->values[x * across + y] =
                -0.5 * aom_structure_function(hypot((double)x, (double)y) * grid->pitch,
                                              atmosphere->r0, atmosphere->outer_scale);
    aom_kernel_update(kernel);
    return 0;
}

void aom_kernel_close(aom_kernel *kernel)
{
    if (kernel->forward)
        fftw_destroy_plan(kernel->forward);
    if (kernel->backward)
        fftw_destroy_plan(kernel->backward);
    free(kernel->values);
    free(kernel->spectrum);
}

void aom_kernel_update(aom_kernel *kernel)
{
    size_t across = kernel->across, padded = kernel->padded;
    for (size_t y = 0; y < padded; y++) {
        for (size_t x = 0; x < padded; x++) {
            size_t up = aom_min_size(y, padded - y), along = aom_min_size(x, padded - x);
            double value = up < across && along < across ? kernel->values[up * across + along] : 0;
            kernel->spectrum[y * (padded + 2) + x] = value / (double)(padded * padded);
        }
    }
    fftw_execute(kernel->forward);
}

/* The kernel is even, so its spectrum is real. */
void aom_kernel_apply(const aom_kernel *kernel, double *image, double *scratch)
{
    size_t across = kernel->across, stride = kernel->padded + 2, all = doubles_of(kernel->padded);
    memset(scratch, 0, all * sizeof *scratch);
    for (size_t y = 0; y < across; y++)
        memcpy(scratch + y * stride, image + y * across, across * sizeof *image);
    fftw_execute_dft_r2c(kernel->forward, scratch, (fftw_complex *)scratch);
    for (size_t i = 0; i < all; i += 2) {
        scratch[i] *= kernel->spectrum[i];
        scratch[i + 1] *= kernel->spectrum[i];
    }
    fftw_execute_dft_c2r(kernel->backward, (fftw_complex *)scratch, scratch);
    for (size_t y = 0; y < across; y++)
        memcpy(image + y * across, scratch + y * stride, across * sizeof *image);
}

double *aom_kernel_with_piston(const aom_kernel *kernel, const aom_grid *grid)
{
    size_t bytes = aom_grid_cells(grid) * sizeof(double);
    double *scratch = aom_lines_alloc(doubles_of(kernel->padded), sizeof(double));
    double *image = scratch ? malloc(bytes) : NULL;
    if (image)
        aom_kernel_apply(kernel, memcpy(image, grid->map.data, bytes), scratch);
    free(scratch);
    return image;
}
