#include "support/telescopes.h"

#include <math.h>

aom_telescope telescope_round(int subapertures)
{
    aom_telescope telescope;
    aom_telescope_init(&telescope);
    telescope.pupil.diameter = 0.5 * subapertures;
    telescope.sensor[0].subapertures = subapertures;
    telescope.sensor[0].noise = 0.05;
    telescope.mirror.actuators = subapertures + 1;
    telescope.atmosphere.r0 = 0.15;
    return telescope;
}

aom_telescope telescope_square(int subapertures)
{
    static const float clear = 1;
    aom_telescope telescope = telescope_round(subapertures);
    telescope.pupil = (aom_pupil){0.5 * (subapertures + 1), 0, &clear, 1};
    telescope.sensor[0].pitch = telescope.mirror.pitch = 0.5;
    telescope.sampling.points = subapertures + 1;
    return telescope;
}

aom_telescope telescope_wide(void)
{
    aom_telescope telescope = telescope_round(4);
    telescope.pupil.obstruction = 0.3;
    telescope.sensors = 2;
    telescope.sensor[0].star = (aom_direction){9, -4};
    telescope.sensor[1] = (aom_sensor){3, 0, 0.4, {-7, 12}, 0.08};
    telescope.mirror = (aom_mirror){6, 0.5, AOM_INFLUENCE_GAUSSIAN, 0.2, 3000, 0.75};
    telescope.atmosphere.layers = 2;
    telescope.atmosphere.layer[0] = (aom_layer){0, 0.6};
    telescope.atmosphere.layer[1] = (aom_layer){6000, 0.4};
    telescope.science.targets = 2;
    telescope.science.target[0] = (aom_target){{2, 5}, 3};
    telescope.science.target[1] = (aom_target){{-6, 1}, 1};
    telescope.sampling.points = 10;
    return telescope;
}

void check_about(double found, double truth, double slack, const char *file, int line)
{
    if (!(fabs(found - truth) <= slack))
        fail_because("%s:%d: %.12g is not within %.3g of %.12g", file, line, found, slack, truth);
}

aom_covariance telescope_covariance(aom_compute *compute, const aom_telescope *telescope,
                                    aom_covariance_kind kind, aom_covariance_options options)
{
    aom_error error;
    aom_covariance covariance;
    assert_ok(aom_covariance_compute(compute, telescope, kind, &options, &covariance, &error));
    return covariance;
}

double entry_of(const aom_array *matrix, size_t row, size_t column)
{
    assert_true(row < matrix->shape.length[0] && column < matrix->shape.length[1]);
    size_t at = row * matrix->shape.length[1] + column;
    return matrix->type == AOM_FLOAT32 ? ((float *)matrix->data)[at] : ((double *)matrix->data)[at];
}

static size_t list_spots(const aom_grid *grid, spot model, spot *spots, size_t count)
{
    double middle = ((double)grid->across - 1) / 2;
    for (size_t y = 0; y < grid->across; y++) {
        for (size_t x = 0; x < grid->across; x++) {
            model.at[0] = ((double)x - middle) * grid->pitch;
            model.at[1] = ((double)y - middle) * grid->pitch;
            model.pitch = grid->pitch;
            model.light = entry_of(&grid->map, y, x);
            assert_true(count < MAX_SPOTS);
            if (model.light > 0)
                spots[count++] = model;
        }
    }
    return count;
}

telescope_spots telescope_list(const aom_telescope *telescope)
{
    aom_error error;
    aom_geometry geometry;
    assert_ok(aom_telescope_geometry(telescope, &geometry, &error));
    telescope_spots all = {0};
    for (int i = 0; i < 2 * geometry.sensors; i++)
        all.slopes = list_spots(&geometry.sensor[i / 2], (spot){.sensor = i / 2, .axis = i % 2},
                                all.slope, all.slopes);
    all.actuators = list_spots(&geometry.mirror, (spot){0}, all.actuator, 0);
    all.points = list_spots(&geometry.phase, (spot){0}, all.point, 0);
    aom_geometry_free(&geometry);
    double light = 0;
    for (size_t i = 0; i < all.points; i++)
        light += all.point[i].light;
    for (size_t i = 0; i < all.points; i++)
        all.point[i].light /= light;
    return all;
}
