#include "support/observer.h"

#include <math.h>

#include "support/testing.h"

#define MAX_ACTUATORS 16

static double position(int point)
{
    return point * SCREEN_STEP - VIEW_DIAMETER / 2;
}

void observer_open(observer *self, const aom_telescope *telescope)
{
    aom_error error;
    assert_true(telescope->pupil.diameter == VIEW_DIAMETER);
    assert_true(telescope->mirror.actuators <= MAX_ACTUATORS);
    self->telescope = *telescope;
    assert_ok(aom_telescope_geometry(telescope, &self->geometry, &error));
    for (int y = 0; y < VIEW_POINTS; y++)
        for (int x = 0; x < VIEW_POINTS; x++) {
            double radius = hypot(position(x), position(y)) / (VIEW_DIAMETER / 2);
            self->lit[y][x] = radius >= telescope->pupil.obstruction && radius <= 1;
        }
}

void observer_close(observer *self)
{
    aom_geometry_free(&self->geometry);
}

static int steps_aside(double height, double angle)
{
    double steps = height * angle * AOM_ARCSECOND / SCREEN_STEP;
    assert_true(fabs(steps - round(steps)) < 1e-9);
    return (int)round(steps);
}

view observer_look(const observer *self, const screens *air, int x, int y, aom_direction star)
{
    view seen = {0};
    for (int layer = 0; layer < self->telescope.atmosphere.layers; layer++) {
        double height = self->telescope.atmosphere.layer[layer].height;
        screens_add(air, layer, x + steps_aside(height, star.x), y + steps_aside(height, star.y),
                    VIEW_POINTS, (double *)seen.path);
    }
    return seen;
}

static bool is_valid(const aom_grid *grid, int x, int y)
{
    return ((const double *)grid->map.data)[(size_t)y * grid->across + (size_t)x] != 0;
}

/* Each actuator's influence along one axis of the view. */
static void trace(const aom_mirror *mirror, double angle, double profiles[][VIEW_POINTS])
{
    double pitch = VIEW_DIAMETER / (mirror->actuators - 1), decay = log(mirror->coupling);
    for (int actuator = 0; actuator < mirror->actuators; actuator++)
        for (int point = 0; point < VIEW_POINTS; point++) {
            double at = position(point) + mirror->height * angle * AOM_ARCSECOND;
            double u = at / pitch - (actuator - (mirror->actuators - 1) / 2.0);
            profiles[actuator][point] = mirror->influence == AOM_INFLUENCE_BILINEAR
                                            ? fmax(0, 1 - fabs(u))
                                            : exp(decay * u * u);
        }
}

void observer_add_mirror(const observer *self, const double *commands, aom_direction star,
                         view *seen)
{
    const aom_mirror *mirror = &self->telescope.mirror;
    double along_x[MAX_ACTUATORS][VIEW_POINTS], along_y[MAX_ACTUATORS][VIEW_POINTS];
    trace(mirror, star.x, along_x);
    trace(mirror, star.y, along_y);
    for (int row = 0; row < mirror->actuators; row++) {
        double line[VIEW_POINTS] = {0};
        for (int column = 0; column < mirror->actuators; column++) {
            if (!is_valid(&self->geometry.mirror, column, row))
                continue;
            double stroke = *commands++ * self->telescope.vectors.command_unit;
            for (int x = 0; x < VIEW_POINTS; x++)
                line[x] += stroke * along_x[column][x];
        }
        for (int y = 0; y < VIEW_POINTS; y++)
            for (int x = 0; x < VIEW_POINTS; x++)
                seen->path[y][x] += along_y[row][y] * line[x];
    }
}

size_t observer_sense(const observer *self, int sensor, const view *seen, double *slopes)
{
    const aom_grid *grid = &self->geometry.sensor[sensor];
    int across = self->telescope.sensor[sensor].subapertures, side = VIEW_STEPS / across;
    assert_int_equal(side * across, VIEW_STEPS);
    double unit = side * SCREEN_STEP * AOM_ARCSECOND * self->telescope.vectors.slope_unit;
    size_t count = 0;
    for (int y = 0; y < VIEW_STEPS; y += side)
        for (int x = 0; x < VIEW_STEPS; x += side) {
            if (!is_valid(grid, x / side, y / side))
                continue;
            double rise_x = 0, rise_y = 0;
            for (int i = 0; i <= side; i++) {
                double weight = (i == 0 || i == side ? 0.5 : 1) / side;
                rise_x += weight * (seen->path[y + i][x + side] - seen->path[y + i][x]);
                rise_y += weight * (seen->path[y + side][x + i] - seen->path[y][x + i]);
            }
            slopes[count] = rise_x / unit;
            slopes[grid->valid + count++] = rise_y / unit;
        }
    return 2 * count;
}

double observer_variance(const observer *self, const view *seen)
{
    double count = 0, sum = 0, squares = 0;
    for (int y = 0; y < VIEW_POINTS; y++)
        for (int x = 0; x < VIEW_POINTS; x++)
            if (self->lit[y][x]) {
                count++;
                sum += seen->path[y][x];
                squares += seen->path[y][x] * seen->path[y][x];
            }
    double radians = 2 * M_PI / self->telescope.science.wavelength;
    return (squares - sum * sum / count) / count * radians * radians;
}
