/* Lengths across the pupil are in subapertures, from its centre. */
#include "demo/telescope.h"

#include <math.h>

#include "rig/random.h"

#define WIND 15.0 /* subapertures a second */
#define NOISE 0.01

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

/* The phase at a point is its slopes weighted by the gradient of the Laplacian's Green's function.
 * Softening that over a distance leaves out finer shapes. */
static void reconstructor(double softening, float *matrix)
{
    for (size_t a = 0; a < DEMO_ACTUATORS; a++) {
        point actuator = on_grid(a, DEMO_SIDE + 1);
        float *row = matrix + a * DEMO_SLOPES;
        for (size_t s = 0; s < DEMO_SUBAPERTURES; s++) {
            point lenslet = on_grid(s, DEMO_SIDE);
            double x = actuator.x - lenslet.x, y = actuator.y - lenslet.y;
            double weight = 1 / (2 * M_PI * (x * x + y * y + softening * softening));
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
    reconstructor(4, telescope->matrix[0]);
    reconstructor(0, telescope->matrix[1]);
}

/* Frozen turbulence in the wind: a few waves, the longer ones stronger, as in Kolmogorov's law. */
static void add_turbulence(double seconds, double *wavefront)
{
    for (int wave = 0; wave < WAVES; wave++) {
        double k = 0.15 * pow(1.4, wave), direction = 2.4 * wave, height = 0.2 * pow(k, -5.0 / 6);
        point along = {cos(direction), sin(direction)};
        for (size_t a = 0; a < DEMO_ACTUATORS; a++) {
            point corner = on_grid(a, DEMO_SIDE + 1);
            double distance = (corner.x - WIND * seconds) * along.x + corner.y * along.y;
            wavefront[a] += height * sin(k * distance + wave);
        }
    }
}

static double roughness(const double *wavefront)
{
    double mean = 0, variance = 0;
    for (size_t a = 0; a < DEMO_ACTUATORS; a++)
        mean += wavefront[a] / DEMO_ACTUATORS;
    for (size_t a = 0; a < DEMO_ACTUATORS; a++)
        variance += (wavefront[a] - mean) * (wavefront[a] - mean) / DEMO_ACTUATORS;
    return sqrt(variance);
}

double demo_telescope_frame(const demo_telescope *telescope, size_t index, const float *mirror,
                            float *slopes)
{
    double wavefront[DEMO_ACTUATORS];
    for (size_t a = 0; a < DEMO_ACTUATORS; a++)
        wavefront[a] = mirror[a];
    add_turbulence((double)index / DEMO_RATE, wavefront);

    rig_random_fill(index, slopes, DEMO_SLOPES);
    for (size_t x = 0, y = DEMO_SUBAPERTURES; x < DEMO_SUBAPERTURES; x++, y++) {
        const double *below = wavefront + x + x / DEMO_SIDE, *above = below + DEMO_SIDE + 1;
        double across = (below[1] - below[0] + above[1] - above[0]) / 2;
        double up = (above[0] - below[0] + above[1] - below[1]) / 2;
        slopes[x] = (float)(telescope->reference[x] + across + NOISE * slopes[x]);
        slopes[y] = (float)(telescope->reference[y] + up + NOISE * slopes[y]);
    }
    return roughness(wavefront);
}
