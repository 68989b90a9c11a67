#include "fringe/predict/schedule.h"

#include <math.h>

#include "fringe/visibility.h"

size_t aom_schedule_pairs(const aom_observation *observation, const aom_simulation *simulation)
{
    size_t count = observation->antenna_count;
    return count * (count - 1) / 2 + (simulation->autocorrelations ? count : 0);
}

size_t aom_simulation_rows(const aom_observation *observation, const aom_simulation *simulation)
{
    size_t rows = 0;
    bool beyond = __builtin_mul_overflow(aom_schedule_pairs(observation, simulation),
                                         simulation->times, &rows);
    return beyond ? SIZE_MAX : rows;
}

/* From east, north and height to u, v and w. */
static void fill_rotation(const aom_observation *observation, double time, double rotation[3][3])
{
    double hour = observation->lst - observation->ra + AOM_SIDEREAL_RATE * time;
    double sin_h = sin(hour), cos_h = cos(hour);
    double sin_d = sin(observation->dec), cos_d = cos(observation->dec);
    double sin_l = sin(observation->latitude), cos_l = cos(observation->latitude);
    const double from_xyz[3][3] = {{sin_h, cos_h, 0},
                                   {-sin_d * cos_h, sin_d * sin_h, cos_d},
                                   {cos_d * cos_h, -cos_d * sin_h, sin_d}};
    for (int k = 0; k < 3; k++) {
        rotation[k][0] = from_xyz[k][1];
        rotation[k][1] = from_xyz[k][2] * cos_l - from_xyz[k][0] * sin_l;
        rotation[k][2] = from_xyz[k][0] * cos_l + from_xyz[k][2] * sin_l;
    }
}

void aom_schedule_fill(const aom_observation *observation, const aom_simulation *simulation,
                       size_t first, aom_visibilities *block)
{
    uint32_t count = (uint32_t)observation->antenna_count, gap = !simulation->autocorrelations;
    size_t pairs = aom_schedule_pairs(observation, simulation), end = first + block->rows;
    for (size_t step = first / pairs, index = step * pairs; index < end; step++) {
        double time = ((double)step + 0.5) * simulation->time_step, rotation[3][3];
        fill_rotation(observation, time, rotation);
        for (uint32_t a = 0; a < count; a++) {
            for (uint32_t b = a + gap; b < count; b++, index++) {
                if (index < first || index >= end)
                    continue;
                const aom_antenna *p = &observation->antennas[a], *q = &observation->antennas[b];
                aom_baseline *row = &block->baselines[index - first];
                *row = (aom_baseline){a, b, {0}, time, simulation->time_step};
                for (int k = 0; k < 3; k++)
                    row->uvw[k] = rotation[k][0] * (p->east - q->east) +
                                  rotation[k][1] * (p->north - q->north) +
                                  rotation[k][2] * (p->height - q->height);
            }
        }
    }
}
