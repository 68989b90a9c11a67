/* Noll's modes, orthonormal over an annulus of outer radius 1. For C and CUDA. */
#ifndef AOM_RECON_OPTICS_RADIAL_H
#define AOM_RECON_OPTICS_RADIAL_H

#include "recon/optics/structure.h"

#define AOM_RADIAL_ORDERS 41
#define AOM_RADIAL_RANKS 21

/* r^order p(r^2) times the cosine or sine of order x angle, where p has the degree `rank`. */
typedef struct aom_mode {
    int order, rank, sine;
} aom_mode;

/* p[k](s) = gain[k] ((s - centre[k]) p[k - 1](s) - p[k - 2](s) / gain[k - 1]), from p[0] = gain[0].
 * With r^order, each has a mean square of 1. */
typedef struct aom_recurrence {
    double centre[AOM_RADIAL_RANKS], gain[AOM_RADIAL_RANKS], loss[AOM_RADIAL_RANKS]; /* 1 / gain */
} aom_recurrence;

typedef struct aom_radial {
    double obstruction;
    aom_recurrence of_order[AOM_RADIAL_ORDERS];
} aom_radial;

/* `number` counts from 1, which is piston. */
aom_mode aom_mode_of_noll(int number);
void aom_radial_tabulate(aom_radial *radial, double obstruction);

AOM_ANYWHERE double aom_radial_at(const aom_radial *radial, int order, int rank, double r)
{
    const aom_recurrence *steps = &radial->of_order[order];
    double value = steps->gain[0], before = 0, power = r;
    for (int k = 1; k <= rank; k++) {
        double next =
            steps->gain[k] * ((r * r - steps->centre[k]) * value - steps->loss[k - 1] * before);
        before = value;
        value = next;
    }
    for (; order > 0; order /= 2) {
        value *= order % 2 ? power : 1;
        power *= power;
    }
    return value;
}

#endif
