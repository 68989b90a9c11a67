/* Integrals over the unit cube, by randomly shifted rank-1 lattices, on CPU threads and GPUs. */
#ifndef AOMATMUL_LATTICE_H
#define AOMATMUL_LATTICE_H

#include <stddef.h>
#include <stdint.h>

#include "compute.h"
#include "error.h"

#define AOM_LATTICE_MAX_DIMENSIONS 100
#define AOM_LATTICE_MAX_ORDER 8
#define AOM_LATTICE_BLOCK 256

/* Work for a GPU. Only lattice.cuh looks inside. */
typedef struct aom_lattice_package aom_lattice_package;

/* One function, or a family of them whose members are numbered from 0. Each call gets `data`, and
 * coordinates strictly between 0 and 1. Calls come from many threads at once, and in any order. */
typedef struct aom_integrand {
    int dimensions;
    const void *data;
    size_t data_size; /* bytes that are copied to each GPU, where pointers in them mean nothing */
    /* The CPU needs one of these two, and prefers the second. That one sets values[i] for each i
     * under `count`, which is at most AOM_LATTICE_BLOCK; x[j][i] is coordinate j of point i. */
    double (*point)(const void *data, size_t member, const double *x);
    void (*block)(const void *data, size_t member, const double *const *x, size_t count,
                  double *values);
    /* GPUs need this: an instance of aom_lattice_launch, from lattice.cuh. */
    const char *(*launch)(const aom_lattice_package *package);
} aom_integrand;

/* Lattices converge fastest on smooth periodic functions. These changes of variable make one. */
typedef enum aom_transform {
    AOM_TRANSFORM_NONE,
    AOM_TRANSFORM_KOROBOV, /* weight u^order (1 - u)^order */
    AOM_TRANSFORM_SIDI,    /* weight sin^order (pi u) */
    AOM_TRANSFORM_BAKER,   /* x = 1 - |2u - 1|; no weight, so it suits many dimensions */
} aom_transform;

/* All may be left zero. */
typedef struct aom_lattice_options {
    aom_transform transform;
    int order;     /* of Korobov's and Sidi's transforms; default 3 */
    size_t points; /* of the first lattice, rounded up by aom_lattice_size; default 8191 */
    int shifts;    /* of each new lattice, at least 2; default 32 */
    /* The goal: error <= max(absolute, relative * |value|). If both are zero they are 1e-7 and
     * 0.01. An infinite `absolute` accepts the first lattice. */
    double absolute, relative;
    uint64_t budget; /* evaluations of each member; default 1e6, or the first lattice's if more */
    uint64_t seed;   /* all members get the same shifts */
} aom_lattice_options;

typedef enum aom_integral_status {
    AOM_INTEGRAL_UNFINISHED, /* the call failed or was cancelled */
    AOM_INTEGRAL_CONVERGED,
    AOM_INTEGRAL_MISSED,     /* the budget ended before the goal; value and error hold */
    AOM_INTEGRAL_NOT_FINITE, /* a sample or a sum was NaN or infinite; value and error are NaN */
} aom_integral_status;

typedef struct aom_integral {
    double value;
    double error;         /* one standard deviation, estimated from the shifts */
    size_t points;        /* of the last lattice */
    uint64_t shifts;      /* pooled on that lattice */
    uint64_t evaluations; /* in all iterations */
    int iterations;
    aom_integral_status status;
} aom_integral;

/* Keeps generating vectors and GPU buffers between calls. One thread at a time. A call that uses
 * GPUs may change that thread's current CUDA device. */
typedef struct aom_lattice aom_lattice;

/* `compute` must outlive it. */
AOM_API int aom_lattice_create(aom_compute *compute, aom_lattice **lattice, aom_error *error);
/* Accepts NULL. */
AOM_API void aom_lattice_destroy(aom_lattice *lattice);

/* Integrates members 0 to count - 1 into `integrals`, refining each until it meets the goal.
 * `options` may be NULL. A member's result does not depend on the others. A seed fixes its bits,
 * whatever the threads and devices, provided that the integrand rounds alike on all of them.
 * Returns EDOM if any member is not finite, or else ERANGE if any missed the goal; all results
 * are then filled in. ENOTSUP: the integrand lacks the function for one of the devices. */
AOM_API int aom_lattice_integrate(aom_lattice *lattice, const aom_integrand *integrand,
                                  size_t count, const aom_lattice_options *options,
                                  aom_integral *integrals, aom_error *error);

/* The raw samples of one member on the first lattice, under shift number `shift`. With n points,
 * `values` gets n products of integrand and weight, finite or not, whose mean is that shift's
 * estimate. Unless it is NULL, `x` gets n rows of coordinates, as the integrand saw them. */
AOM_API int aom_lattice_sample(aom_lattice *lattice, const aom_integrand *integrand, size_t member,
                               const aom_lattice_options *options, uint64_t shift, double *values,
                               double *x, aom_error *error);

/* The smallest lattice of at least so many points, or 0 if there is none. Sizes are primes about
 * 10 % apart, from 1021 to just under 2^30, among them the last below each power of two. */
AOM_API size_t aom_lattice_size(size_t points);

/* The generating vector of the lattice of aom_lattice_size(points). Unless it is NULL, `merit` gets
 * what the construction minimised: the squared worst-case error, with weights 1 / dimensions. */
AOM_API int aom_lattice_vector(aom_lattice *lattice, size_t points, int dimensions,
                               uint32_t *vector, double *merit, aom_error *error);

#endif
