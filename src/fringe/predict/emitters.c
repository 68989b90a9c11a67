#include "fringe/predict/emitters.h"

#include <math.h>
#include <stdlib.h>

#include "base/error.h"

static double haversine(double angle)
{
    return sin(angle / 2) * sin(angle / 2);
}

/* m and n - 1 are written without differences of near equals, since an optical baseline multiplies
 * their errors by 1e8. */
aom_bearing aom_bearing_of(const aom_observation *observation, double ra, double dec)
{
    double across = ra - observation->ra, up = dec - observation->dec;
    double sin_a = sin(across), cos_a = cos(across), sin_d = sin(dec), cos_d = cos(dec);
    double sin_0 = sin(observation->dec), cos_0 = cos(observation->dec);
    return (aom_bearing){
        .l = cos_d * sin_a,
        .m = sin(up) + 2 * cos_d * sin_0 * haversine(across),
        .n_less_one = -2 * (haversine(up) + cos_d * cos_0 * haversine(across)),
        .east = {cos_a, sin_a * sin_0, -sin_a * cos_0},
        .north = {-sin_d * sin_a, cos_d * cos_0 + sin_d * sin_0 * cos_a,
                  cos_d * sin_0 - sin_d * cos_0 * cos_a},
    };
}

bool aom_component_is_up(const aom_component *component, const aom_observation *observation)
{
    return sin(observation->latitude) * sin(component->dec) +
               cos(observation->latitude) * cos(component->dec) *
                   cos(observation->lst - component->ra) >=
           0;
}

/* A Gaussian is drawn on the plane of the phase centre, and a shapelet on its own. */
static aom_emitter emitter_of(const aom_component *component, const aom_observation *observation)
{
    aom_bearing bearing = aom_bearing_of(observation, component->ra, component->dec);
    aom_emitter self = {component, bearing.l, bearing.m, bearing.n_less_one, {0}, {0}};
    if (component->shape == AOM_POINT)
        return self;
    if (component->shape == AOM_GAUSSIAN)
        bearing = (aom_bearing){.east = {1, 0, 0}, .north = {0, 1, 0}};
    double kappa = M_PI / sqrt(2 * M_LN2);
    double sine = sin(component->angle), cosine = cos(component->angle);
    for (int k = 0; k < 3; k++) {
        self.x[k] = kappa * component->major * (bearing.east[k] * sine + bearing.north[k] * cosine);
        self.y[k] = kappa * component->minor * (bearing.east[k] * cosine - bearing.north[k] * sine);
    }
    return self;
}

int aom_emitters_take(aom_emitters *emitters, const aom_observation *observation,
                      const aom_component *components, size_t count, aom_error *error)
{
    if (count > emitters->capacity) {
        aom_emitters_free(emitters);
        emitters->room = calloc(count, sizeof(aom_emitter));
        if (!emitters->room)
            return aom_fail_memory(error);
        emitters->capacity = count;
    }
    aom_emitter *next = emitters->room;
    for (int shape = 0; shape < AOM_SHAPES; shape++) {
        emitters->of[shape] = next;
        for (size_t i = 0; i < count; i++)
            if ((int)components[i].shape == shape &&
                aom_component_is_up(&components[i], observation))
                *next++ = emitter_of(&components[i], observation);
        emitters->count[shape] = (size_t)(next - emitters->of[shape]);
    }
    return 0;
}

void aom_emitters_free(aom_emitters *emitters)
{
    free(emitters->room);
    *emitters = (aom_emitters){0};
}
