#include "recon/optics/geometry.h"

#include <math.h>

#include "base/error.h"
#include "recon/optics/pupil.h"

#define POINTS_TO_A_PITCH 4

static double sensor_pitch(const aom_telescope *telescope, int index)
{
    const aom_sensor *sensor = &telescope->sensor[index];
    return sensor->pitch != 0 ? sensor->pitch : telescope->pupil.diameter / sensor->subapertures;
}

static double mirror_pitch(const aom_telescope *telescope)
{
    const aom_mirror *mirror = &telescope->mirror;
    return mirror->pitch != 0 ? mirror->pitch : telescope->pupil.diameter / (mirror->actuators - 1);
}

static int enough(double ratio)
{
    return (int)ceil(ratio * (1 - AOM_SLACK));
}

/* By default cells tile the first sensor's subapertures, so that separations repeat. */
aom_sampling aom_sampling_of(const aom_telescope *telescope)
{
    aom_sampling given = telescope->sampling;
    double diameter = telescope->pupil.diameter;
    if (given.points != 0)
        return (aom_sampling){given.points,
                              given.pitch != 0 ? given.pitch : diameter / given.points};
    if (given.pitch != 0)
        return (aom_sampling){enough(diameter / given.pitch), given.pitch};
    double finest = fmin(mirror_pitch(telescope), diameter), first = sensor_pitch(telescope, 0);
    for (int i = 0; i < telescope->sensors; i++)
        finest = fmin(finest, sensor_pitch(telescope, i));
    int cells = enough(POINTS_TO_A_PITCH * first / finest);
    int points = enough(diameter * cells / first);
    points += (points + cells % 2 * telescope->sensor[0].subapertures) % 2;
    return (aom_sampling){points, first / cells};
}

static int create_map(aom_grid *grid, aom_error *error)
{
    return aom_array_create(AOM_FLOAT64, &(aom_shape){2, {grid->across, grid->across}}, &grid->map,
                            error);
}

static void admit(aom_grid *grid, size_t x, size_t y, double value)
{
    ((double *)grid->map.data)[y * grid->across + x] = value;
    grid->valid++;
}

int aom_grid_light(aom_grid *grid, const aom_pupil *pupil, double least, aom_error *error)
{
    int code = create_map(grid, error);
    for (size_t y = 0; code == 0 && y < grid->across; y++) {
        for (size_t x = 0; x < grid->across; x++) {
            double light = aom_pupil_transmission(pupil, aom_grid_position(grid, x),
                                                  aom_grid_position(grid, y), grid->pitch);
            if (light > AOM_SLACK && light >= least - AOM_SLACK)
                admit(grid, x, y, light);
        }
    }
    return code;
}

double aom_grid_radius(const aom_grid *grid)
{
    double largest = 0;
    for (size_t i = 0; i < aom_grid_cells(grid); i++) {
        double x = aom_grid_position(grid, i % grid->across);
        double y = aom_grid_position(grid, i / grid->across);
        if (aom_grid_has(grid, i) && x * x + y * y > largest)
            largest = x * x + y * y;
    }
    return sqrt(largest);
}

void aom_grid_normalise(aom_grid *grid)
{
    double *weights = grid->map.data, sum = 0;
    for (size_t i = 0; i < aom_grid_cells(grid); i++)
        sum += weights[i];
    for (size_t i = 0; i < aom_grid_cells(grid); i++)
        weights[i] /= sum;
}

double aom_grid_mean(const aom_grid *grid, const double *image)
{
    const double *weights = grid->map.data;
    double mean = 0;
    for (size_t i = 0; i < aom_grid_cells(grid); i++)
        mean += weights[i] * image[i];
    return mean;
}

void aom_grid_weigh(const aom_grid *grid, double *image)
{
    const double *weights = grid->map.data;
    double piston = aom_grid_mean(grid, image);
    for (size_t i = 0; i < aom_grid_cells(grid); i++)
        image[i] = weights[i] * (image[i] - piston);
}

static bool is_lit_by(const aom_telescope *telescope, aom_direction star, double x, double y)
{
    double lever = telescope->mirror.height * AOM_ARCSECOND;
    return aom_pupil_is_near(&telescope->pupil, x - lever * star.x, y - lever * star.y,
                             (telescope->mirror.margin + AOM_SLACK) * mirror_pitch(telescope));
}

static bool is_useful(const aom_telescope *telescope, double x, double y)
{
    for (int i = 0; i < telescope->science.targets; i++)
        if (is_lit_by(telescope, telescope->science.target[i].direction, x, y))
            return true;
    for (int i = 0; i < telescope->sensors; i++)
        if (is_lit_by(telescope, telescope->sensor[i].star, x, y))
            return true;
    return false;
}

static int lay_sensor(const aom_telescope *telescope, int index, aom_geometry *geometry,
                      aom_error *error)
{
    const aom_sensor *sensor = &telescope->sensor[index];
    aom_grid *grid = &geometry->sensor[index];
    *grid = (aom_grid){.across = sensor->subapertures, .pitch = sensor_pitch(telescope, index)};
    int code = aom_grid_light(grid, &telescope->pupil, sensor->illumination, error);
    if (code == 0 && grid->valid == 0)
        return aom_fail(error, EINVAL, "sensor[%d].illumination is %g, and no subaperture has that",
                        index, sensor->illumination);
    geometry->slopes += 2 * aom_grid_packed(grid, telescope->vectors.slopes);
    return code;
}

static int lay_mirror(const aom_telescope *telescope, aom_geometry *geometry, aom_error *error)
{
    aom_grid *grid = &geometry->mirror;
    *grid = (aom_grid){.across = telescope->mirror.actuators, .pitch = mirror_pitch(telescope)};
    int code = create_map(grid, error);
    for (size_t y = 0; code == 0 && y < grid->across; y++)
        for (size_t x = 0; x < grid->across; x++)
            if (is_useful(telescope, aom_grid_position(grid, x), aom_grid_position(grid, y)))
                admit(grid, x, y, 1);
    if (code == 0 && grid->valid == 0)
        return aom_fail(error, EINVAL,
                        "mirror.margin is %g, and no actuator is that near any light",
                        telescope->mirror.margin);
    geometry->commands = aom_grid_packed(grid, telescope->vectors.commands);
    return code;
}

static int lay_phase(const aom_telescope *telescope, aom_grid *grid, aom_error *error)
{
    aom_sampling sampling = aom_sampling_of(telescope);
    *grid = (aom_grid){.across = sampling.points, .pitch = sampling.pitch};
    int code = aom_grid_light(grid, &telescope->pupil, 0, error);
    if (code == 0 && grid->valid < 2)
        return aom_fail(error, EINVAL, "sampling.points is %d, and fewer than two of them are lit",
                        sampling.points);
    return code;
}

int aom_telescope_geometry(const aom_telescope *telescope, aom_geometry *geometry, aom_error *error)
{
    *geometry = (aom_geometry){.sensors = telescope->sensors};
    int code = aom_telescope_check(telescope, error);
    for (int i = 0; code == 0 && i < telescope->sensors; i++)
        code = lay_sensor(telescope, i, geometry, error);
    if (code == 0)
        code = lay_mirror(telescope, geometry, error);
    if (code == 0)
        code = lay_phase(telescope, &geometry->phase, error);
    if (code != 0)
        aom_geometry_free(geometry);
    return code;
}

void aom_geometry_free(aom_geometry *geometry)
{
    for (int i = 0; i < AOM_MAX_SENSORS; i++)
        aom_array_free(&geometry->sensor[i].map);
    aom_array_free(&geometry->mirror.map);
    aom_array_free(&geometry->phase.map);
    *geometry = (aom_geometry){0};
}
