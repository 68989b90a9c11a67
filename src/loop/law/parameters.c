/* A set's vectors and numbers. */
#include "loop/law/parameters.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/memory.h"
#include "loop/law/lanes.h"

static double *expand(const aom_recipe *recipe, aom_array_key key, double fallback)
{
    size_t count = aom_recipe_length(recipe, aom_array_roles[key].over);
    double *values = aom_lines_alloc(count, sizeof *values);
    for (size_t i = 0; values && i < count; i++)
        values[i] = aom_recipe_value(recipe, key, i, fallback);
    return values;
}

static void drop_state(aom_state *state)
{
    if (!state || --state->holders > 0)
        return;
    free(state->c);
    free(state->next);
    free(state);
}

static bool make_filter(aom_parameters *set, const aom_recipe *recipe, const aom_parameters *before)
{
    if (!aom_recipe_has(recipe, AOM_KEY_GAIN))
        return true;
    set->gain = expand(recipe, AOM_KEY_GAIN, 0);
    set->mult = expand(recipe, AOM_KEY_MULT, 1);
    set->limit = expand(recipe, AOM_KEY_LIMIT, INFINITY);
    if (!set->gain || !set->mult || !set->limit)
        return false;
    if (before && before->state && before->projection == set->projection &&
        before->modes == set->modes) {
        set->state = before->state;
        set->state->holders++;
        /* Its other fields are the frame's thread's. */
        return true;
    }
    set->state = malloc(sizeof *set->state);
    if (!set->state)
        return false;
    *set->state = (aom_state){.holders = 1,
                              .c = aom_lines_alloc(set->modes, sizeof(double)),
                              .next = aom_lines_alloc(set->modes, sizeof(double))};
    return set->state->c && set->state->next;
}

static float rounded_down(double value)
{
    return aom_rounded(value) > value ? nextafterf((float)value, -INFINITY) : (float)value;
}

void aom_recipe_bounds(const aom_recipe *recipe, size_t actuator, float *least, float *most)
{
    double lowest = aom_recipe_value(recipe, AOM_KEY_MIN, actuator, -FLT_MAX);
    *least = -rounded_down(-lowest);
    *most = rounded_down(aom_recipe_value(recipe, AOM_KEY_MAX, actuator, FLT_MAX));
    /* Bounds that are equal may have no float32 between them. */
    if (*least > *most)
        *least = *most = (float)lowest;
}

static bool make_clip(aom_parameters *set, const aom_recipe *recipe)
{
    if (!aom_recipe_has(recipe, AOM_KEY_MIN) && !aom_recipe_has(recipe, AOM_KEY_MAX) &&
        !aom_recipe_has(recipe, AOM_KEY_STEP))
        return true;
    set->least = aom_lines_alloc(set->outputs, sizeof(float));
    set->most = aom_lines_alloc(set->outputs, sizeof(float));
    set->step = aom_lines_alloc(set->outputs, sizeof(float));
    if (!set->least || !set->most || !set->step)
        return false;
    for (size_t i = 0; i < set->outputs; i++) {
        aom_recipe_bounds(recipe, i, &set->least[i], &set->most[i]);
        set->step[i] = rounded_down(aom_recipe_value(recipe, AOM_KEY_STEP, i, INFINITY));
    }
    return true;
}

static int64_t nanoseconds(double seconds)
{
    return (int64_t)(seconds * AOM_SECOND);
}

static aom_trips trips_of(const aom_loop_settings *settings)
{
    return (aom_trips){.rejected = (uint64_t)settings->trip_rejected,
                       .clipped =
                           settings->trip_clipped < 0 ? SIZE_MAX : (size_t)settings->trip_clipped,
                       .clipped_time = nanoseconds(settings->trip_clipped_time),
                       .flux = settings->trip_flux,
                       .stroke = settings->trip_stroke,
                       .ramp = settings->on_trip == AOM_ACTION_RAMP};
}

static int fill(aom_parameters *set, const aom_recipe *recipe, const aom_multipliers *multipliers,
                const aom_edition *before, aom_error *error)
{
    const aom_loop_settings *settings = &recipe->settings;
    *set = (aom_parameters){.modes = aom_recipe_length(recipe, AOM_MODES),
                            .outputs = aom_recipe_length(recipe, AOM_OUTPUTS),
                            .generation = recipe->generation,
                            .alpha = settings->alpha,
                            .delay = settings->delay,
                            .max_gap = nanoseconds(settings->max_gap),
                            .ramp_time = nanoseconds(settings->ramp_time),
                            .gate_timeout = nanoseconds(settings->gate_timeout),
                            .trips = trips_of(settings),
                            .ramp_on_stop = settings->on_stop == AOM_ACTION_RAMP};
    int code = aom_calibration_init(&set->calibration, recipe, true, error);
    if (code == 0 && settings->outlet[AOM_OUTLET_CALIBRATED][0])
        code = aom_calibration_init(&set->unreferenced, recipe, false, error);
    if (code == 0)
        code = aom_parameters_prepare(set, recipe, multipliers, before, error);
    if (code != 0)
        return code;
    if (multipliers->reader != AOM_HOST)
        set->on_gpu =
            aom_gpu_calibration_of(&set->calibration, multipliers->devices, multipliers->reader);
    if (settings->normalize && !(set->shift = aom_lines_alloc(set->modes, sizeof(float))))
        return aom_fail_memory(error);
    bool offset = aom_recipe_has(recipe, AOM_KEY_OFFSET);
    set->offset = offset ? expand(recipe, AOM_KEY_OFFSET, 0) : NULL;
    bool made =
        (set->offset || !offset) && make_filter(set, recipe, before->set) && make_clip(set, recipe);
    return made ? 0 : aom_fail_memory(error);
}

int aom_parameters_create(const aom_recipe *recipe, const aom_multipliers *multipliers,
                          const aom_edition *before, aom_parameters **parameters, aom_error *error)
{
    aom_parameters *set = malloc(sizeof *set);
    if (!set)
        return aom_fail_memory(error);
    int code = fill(set, recipe, multipliers, before, error);
    if (code == 0)
        *parameters = set;
    else
        aom_parameters_destroy(set);
    return code;
}

void aom_parameters_destroy(aom_parameters *parameters)
{
    aom_parameters *set = parameters;
    if (!set)
        return;
    aom_calibration_clear(&set->calibration);
    aom_calibration_clear(&set->unreferenced);
    aom_gpu_calibration_clear(&set->on_gpu);
    aom_product_drop(set->matrix);
    aom_product_drop(set->response);
    aom_product_drop(set->projection);
    aom_product_drop(set->inverse);
    drop_state(set->state);
    void *vectors[] = {set->norm,  set->gain, set->mult, set->limit, set->offset,
                       set->least, set->most, set->step, set->shift};
    for (size_t i = 0; i < sizeof vectors / sizeof *vectors; i++)
        free(vectors[i]);
    free(set);
}
