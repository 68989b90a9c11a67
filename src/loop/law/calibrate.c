/* Calibrating one frame. */
#include "array/convert.h"
#include "base/memory.h"
#include "loop/law/calibration.h"
#include "loop/law/lanes.h"

enum {
    /* Pixels that are converted at a time; they stay in the nearest cache until they are used. */
    RUN = 512,
    AHEAD_BYTES = 4096,
    /* Sums kept side by side. Fixed, so that every instruction set gives the same flux. */
    SUMS = 16,
};

static inline void pick(char *to, const char *from, const uint32_t *index, size_t count,
                        size_t size)
{
    for (size_t i = 0; i < count; i++)
        memcpy(to + i * size, from + index[i] * size, size);
}

static const void *gather(const aom_calibration *self, const char *pixels, size_t size,
                          size_t first, size_t count)
{
    char *to = self->gathered;
    if (!self->index)
        return pixels + first * size;
    const uint32_t *index = self->index + first;
    if (self->runs && count == self->used)
        for (const aom_run *run = self->runs; run < self->runs + self->run_count; run++)
            to = mempcpy(to, pixels + run->first * size, run->count * size);
    /* Each size by itself, so that the copy is one instruction. */
    else if (size == 1)
        pick(to, pixels, index, count, 1);
    else if (size == 2)
        pick(to, pixels, index, count, 2);
    else if (size == 4)
        pick(to, pixels, index, count, 4);
    else
        pick(to, pixels, index, count, 8);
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
DEFINE_SUBTRACT(subtract_shorts, uint16_t, float)
DEFINE_SUBTRACT(subtract_doubles, double, double)

static uint32_t subtract_run(const aom_calibration *self, const char *pixels, aom_type type,
                             float *x, size_t at, size_t count)
{
    const float *rounded = self->float_first ? self->float_first + at : NULL;
    const float *weight = self->weight ? self->weight + at : NULL;
    if (!aom_calibration_is_narrow(self, type)) {
        double run[RUN];
        aom_convert_to_double(run, pixels, type, count);
        return subtract_doubles(x + at, run, self->first ? self->first + at : NULL, weight, count);
    }
    if (type == AOM_FLOAT32)
        return subtract_floats(x + at, (const void *)pixels, rounded, weight, count);
    if (type == AOM_UINT16 && (uintptr_t)pixels % sizeof(uint16_t) == 0)
        return subtract_shorts(x + at, (const void *)pixels, rounded, weight, count);
    float run[RUN];
    aom_convert_to_float(run, pixels, type, count);
    return subtract_floats(x + at, run, rounded, weight, count);
}

/* The pixels lie in the cache of the camera's core. Asked for one by one they come several times
 * slower, and the processor's own prefetcher stops at every page. */
static uint32_t subtract(const aom_calibration *self, const char *pixels, aom_type type, float *x,
                         size_t first, size_t count)
{
    size_t size = aom_type_size(type), asked = 0;
    uint32_t alarms = 0;
    /* The next part too, unless this one was gathered. */
    size_t bytes = (self->index ? 0 : self->used - first) * size;
    for (size_t done = 0; done < count; done += RUN) {
        size_t run = aom_min_size(RUN, count - done);
        for (; asked < aom_min_size((done + run) * size + AHEAD_BYTES, bytes); asked += 64)
            __builtin_prefetch(pixels + asked, 0, 2);
        alarms |= subtract_run(self, pixels + done * size, type, x, first + done, run);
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
    pixels = gather(self, pixels, aom_type_size(type), 0, self->used);
    if (!aom_is_quiet(subtract(self, pixels, type, x, 0, self->used)))
        return AOM_INPUT_NOT_FINITE;
    double scale = 1;
    if (self->summed)
        *flux = add_up(x, self->used);
    if (self->normalize) {
        if (*flux <= self->min_flux)
            return AOM_NO_FLUX;
        scale = 1 / *flux;
    }
    bool sound = (!self->normalize && !self->reference) ||
                 aom_is_quiet(scale_and_subtract(x, scale, self->reference, self->used));
    return sound ? AOM_PUBLISHED : AOM_INPUT_NOT_FINITE;
}

bool aom_calibrate_part(const aom_calibration *calibration, const void *pixels, aom_type type,
                        float *x, const aom_run *part, double scale, double *flux)
{
    const aom_calibration *self = calibration;
    pixels = gather(self, pixels, aom_type_size(type), part->first, part->count);
    uint32_t alarms = subtract(self, pixels, type, x, part->first, part->count);
    if (self->summed)
        *flux += add_up(x + part->first, part->count);
    if (self->normalize || self->reference)
        alarms |=
            scale_and_subtract(x + part->first, scale,
                               self->reference ? self->reference + part->first : NULL, part->count);
    return aom_is_quiet(alarms);
}
