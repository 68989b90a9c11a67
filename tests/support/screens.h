/* Random von Karman phase screens, made from the spectrum alone. They share no code with the
 * library's covariances. */
#ifndef TESTS_SUPPORT_SCREENS_H
#define TESTS_SUPPORT_SCREENS_H

#include <stdint.h>

#include <aomatmul/telescope.h>

/* A screen repeats after so many points. That keeps the true statistics as long as the period
 * exceeds the distances of interest by more than the outer scale. */
#define SCREEN_POINTS 512
#define SCREEN_STEP 0.0625 /* metres */

typedef struct screens screens;

/* A screen for each layer; flat until they are drawn. */
screens *screens_create(const aom_atmosphere *atmosphere, uint64_t seed);
void screens_destroy(screens *self);
/* Replaces them by independent ones. */
void screens_draw(screens *self);
/* Adds a square of a layer's optical path, in metres, from point (x, y) on, to `path`. */
void screens_add(const screens *self, int layer, int x, int y, int across, double *path);

/* With a mean of 0 and a variance of 1. */
double random_normal(uint64_t *seed);

#endif
