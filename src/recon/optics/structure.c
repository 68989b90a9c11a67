#include "recon/optics/structure.h"

#include <aomatmul/covariance.h>

#define NU (5.0 / 6)
/* 2 (24/5 Gamma(6/5))^(5/6) */
#define KOLMOGOROV 6.883877182293812
/* Gamma(1 + NU) / Gamma(1 - NU) */
#define GAMMA_RATIO 0.1689907396482572
#define GAMMA_NU 1.1287870299081257
/* Of x = 2 pi r / L0. Beyond it the series loses digits. */
#define CROSSOVER 2.5
#define STEP 0.2

/* The share of Kolmogorov's value that an outer scale leaves. The closed form is a difference that
 * cancels at small x, so the first term of its Bessel function is taken out by hand. */
static double near_share(double x)
{
    double quarter = x * x / 4, rising = 1, falling = GAMMA_RATIO / (1 - NU);
    double plus = 0, minus = 0;
    for (int k = 1; rising + falling > 1e-18; k++) {
        plus += rising;
        minus += falling;
        rising *= quarter / (k * (k + NU));
        falling *= quarter / ((k + 1) * (k + 1 - NU));
    }
    return plus - cbrt(x / 2) * minus;
}

/* The phase's correlation, 2 (x/2)^NU K_NU(x) / Gamma(NU). K_NU is the integral of exp(-x cosh t)
 * cosh(NU t), on which the trapezoidal rule converges exponentially. */
static double far_correlation(double x)
{
    if (x > 50)
        return 0;
    double sum = exp(-x) / 2;
    for (int k = 1; x * cosh(k * STEP) < 50; k++)
        sum += exp(-x * cosh(k * STEP)) * cosh(NU * k * STEP);
    return 2 * pow(x / 2, NU) / GAMMA_NU * STEP * sum;
}

double aom_structure_function(double distance, double r0, double outer_scale)
{
    if (!(distance >= 0 && r0 > 0 && outer_scale > 0) || isinf(r0))
        return NAN;
    double x = isinf(outer_scale) ? 0 : 2 * M_PI * distance / outer_scale;
    if (x < CROSSOVER)
        return KOLMOGOROV * pow(distance / r0, 2 * NU) * near_share(x);
    return KOLMOGOROV * GAMMA_RATIO * pow(outer_scale / (M_PI * r0), 2 * NU) *
           (1 - far_correlation(x));
}

/* Replaces values at the nodes by the coefficients of the polynomial through them: first in
 * Newton's form, which is then multiplied out. */
static void interpolate(const double *nodes, double *c)
{
    for (int order = 1; order < AOM_STRUCTURE_TERMS; order++)
        for (int i = AOM_STRUCTURE_TERMS - 1; i >= order; i--)
            c[i] = (c[i] - c[i - 1]) / (nodes[i] - nodes[i - order]);
    for (int node = AOM_STRUCTURE_TERMS - 2; node >= 0; node--)
        for (int i = node; i < AOM_STRUCTURE_TERMS - 1; i++)
            c[i] -= nodes[node] * c[i + 1];
}

void aom_structure_tabulate(aom_structure *table, double r0, double outer_scale, double reach)
{
    table->first = aom_structure_piece(reach * reach) + 2 - AOM_STRUCTURE_PIECES;
    for (uint64_t i = 0; i < AOM_STRUCTURE_PIECES; i++) {
        double middle = aom_structure_middle(table->first + i), nodes[AOM_STRUCTURE_TERMS];
        double half = ldexp(1, ilogb(middle) + AOM_STRUCTURE_BITS - 53);
        for (int k = 0; k < AOM_STRUCTURE_TERMS; k++) {
            double square = middle + half * cos(M_PI * (k + 0.5) / AOM_STRUCTURE_TERMS);
            nodes[k] = square - middle;
            table->terms[i][k] = aom_structure_function(sqrt(square), r0, outer_scale);
        }
        interpolate(nodes, table->terms[i]);
    }
}
