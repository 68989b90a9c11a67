#include "recon/optics/gauss.h"

#include <math.h>

#define NEWTON_STEPS 8

static double legendre(int degree, double x, double *derivative)
{
    double value = 1, before = 0;
    for (int k = 1; k <= degree; k++) {
        double next = ((2 * k - 1) * x * value - (k - 1) * before) / k;
        before = value;
        value = next;
    }
    *derivative = degree * (before - x * value) / (1 - x * x);
    return value;
}

aom_gauss aom_gauss_rule(int count)
{
    aom_gauss rule = {.count = count};
    for (int i = 0; i < count; i++) {
        double x = -cos(M_PI * (i + 0.75) / (count + 0.5)), derivative = 1;
        for (int step = 0; step < NEWTON_STEPS; step++) {
            double value = legendre(count, x, &derivative);
            x -= value / derivative;
        }
        rule.node[i] = (1 + x) / 2;
        rule.weight[i] = 1 / ((1 - x * x) * derivative * derivative);
    }
    return rule;
}
