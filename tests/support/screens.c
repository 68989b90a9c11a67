#include "support/screens.h"

#include <math.h>

#include <fftw3.h>

#include "support/algebra.h"
#include "support/testing.h"

#define HALF (SCREEN_POINTS / 2)
#define AREA ((size_t)SCREEN_POINTS * SCREEN_POINTS)
#define FOLDS 2

/* The real and imaginary parts of one transform are independent, and serve one after the other. */
struct screens {
    aom_atmosphere atmosphere;
    uint64_t seed;
    double amplitude[HALF + 1][HALF + 1];
    fftw_complex *layers;
    fftw_plan plan;
    int part;
};

static void draw_pair(uint64_t *seed, double deviation, double pair[2])
{
    double square = 0;
    do {
        pair[0] = (random_next(seed) + 0.5) * 0x1p-31 - 1;
        pair[1] = (random_next(seed) + 0.5) * 0x1p-31 - 1;
        square = pair[0] * pair[0] + pair[1] * pair[1];
    } while (square >= 1);
    double scale = deviation * sqrt(-2 * log(square) / square);
    pair[0] *= scale;
    pair[1] *= scale;
}

double random_normal(uint64_t *seed)
{
    double pair[2];
    draw_pair(seed, 1, pair);
    return pair[0];
}

/* In metres of path. A wave also carries the power of the finer ones that look the same on the
 * grid; without them, a mirror would seem to fit 3 % better than it does. */
static double amplitude_of(const aom_atmosphere *air, int cycles_x, int cycles_y)
{
    double period = SCREEN_POINTS * SCREEN_STEP, power = 0;
    for (int fold_y = -FOLDS; fold_y <= FOLDS; fold_y++)
        for (int fold_x = -FOLDS; fold_x <= FOLDS; fold_x++) {
            double fx = (cycles_x + fold_x * SCREEN_POINTS) / period;
            double fy = (cycles_y + fold_y * SCREEN_POINTS) / period;
            power += pow(fx * fx + fy * fy + 1 / (air->outer_scale * air->outer_scale), -11.0 / 6);
        }
    return sqrt(0.0228956 * pow(air->r0, -5.0 / 3) * power) / period * air->wavelength / (2 * M_PI);
}

screens *screens_create(const aom_atmosphere *atmosphere, uint64_t seed)
{
    screens *self = malloc(sizeof *self);
    assert_non_null(self);
    self->atmosphere = *atmosphere;
    self->seed = seed;
    self->part = 1;
    for (int y = 0; y <= HALF; y++)
        for (int x = 0; x <= y; x++)
            self->amplitude[y][x] = self->amplitude[x][y] = amplitude_of(atmosphere, x, y);
    self->layers = (fftw_complex *)algebra_zeros(2 * AREA * (size_t)atmosphere->layers);
    self->plan = fftw_plan_many_dft(2, (int[]){SCREEN_POINTS, SCREEN_POINTS}, atmosphere->layers,
                                    self->layers, NULL, 1, AREA, self->layers, NULL, 1, AREA,
                                    FFTW_BACKWARD, FFTW_ESTIMATE);
    assert_non_null(self->plan);
    return self;
}

void screens_destroy(screens *self)
{
    fftw_destroy_plan(self->plan);
    free(self->layers);
    free(self);
}

void screens_draw(screens *self)
{
    self->part = !self->part;
    if (self->part == 1)
        return;
    fftw_complex *wave = self->layers;
    for (int layer = 0; layer < self->atmosphere.layers; layer++) {
        double share = sqrt(self->atmosphere.layer[layer].fraction);
        for (int y = 0; y < SCREEN_POINTS; y++)
            for (int x = 0; x < SCREEN_POINTS; x++)
                draw_pair(&self->seed,
                          share * self->amplitude[HALF - abs(y - HALF)][HALF - abs(x - HALF)],
                          *wave++);
    }
    fftw_execute(self->plan);
}

void screens_add(const screens *self, int layer, int x, int y, int across, double *path)
{
    for (int row = y; row < y + across; row++) {
        size_t start = (size_t)layer * AREA + (size_t)row % SCREEN_POINTS * SCREEN_POINTS;
        for (int column = x; column < x + across; column++)
            *path++ += self->layers[start + (size_t)column % SCREEN_POINTS][self->part];
    }
}
