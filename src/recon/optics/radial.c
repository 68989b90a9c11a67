#include "recon/optics/radial.h"

#include "recon/optics/gauss.h"

aom_mode aom_mode_of_noll(int number)
{
    int degree = 0;
    while (number > (degree + 1) * (degree + 2) / 2)
        degree++;
    int within = number - degree * (degree + 1) / 2, odd = degree % 2;
    int order = (within - odd) / 2 * 2 + odd;
    return (aom_mode){order, (degree - order) / 2, order > 0 && number % 2 == 1};
}

/* Stieltjes's procedure, on a rule that is exact for every product in it. */
static void orthonormalise(aom_recurrence *steps, const aom_gauss *rule, int order, double inner)
{
    double s[AOM_GAUSS_MAX_NODES], value[AOM_GAUSS_MAX_NODES], before[AOM_GAUSS_MAX_NODES] = {0};
    for (int i = 0; i < AOM_GAUSS_MAX_NODES; i++) {
        s[i] = inner + (1 - inner) * rule->node[i];
        value[i] = sqrt(rule->weight[i] * pow(s[i], order));
    }
    for (int k = 0; k < AOM_RADIAL_RANKS; k++) {
        double square = 0, moment = 0;
        for (int i = 0; i < AOM_GAUSS_MAX_NODES; i++) {
            square += value[i] * value[i];
            moment += value[i] * value[i] * s[i];
        }
        steps->loss[k] = sqrt(square);
        steps->gain[k] = 1 / sqrt(square);
        if (k + 1 < AOM_RADIAL_RANKS)
            steps->centre[k + 1] = moment / square;
        for (int i = 0; i < AOM_GAUSS_MAX_NODES; i++) {
            double unit = value[i] * steps->gain[k];
            value[i] = (s[i] - moment / square) * unit - steps->loss[k] * before[i];
            before[i] = unit;
        }
    }
}

void aom_radial_tabulate(aom_radial *radial, double obstruction)
{
    aom_gauss rule = aom_gauss_rule(AOM_GAUSS_MAX_NODES);
    radial->obstruction = obstruction;
    for (int order = 0; order < AOM_RADIAL_ORDERS; order++)
        orthonormalise(&radial->of_order[order], &rule, order, obstruction * obstruction);
}
