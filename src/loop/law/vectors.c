#include "loop/law/vectors.h"

#include <math.h>

#include "loop/law/lanes.h"

enum {
    SUMS = 16 /* kept side by side, so that a sum is vectorised */
};

AOM_CLONED static uint32_t inspect(const float *values, size_t count)
{
    uint32_t alarms = 0;
    for (size_t i = 0; i < count; i++)
        alarms |= aom_alarm_of(values[i]);
    return alarms;
}

AOM_CLONED static uint32_t scale(float *restrict y, double alpha, const double *norm, size_t count)
{
    uint32_t alarms = 0;
    for (size_t i = 0; i < count; i++) {
        y[i] = (float)(norm ? alpha * norm[i] * y[i] : alpha * y[i]);
        alarms |= aom_alarm_of(y[i]);
    }
    return alarms;
}

bool aom_scale_modes(const aom_parameters *set, float *y)
{
    bool plain = set->alpha == 1 && !set->norm;
    return aom_is_quiet(plain ? inspect(y, set->modes)
                              : scale(y, set->alpha, set->norm, set->modes));
}

AOM_CLONED static uint32_t filter(const aom_parameters *set, const float *y, const double *c,
                                  double *restrict next, float *restrict rounded)
{
    const double *gain = set->gain, *mult = set->mult, *limit = set->limit;
    double open_loop = set->response ? 1 : 0;
    uint32_t alarms = 0;
    for (size_t i = 0, count = set->modes; i < count; i++) {
        double value = mult[i] * c[i] - gain[i] * (y[i] + open_loop * c[i]);
        value = value > limit[i] ? limit[i] : value;
        value = value < -limit[i] ? -limit[i] : value;
        /* A leak with nothing to integrate would end in subnormals, which are slow. */
        next[i] = fabs(value) < 1e-37 ? 0 : value;
        rounded[i] = (float)next[i];
        alarms |= aom_alarm_of(rounded[i]);
    }
    return alarms;
}

bool aom_filter_modes(const aom_parameters *set, const float *y, float *rounded)
{
    return aom_is_quiet(filter(set, y, set->state->c, set->state->next, rounded));
}

AOM_CLONED static void accumulate(double *restrict sums, const float *more, size_t count)
{
    for (size_t i = 0; i < count; i++)
        sums[i] += more[i];
}

void aom_add_to_state(const aom_parameters *set, const float *more)
{
    if (aom_is_quiet(inspect(more, set->modes)))
        accumulate(set->state->c, more, set->modes);
}

AOM_CLONED static uint32_t add(float *restrict command, const float *values, const double *bias,
                               size_t count)
{
    uint32_t alarms = 0;
    for (size_t i = 0; i < count; i++) {
        command[i] = bias ? (float)(values[i] + bias[i]) : values[i];
        alarms |= aom_alarm_of(command[i]);
    }
    return alarms;
}

bool aom_add_bias(float *command, const float *values, const double *bias, size_t count)
{
    return aom_is_quiet(add(command, values, bias, count));
}

AOM_CLONED static size_t clip(const aom_parameters *set, const float *last, float *restrict command,
                              float *restrict excess)
{
    const float *least = set->least, *most = set->most, *step = set->step;
    uint32_t clipped = 0;
    for (size_t i = 0, count = set->outputs; i < count; i++) {
        float value = command[i], low = last[i] - step[i], high = last[i] + step[i];
        value = value < low ? low : value;
        value = value > high ? high : value;
        value = value < least[i] ? least[i] : value;
        value = value > most[i] ? most[i] : value;
        excess[i] = value - command[i];
        clipped += value != command[i];
        command[i] = value;
    }
    return clipped;
}

size_t aom_clip(const aom_parameters *set, const float *last, float *command, float *excess)
{
    return set->least ? clip(set, last, command, excess) : 0;
}

AOM_CLONED static double sum_of_distances(const float *values, const double *from, size_t count)
{
    double sums[SUMS] = {0}, total = 0;
    size_t i = 0;
    for (; i + SUMS <= count; i += SUMS)
        for (size_t k = 0; k < SUMS; k++)
            sums[k] += fabs(values[i + k] - (from ? from[i + k] : 0));
    for (; i < count; i++)
        total += fabs(values[i] - (from ? from[i] : 0));
    for (size_t k = 0; k < SUMS; k++)
        total += sums[k];
    return total;
}

double aom_stroke(const aom_parameters *set, const float *command)
{
    return sum_of_distances(command, set->offset, set->outputs);
}

AOM_CLONED static void subtract(float *restrict values, const float *less, size_t count)
{
    for (size_t i = 0; i < count; i++)
        values[i] -= less[i];
}

void aom_subtract_floats(float *values, const float *less, size_t count)
{
    subtract(values, less, count);
}

AOM_CLONED static double sum_of_squares(const float *values, size_t count)
{
    double sums[SUMS] = {0}, total = 0;
    size_t i = 0;
    for (; i + SUMS <= count; i += SUMS)
        for (size_t k = 0; k < SUMS; k++)
            sums[k] += (double)values[i + k] * values[i + k];
    for (; i < count; i++)
        total += (double)values[i] * values[i];
    for (size_t k = 0; k < SUMS; k++)
        total += sums[k];
    return total;
}

double aom_root_mean_square(const float *values, size_t count)
{
    return sqrt(sum_of_squares(values, count) / (double)count);
}
