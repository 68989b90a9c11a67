/* For loops over vectors that the compiler is to vectorise. */
#ifndef AOM_LOOP_LANES_H
#define AOM_LOOP_LANES_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "base/cloned.h"

/* Pixels in a stream need not be aligned. */
typedef float aom_loose_float __attribute__((aligned(1), may_alias));

/* The top bit is set for NaN and infinity, whose exponent alone carries into it. */
static inline uint32_t aom_alarm_of(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return (bits & 0x7f800000) + 0x00800000;
}

/* Of any number of alarms, or-ed together. */
static inline bool aom_is_quiet(uint32_t alarms)
{
    return alarms >> 31 == 0;
}

/* Off the path. gcc 12 can drop this rounding from a loop that it vectorises. */
static inline double aom_rounded(double value)
{
    volatile float rounded = (float)value;
    return rounded;
}

#endif
