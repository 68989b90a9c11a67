/* A sky of the caller's own components. */
#include <math.h>
#include <stdlib.h>

#include "fringe/files/sky.h"

typedef struct listed_sky {
    aom_sky base;
    const aom_component *components;
    size_t count;
} listed_sky;

static int check_numbers(const aom_component *self, aom_error *error)
{
    bool wide = self->shape != AOM_POINT, law = self->point_count == 0;
    const struct {
        const char *name;
        double value;
        bool used;
    } numbers[] = {
        {"ra", self->ra, true},
        {"dec", self->dec, true},
        {"major", self->major, wide},
        {"minor", self->minor, wide},
        {"angle", self->angle, wide},
        {"flux", self->flux, law},
        {"index", self->index, law},
        {"curvature", self->curvature, law},
        {"circular", self->circular, true},
        {"linear", self->linear, true},
        {"linear_angle", self->linear_angle, true},
        {"rotation_measure", self->rotation_measure, true},
    };
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
        if (numbers[i].used && !isfinite(numbers[i].value))
            return aom_fail(error, EINVAL, "`%s` is %g", numbers[i].name, numbers[i].value);
    if (fabs(self->dec) > M_PI_2 * (1 + 1e-15))
        return aom_fail(error, EINVAL, "`dec`, %g radians, is beyond a pole", self->dec);
    if (wide && (self->major < 0 || self->minor < 0))
        return aom_fail(error, EINVAL, "a width is negative");
    return 0;
}

static int check_terms(const aom_component *self, aom_error *error)
{
    if (self->term_count == 0 || !self->terms)
        return aom_fail(error, EINVAL, "a shapelet needs terms");
    for (size_t i = 0; i < self->term_count; i++) {
        const aom_shapelet_term *term = &self->terms[i];
        if (term->n1 < 0 || term->n1 > AOM_MAX_SHAPELET_ORDER || term->n2 < 0 ||
            term->n2 > AOM_MAX_SHAPELET_ORDER)
            return aom_fail(error, EINVAL,
                            "term %zu has the orders %d and %d; they run from 0 to %d", i + 1,
                            term->n1, term->n2, AOM_MAX_SHAPELET_ORDER);
        if (!isfinite(term->coefficient))
            return aom_fail(error, EINVAL, "term %zu has the coefficient %g", i + 1,
                            term->coefficient);
    }
    return 0;
}

static int check_points(const aom_component *self, aom_error *error)
{
    if (self->point_count > 0 && !self->points)
        return aom_fail(error, EINVAL, "`points` is NULL, and `point_count` is not 0");
    for (size_t i = 0; i < self->point_count; i++) {
        const aom_flux_point *point = &self->points[i];
        if (!isfinite(point->flux) || !isfinite(point->frequency) ||
            point->frequency <= (i > 0 ? point[-1].frequency : 0))
            return aom_fail(error, EINVAL,
                            "point %zu is %g Jy at %g Hz; fluxes must be finite, and frequencies "
                            "positive and rising",
                            i + 1, point->flux, point->frequency);
    }
    return 0;
}

static int check_component(const aom_component *self, aom_error *error)
{
    if ((unsigned)self->shape > AOM_SHAPELET)
        return aom_fail(error, EINVAL, "%d is no shape", (int)self->shape);
    int code = check_numbers(self, error);
    if (code == 0 && self->shape == AOM_SHAPELET)
        code = check_terms(self, error);
    return code != 0 ? code : check_points(self, error);
}

static int pour(aom_sky *sky, aom_sky_chunk *chunk, aom_error *error)
{
    const listed_sky *self = (listed_sky *)sky;
    int code = 0;
    for (size_t i = 0; i < self->count && code == 0; i++)
        code = aom_sky_chunk_add(chunk, &self->components[i], error);
    return code;
}

int aom_sky_of(const aom_component *components, size_t count, aom_sky **sky, aom_error *error)
{
    *sky = NULL;
    listed_sky made = {.base.pour = pour, .components = components, .count = count};
    for (size_t i = 0; i < count; i++) {
        int code = check_component(&components[i], error);
        if (code != 0)
            return aom_fail_within(error, code, "component %zu", i + 1);
        aom_sky_count(&made.base, &components[i]);
    }
    aom_sky_conclude(&made.base);
    listed_sky *self = malloc(sizeof *self);
    if (!self)
        return aom_fail_memory(error);
    *self = made;
    *sky = &self->base;
    return 0;
}
