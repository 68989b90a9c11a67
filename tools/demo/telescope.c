/* Lengths are in subapertures, from the centre of the pupil. */
#include "demo/telescope.h"

#include <math.h>

#include "rig/random.h"

#define TURN (2 * M_PI / 180)
#define WIND 25.0 /* subapertures a second */
#define NOISE 0.02F

enum {
    WAVES = 8
};

typedef struct point {
    double x, y;
} point;

static point on_grid(size_t index, size_t side)
{
    size_t row = index / side, column = index % side;
    double centre = (double)(side - 1) / 2;
    return (point){(double)column - centre, (double)row - centre};
}

/* The phase at a point is its slopes weighted by the gradient of the Laplacian's Green's function,
 * softened here so that no weight is infinite. */
static void reconstructor(double turn, float *matrix)
{
    for (size_t a = 0; a < DEMO_ACTUATORS; a++) {
        point home = on_grid(a, DEMO_SIDE + 1);
        point actuator = {home.x * cos(turn) - home.y * sin(turn),
                          home.x * sin(turn) + home.y * cos(turn)};
        float *row = matrix + a * DEMO_SLOPES;
        for (size_t s = 0; s < DEMO_SUBAPERTURES; s++) {
            point lenslet = on_grid(s, DEMO_SIDE);
            double x = actuator.x - lenslet.x, y = actuator.y - lenslet.y;
            double weight = 1 / (2 * M_PI * (x * x + y * y + 0.1));
            row[s] = (float)(weight * x);
            row[DEMO_SUBAPERTURES + s] = (float)(weight * y);
        }
    }
}

void demo_telescope_calibrate(demo_telescope *telescope)
{
    /* Defocus and astigmatism that only the sensor's own optics have. */
    for (size_t s = 0; s < DEMO_SUBAPERTURES; s++) {
        point lenslet = on_grid(s, DEMO_SIDE);
        telescope->reference[s] = (float)(0.03 * lenslet.x + 0.01 * lenslet.y);
        telescope->reference[DEMO_SUBAPERTURES + s] = (float)(0.03 * lenslet.y + 0.01 * lenslet.x);
    }
    for (int i = 0; i < DEMO_MATRICES; i++)
        reconstructor(i * TURN, telescope->matrix[i]);
}

/* Frozen turbulence in the wind: a few waves, the longer ones stronger, as in Kolmogorov's law. */
static void add_turbulence(double seconds, float *slopes)
{
    for (int wave = 0; wave < WAVES; wave++) {
        double k = 0.15 * pow(1.5, wave), direction = 2.4 * wave, steepness = 0.4 * pow(k, 1.0 / 6);
        point along = {cos(direction), sin(direction)};
        for (size_t s = 0; s < DEMO_SUBAPERTURES; s++) {
            point lenslet = on_grid(s, DEMO_SIDE);
            double distance = (lenslet.x - WIND * seconds) * along.x + lenslet.y * along.y;
            double slope = steepness * cos(k * distance + wave);
            slopes[s] += (float)(slope * along.x);
            slopes[DEMO_SUBAPERTURES + s] += (float)(slope * along.y);
        }
    }
}

void demo_telescope_frame(const demo_telescope *telescope, size_t index, float *slopes)
{
    rig_random_fill(index, slopes, DEMO_SLOPES);
    for (size_t s = 0; s < DEMO_SLOPES; s++)
        slopes[s] = telescope->reference[s] + NOISE * slopes[s];
    add_turbulence((double)index / DEMO_RATE, slopes);
}
