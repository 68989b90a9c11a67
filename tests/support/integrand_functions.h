/* The functions of integrands.h, for the CPU and for GPUs. */
#ifndef TESTS_SUPPORT_INTEGRAND_FUNCTIONS_H
#define TESTS_SUPPORT_INTEGRAND_FUNCTIONS_H

#include <math.h>

#include "integrands.h"

#ifdef __CUDACC__
#define FUNCTION static __device__ inline double
extern "C" {
#else
#define FUNCTION static inline double
#endif

/* Weak, since a build without CUDA lacks it. */
__attribute__((weak)) void integrand_add_kernel(integrand_name name, aom_integrand *integrand);

#ifdef __CUDACC__
}
#endif

#define KOLMOGOROV 6.8838771823

FUNCTION line_at(const void *data, size_t member, const double *x)
{
    (void)data;
    return (double)(member + 1) * x[0];
}

FUNCTION product_at(const void *data, size_t member, const double *x)
{
    (void)data, (void)member;
    return x[0] * x[1] * x[2];
}

FUNCTION coordinate_at(const void *data, size_t member, const double *x)
{
    (void)data;
    return x[member];
}

FUNCTION corner_at(const void *data, size_t member, const double *x)
{
    double c = ((const double *)data)[member];
    return x[0] * x[1] >= c ? 0 : c;
}

FUNCTION structure(double x, double y)
{
    return KOLMOGOROV * pow(x * x + y * y, 5.0 / 6);
}

FUNCTION slope_at(const void *data, size_t member, const double *x)
{
    (void)data, (void)member;
    double dx = x[0] - x[1], dy = x[2] - x[3], square = dx * dx + dy * dy;
    return square > 0 ? 5.0 / 6 * structure(dx, dy) / square * (1 - dx * dx / square / 3) : 0;
}

FUNCTION edges_at(const void *data, size_t member, const double *x)
{
    (void)data;
    size_t row = member / INTEGRAND_ROW;
    double dx = (double)(member % INTEGRAND_ROW), dy = (double)row + x[0] - x[1];
    return (structure(dx + 1, dy) + structure(dx - 1, dy)) / 2 - structure(dx, dy);
}

FUNCTION tilt_at(const void *data, size_t member, const double *x)
{
    (void)data, (void)member;
    double x1 = x[0] * cos(2 * M_PI * x[2]), y1 = x[0] * sin(2 * M_PI * x[2]);
    double x2 = x[1] * cos(2 * M_PI * x[3]), y2 = x[1] * sin(2 * M_PI * x[3]);
    return -8 * x[0] * x[1] * x1 * x2 * structure((x1 - x2) / 2, (y1 - y2) / 2);
}

#endif
