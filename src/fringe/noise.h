/* Random numbers that are drawn from their place in a sequence, so that neither blocks nor threads
 * change them. */
#ifndef AOM_FRINGE_NOISE_H
#define AOM_FRINGE_NOISE_H

#include "fringe/numbers.h"
#include "recon/lattice/rule.h"

/* A seed has one sequence for each. */
typedef enum aom_draw_purpose {
    AOM_DRAW_NOISE,
    AOM_DRAW_ATMOSPHERE
} aom_draw_purpose;

/* Over 0, and up to 1. */
static inline double aom_draw_uniform(uint64_t seed, aom_draw_purpose purpose, uint64_t index)
{
    return (double)((aom_rule_draw(aom_rule_draw(seed, purpose), index) >> 11) + 1) * 0x1p-53;
}

/* Normal, with this deviation in each part. */
static inline aom_complex aom_draw_noise(uint64_t seed, double deviation, uint64_t sample)
{
    if (deviation == 0)
        return (aom_complex){0};
    double size = aom_draw_uniform(seed, AOM_DRAW_NOISE, 2 * sample);
    double turn = aom_draw_uniform(seed, AOM_DRAW_NOISE, 2 * sample + 1);
    return aom_polar(deviation * sqrt(-2 * log(size)), 2 * M_PI * turn);
}

#endif
