#include "loop/vectors.h"

#include "array/convert.h"
#include "base/memory.h"
#include "loop/lanes.h"

/* Pixels that are converted at a time; they stay in the nearest cache until they are used. */
enum {
    RUN = 1024
};

AOM_CLONED static uint32_t subtract_floats(float *restrict x, const aom_loose_float *pixels,
                                           const float *reference, size_t count)
{
    uint32_t alarms = 0;
    for (size_t i = 0; i < count; i++) {
        x[i] = reference ? pixels[i] - reference[i] : pixels[i];
        alarms |= aom_alarm_of(x[i]);
    }
    return alarms;
}

AOM_CLONED static uint32_t subtract_doubles(float *restrict x, const double *pixels,
                                            const double *reference, size_t count)
{
    uint32_t alarms = 0;
    for (size_t i = 0; i < count; i++) {
        x[i] = (float)(reference ? pixels[i] - reference[i] : pixels[i]);
        alarms |= aom_alarm_of(x[i]);
    }
    return alarms;
}

bool aom_subtract_reference(const aom_parameters *set, const void *pixels, aom_type type, float *x)
{
    const float *rounded = set->float_reference;
    size_t size = aom_type_size(type);
    /* Where float32 holds both operands exactly, it gives the same difference as float64. */
    bool in_float = (type == AOM_FLOAT32 || size <= 2) && (rounded || !set->reference);
    if (in_float && type == AOM_FLOAT32)
        return aom_is_quiet(subtract_floats(x, pixels, rounded, set->inputs));

    uint32_t alarms = 0;
    for (size_t at = 0; at < set->inputs; at += RUN) {
        size_t count = aom_min_size(RUN, set->inputs - at);
        const char *from = (const char *)pixels + at * size;
        if (in_float) {
            float run[RUN];
            aom_convert_to_float(run, from, type, count);
            alarms |= subtract_floats(x + at, run, rounded ? rounded + at : NULL, count);
        } else {
            double run[RUN];
            aom_convert_to_double(run, from, type, count);
            alarms |=
                subtract_doubles(x + at, run, set->reference ? set->reference + at : NULL, count);
        }
    }
    return aom_is_quiet(alarms);
}

AOM_CLONED static uint32_t scale_and_add(float *restrict command, double alpha,
                                         const double *offset, size_t count)
{
    uint32_t alarms = 0;
    for (size_t i = 0; i < count; i++) {
        command[i] = (float)(offset ? alpha * command[i] + offset[i] : alpha * command[i]);
        alarms |= aom_alarm_of(command[i]);
    }
    return alarms;
}

AOM_CLONED static uint32_t inspect(const float *values, size_t count)
{
    uint32_t alarms = 0;
    for (size_t i = 0; i < count; i++)
        alarms |= aom_alarm_of(values[i]);
    return alarms;
}

bool aom_finish_command(const aom_parameters *set, float *command)
{
    if (set->alpha == 1 && !set->offset)
        return aom_is_quiet(inspect(command, set->outputs));
    return aom_is_quiet(scale_and_add(command, set->alpha, set->offset, set->outputs));
}
