/* Calibrating one frame. */
#include "array/convert.h"
#include "base/memory.h"
#include "loop/law/calibration.h"
#include "loop/law/lanes.h"

enum {
    /* Pixels that are converted at a time; they stay in the nearest cache until they are used. */
    RUN = 1024,
    /* Sums kept side by side. Fixed, so that every instruction set gives the same flux. */
    SUMS = 16,
};

typedef uint16_t loose_uint16 __attribute__((aligned(1), may_alias));

static inline void pick(char *to, const char *from, const uint32_t *index, size_t count,
                        size_t size)
{
    for (size_t i = 0; i < count; i++)
        memcpy(to + i * size, from + index[i] * size, size);
}

static const void *gather(const aom_calibration *self, const char *pixels, size_t size)
{
    char *to = self->gathered;
    for (const aom_run *run = self->runs; run && run < self->runs + self->run_count; run++)
        to = mempcpy(to, pixels + run->first * size, run->count * size);
    if (self->runs)
        return self->gathered;
    /* Each size by itself, so that the copy is one instruction. */
    if (size == 1)
        pick(to, pixels, self->index, self->used, 1);
    else if (size == 2)
        pick(to, pixels, self->index, self->used, 2);
    else if (size == 4)
        pick(to, pixels, self->index, self->used, 4);
    else
        pick(to, pixels, self->index, self->used, 8);
    return self->gathered;
}

/* x = (pixels - first) * weight, as a function for each type of the operands. */
#define DEFINE_SUBTRACT(name, pixel, operand)                                                      \
    AOM_CLONED static uint32_t name(float *restrict x, const pixel *pixels, const operand *first,  \
                                    const float *weight, size_t count)                             \
    {                                                                                              \
        uint32_t alarms = 0;                                                                       \
        for (size_t i = 0; i < count; i++) {                                                       \
            operand value = first ? (operand)pixels[i] - first[i] : (operand)pixels[i];            \
            x[i] = (float)(weight ? value * weight[i] : value);                                    \
            alarms |= aom_alarm_of(x[i]);                                                          \
        }                                                                                          \
        return alarms;                                                                             \
    }

DEFINE_SUBTRACT(subtract_floats, aom_loose_float, float)
DEFINE_SUBTRACT(subtract_shorts, loose_uint16, float)
DEFINE_SUBTRACT(subtract_doubles, double, double)

static uint32_t subtract(const aom_calibration *self, const char *pixels, aom_type type, float *x)
{
    const float *rounded = self->float_first, *weight = self->weight;
    size_t size = aom_type_size(type);
    /* Where float32 holds both operands exactly, it gives the same difference as float64. */
    bool in_float = (type == AOM_FLOAT32 || size <= 2) && (rounded || !self->first);
    if (in_float && type == AOM_FLOAT32)
        return subtract_floats(x, (const void *)pixels, rounded, weight, self->used);
    if (in_float && type == AOM_UINT16)
        return subtract_shorts(x, (const void *)pixels, rounded, weight, self->used);

    uint32_t alarms = 0;
    for (size_t at = 0; at < self->used; at += RUN) {
        size_t count = aom_min_size(RUN, self->used - at);
        const float *weights = weight ? weight + at : NULL;
        if (in_float) {
            float run[RUN];
            aom_convert_to_float(run, pixels + at * size, type, count);
            alarms |= subtract_floats(x + at, run, rounded ? rounded + at : NULL, weights, count);
        } else {
            double run[RUN];
            aom_convert_to_double(run, pixels + at * size, type, count);
            alarms |= subtract_doubles(x + at, run, self->first ? self->first + at : NULL, weights,
                                       count);
        }
    }
    return alarms;
}

AOM_CLONED static double add_up(const float *x, size_t count)
{
    double sums[SUMS] = {0}, total = 0;
    size_t i = 0;
    for (; i + SUMS <= count; i += SUMS)
        for (size_t k = 0; k < SUMS; k++)
            sums[k] += x[i + k];
    for (; i < count; i++)
        total += x[i];
    for (size_t k = 0; k < SUMS; k++)
        total += sums[k];
    return total;
}

/* In float64: a rounded scale would leave a multiple of the whole reference in every pixel. */
AOM_CLONED static uint32_t scale_and_subtract(float *restrict x, double scale,
                                              const float *reference, size_t count)
{
    uint32_t alarms = 0;
    for (size_t i = 0; i < count; i++) {
        x[i] = (float)(reference ? x[i] * scale - reference[i] : x[i] * scale);
        alarms |= aom_alarm_of(x[i]);
    }
    return alarms;
}

aom_outcome aom_calibrate(const aom_calibration *calibration, const void *pixels, aom_type type,
                          float *x, double *flux)
{
    const aom_calibration *self = calibration;
    if (self->index)
        pixels = gather(self, pixels, aom_type_size(type));
    if (!aom_is_quiet(subtract(self, pixels, type, x)))
        return AOM_INPUT_NOT_FINITE;
    double scale = 1;
    if (self->normalize) {
        *flux = add_up(x, self->used);
        if (*flux <= self->min_flux)
            return AOM_NO_FLUX;
        scale = 1 / *flux;
    }
    bool sound = (!self->normalize && !self->reference) ||
                 aom_is_quiet(scale_and_subtract(x, scale, self->reference, self->used));
    return sound ? AOM_PUBLISHED : AOM_INPUT_NOT_FINITE;
}
