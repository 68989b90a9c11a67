/* Float64 linear algebra for tests, which shares nothing with the daemon's.
 * A matrix is `count` patterns of `length` elements, one after another. */
#ifndef TESTS_SUPPORT_ALGEBRA_H
#define TESTS_SUPPORT_ALGEBRA_H

#include <stddef.h>

/* Zeros, which the caller frees. */
double *algebra_zeros(size_t count);
double algebra_dot(const double *a, const double *b, size_t count);
double algebra_norm(const double *values, size_t count);
/* |found - truth| / |truth|; 0 if they are equal, and never NaN. */
double algebra_distance(const double *found, const double *truth, size_t count);

/* weights[k] = pattern k . vector */
void algebra_analyse(const double *patterns, size_t count, size_t length, const double *vector,
                     double *weights);
/* vector += the sum of weights[k] * pattern k */
void algebra_add_up(const double *patterns, size_t count, size_t length, const double *weights,
                    double *vector);

/* The pseudo-inverse, in the same layout: analysing a vector with it gives the least weights whose
 * sum of patterns is nearest. Leaves out singular values under `cut` (at least 1e-7) of the
 * largest, and returns how many are left. */
size_t algebra_invert(const double *patterns, size_t count, size_t length, double cut,
                      double *inverse);

#endif
