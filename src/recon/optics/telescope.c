/* A description's defaults, and what makes one impossible. */
#include <math.h>
#include <stdio.h>

#include "base/error.h"
#include "recon/optics/geometry.h"

#define MAX_SUBAPERTURES 1024
#define MAX_POINTS 8192
#define MAX_MASK 32768

/* Wider than any instrument, yet no product of them overflows, and a wrong unit often shows. */
typedef struct range {
    double low, high;
    const char *unit;
} range;

static const range lengths = {1e-6, 1e4, " metres"};
static const range wavelengths = {1e-8, 0.1, " metres"};
static const range heights = {-1e6, 1e6, " metres"};
static const range angles = {-36000, 36000, " arcseconds"};

/* Keeps the first fault. */
typedef struct checker {
    char group[32];
    int code;
    aom_error *error;
} checker;

static void enter(checker *self, const char *group, int index)
{
    if (index < 0)
        snprintf(self->group, sizeof self->group, "%s.", group);
    else
        snprintf(self->group, sizeof self->group, "%s[%d].", group, index);
}

static bool demand(checker *self, bool holds, const char *field, const char *rule, double value)
{
    if (self->code == 0 && !holds)
        self->code =
            aom_fail(self->error, EINVAL, "%s%s must %s, not %g", self->group, field, rule, value);
    return self->code == 0;
}

static bool within(checker *self, const char *field, double value, range allowed)
{
    char rule[80];
    snprintf(rule, sizeof rule, "be from %g to %g%s", allowed.low, allowed.high, allowed.unit);
    return demand(self, value >= allowed.low && value <= allowed.high, field, rule, value);
}

static void check_pitch(checker *self, double pitch, double diameter)
{
    if (pitch != 0)
        within(self, "pitch", pitch, (range){diameter / MAX_POINTS, diameter * 100, " metres"});
}

static void check_mask(checker *self, const aom_pupil *pupil)
{
    size_t size = pupil->mask_size;
    demand(self, pupil->obstruction == 0, "obstruction", "be 0 with a mask", pupil->obstruction);
    if (!within(self, "mask_size", (double)size, (range){1, MAX_MASK, ""}))
        return;
    float brightest = 0;
    for (size_t i = 0; i < size * size && self->code == 0; i++) {
        float pixel = pupil->mask[i];
        if (!(pixel >= 0 && pixel <= 1))
            self->code = aom_fail(self->error, EINVAL,
                                  "pupil.mask must be from 0 to 1, not %g at [%zu, %zu]", pixel,
                                  i / size, i % size);
        brightest = pixel > brightest ? pixel : brightest;
    }
    if (self->code == 0 && brightest == 0)
        self->code = aom_fail(self->error, EINVAL, "pupil.mask is opaque everywhere");
}

static void check_pupil(checker *self, const aom_pupil *pupil)
{
    enter(self, "pupil", -1);
    within(self, "diameter", pupil->diameter, lengths);
    within(self, "obstruction", pupil->obstruction, (range){0, 0.99, " of the diameter"});
    if (pupil->mask)
        check_mask(self, pupil);
}

static void check_sensors(checker *self, const aom_telescope *telescope)
{
    self->group[0] = '\0';
    within(self, "sensors", telescope->sensors, (range){1, AOM_MAX_SENSORS, " in number"});
    for (int i = 0; self->code == 0 && i < telescope->sensors; i++) {
        const aom_sensor *sensor = &telescope->sensor[i];
        enter(self, "sensor", i);
        within(self, "subapertures", sensor->subapertures, (range){1, MAX_SUBAPERTURES, ""});
        check_pitch(self, sensor->pitch, telescope->pupil.diameter);
        demand(self, sensor->illumination > 0 && sensor->illumination <= 1, "illumination",
               "be above 0 and at most 1", sensor->illumination);
        within(self, "star.x", sensor->star.x, angles);
        within(self, "star.y", sensor->star.y, angles);
        within(self, "noise", sensor->noise, (range){0, angles.high, angles.unit});
    }
}

static void check_mirror(checker *self, const aom_mirror *mirror, double diameter)
{
    enter(self, "mirror", -1);
    within(self, "actuators", mirror->actuators,
           (range){mirror->pitch != 0 ? 1 : 2, MAX_SUBAPERTURES + 1, ""});
    check_pitch(self, mirror->pitch, diameter);
    if (mirror->influence == AOM_INFLUENCE_GAUSSIAN)
        demand(self, mirror->coupling > 0 && mirror->coupling < 1, "coupling",
               "be above 0 and below 1", mirror->coupling);
    else
        demand(self, mirror->influence == AOM_INFLUENCE_BILINEAR, "influence",
               "be Gaussian or bilinear", mirror->influence);
    within(self, "height", mirror->height, heights);
    within(self, "margin", mirror->margin, (range){0, 1e4, " pitches"});
}

static void check_atmosphere(checker *self, const aom_atmosphere *air)
{
    enter(self, "atmosphere", -1);
    within(self, "r0", air->r0, lengths);
    within(self, "wavelength", air->wavelength, wavelengths);
    demand(self, air->outer_scale >= lengths.low, "outer_scale",
           "be at least 1e-06 metres, or infinite", air->outer_scale);
    within(self, "layers", air->layers, (range){1, AOM_MAX_LAYERS, " in number"});
    double sum = 0;
    for (int i = 0; self->code == 0 && i < air->layers; i++) {
        enter(self, "atmosphere.layer", i);
        within(self, "height", air->layer[i].height, heights);
        within(self, "fraction", air->layer[i].fraction, (range){0, 1.01, ""});
        sum += air->layer[i].fraction;
    }
    enter(self, "atmosphere", -1);
    demand(self, fabs(sum - 1) <= 0.01 + AOM_SLACK, "layers", "have fractions that add up to 1",
           sum);
}

static void check_science(checker *self, const aom_science *science)
{
    enter(self, "science", -1);
    within(self, "wavelength", science->wavelength, wavelengths);
    within(self, "targets", science->targets, (range){1, AOM_MAX_TARGETS, " in number"});
    double sum = 0;
    for (int i = 0; self->code == 0 && i < science->targets; i++) {
        const aom_target *target = &science->target[i];
        enter(self, "science.target", i);
        within(self, "direction.x", target->direction.x, angles);
        within(self, "direction.y", target->direction.y, angles);
        within(self, "weight", target->weight, (range){0, 1e12, ""});
        sum += target->weight;
    }
    enter(self, "science", -1);
    demand(self, sum > 0, "targets", "have weights that add up to more than 0", sum);
}

static void check_packing(checker *self, const char *field, aom_packing packing)
{
    demand(self, packing == AOM_PACK_VALID || packing == AOM_PACK_GRID, field,
           "be packed as the valid elements or as the grid", packing);
}

static void check_unit(checker *self, const char *field, double unit)
{
    demand(self, fabs(unit) >= 1e-12 && fabs(unit) <= 1e9, field,
           "be from 1e-12 to 1e+09, with either sign", unit);
}

static void check_vectors(checker *self, const aom_vectors *vectors)
{
    enter(self, "vectors", -1);
    check_packing(self, "slopes", vectors->slopes);
    check_packing(self, "commands", vectors->commands);
    check_unit(self, "slope_unit", vectors->slope_unit);
    check_unit(self, "command_unit", vectors->command_unit);
}

static void check_sampling(checker *self, const aom_telescope *telescope)
{
    double diameter = telescope->pupil.diameter;
    enter(self, "sampling", -1);
    check_pitch(self, telescope->sampling.pitch, diameter);
    if (self->code != 0)
        return;
    aom_sampling used = aom_sampling_of(telescope);
    within(self, "points", used.points,
           (range){2, MAX_POINTS, telescope->sampling.points ? "" : " (the pitches set it)"});
    demand(self, used.points * used.pitch >= diameter * (1 - AOM_SLACK), "pitch",
           "be large enough for the points to cover the pupil", used.pitch);
}

int aom_telescope_check(const aom_telescope *telescope, aom_error *error)
{
    checker self = {.error = error};
    check_pupil(&self, &telescope->pupil);
    check_sensors(&self, telescope);
    check_mirror(&self, &telescope->mirror, telescope->pupil.diameter);
    check_atmosphere(&self, &telescope->atmosphere);
    check_science(&self, &telescope->science);
    check_vectors(&self, &telescope->vectors);
    check_sampling(&self, telescope);
    return self.code;
}

void aom_telescope_init(aom_telescope *telescope)
{
    *telescope = (aom_telescope){
        .sensors = 1,
        .mirror = {.coupling = 0.15, .margin = 0.75},
        .atmosphere = {.wavelength = 500e-9, .outer_scale = 25, .layers = 1, .layer = {{0, 1}}},
        .science = {.wavelength = 1.65e-6, .targets = 1},
        .vectors = {.slope_unit = 1, .command_unit = 1e-6},
    };
    for (int i = 0; i < AOM_MAX_SENSORS; i++)
        telescope->sensor[i].illumination = 0.5;
    for (int i = 0; i < AOM_MAX_TARGETS; i++)
        telescope->science.target[i].weight = 1;
}
