#include "support/algebra.h"

#include <math.h>
#include <stdbool.h>
#include <string.h>

#include "support/testing.h"

double *algebra_zeros(size_t count)
{
    double *values = calloc(count + 1, sizeof *values);
    assert_non_null(values);
    return values;
}

double algebra_dot(const double *a, const double *b, size_t count)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += a[i] * b[i];
    return sum;
}

double algebra_norm(const double *values, size_t count)
{
    return sqrt(algebra_dot(values, values, count));
}

double algebra_distance(const double *found, const double *truth, size_t count)
{
    double squares = 0;
    for (size_t i = 0; i < count; i++)
        squares += (found[i] - truth[i]) * (found[i] - truth[i]);
    if (squares == 0)
        return 0;
    return isfinite(squares) ? sqrt(squares) / algebra_norm(truth, count) : INFINITY;
}

void algebra_analyse(const double *patterns, size_t count, size_t length, const double *vector,
                     double *weights)
{
    for (size_t k = 0; k < count; k++)
        weights[k] = algebra_dot(patterns + k * length, vector, length);
}

void algebra_add_up(const double *patterns, size_t count, size_t length, const double *weights,
                    double *vector)
{
    for (size_t k = 0; k < count; k++) {
        const double *pattern = patterns + k * length, weight = weights[k];
        for (size_t i = 0; weight != 0 && i < length; i++)
            vector[i] += weight * pattern[i];
    }
}

static void rotate(double *a, double *b, size_t count, size_t stride, double angle)
{
    double cosine = cos(angle), sine = sin(angle);
    for (size_t i = 0; i < count * stride; i += stride) {
        double first = a[i];
        a[i] = cosine * first - sine * b[i];
        b[i] = sine * first + cosine * b[i];
    }
}

/* Jacobi's method. The eigenvalues end on the diagonal, and the eigenvectors in the rows. */
static void diagonalise(double *symmetric, size_t n, double *vectors)
{
    double negligible = 1e-16 * algebra_norm(symmetric, n * n);
    for (size_t i = 0; i < n; i++)
        vectors[i * n + i] = 1;
    for (bool moved = true; moved;) {
        moved = false;
        for (size_t p = 0; p < n; p++)
            for (size_t q = p + 1; q < n; q++) {
                double across = symmetric[p * n + q];
                if (fabs(across) <= negligible)
                    continue;
                double angle = atan(2 * across / (symmetric[q * n + q] - symmetric[p * n + p])) / 2;
                rotate(symmetric + p * n, symmetric + q * n, n, 1, angle);
                rotate(symmetric + p, symmetric + q, n, n, angle);
                rotate(vectors + p * n, vectors + q * n, n, 1, angle);
                symmetric[p * n + q] = symmetric[q * n + p] = 0;
                moved = true;
            }
    }
}

size_t algebra_invert(const double *patterns, size_t count, size_t length, double cut,
                      double *inverse)
{
    double *gram = algebra_zeros(count * count), *vectors = algebra_zeros(count * count);
    for (size_t p = 0; p < count; p++)
        for (size_t q = 0; q <= p; q++)
            gram[p * count + q] = gram[q * count + p] =
                algebra_dot(patterns + p * length, patterns + q * length, length);
    diagonalise(gram, count, vectors);

    double largest = 0, *weights = algebra_zeros(count), *row = algebra_zeros(count);
    for (size_t k = 0; k < count; k++)
        largest = fmax(largest, gram[k * count + k]);
    size_t rank = 0;
    memset(inverse, 0, count * length * sizeof *inverse);
    for (size_t p = 0; p < count; p++) {
        rank = 0;
        for (size_t k = 0; k < count; k++) {
            double square = gram[k * count + k];
            bool kept = square > cut * cut * largest;
            weights[k] = kept ? vectors[k * count + p] / square : 0;
            rank += kept;
        }
        memset(row, 0, count * sizeof *row);
        algebra_add_up(vectors, count, count, weights, row);
        algebra_add_up(patterns, count, length, row, inverse + p * length);
    }
    free(gram);
    free(vectors);
    free(weights);
    free(row);
    return rank;
}
