/* IEEE 754 binary16, for which C11 has no type. */
#ifndef AOM_ARRAY_HALF_H
#define AOM_ARRAY_HALF_H

#include <math.h>
#include <stdint.h>
#include <string.h>

/* Exact. Selects with masks, so that a loop over it vectorises. */
static inline float aom_half_to_float(uint16_t half)
{
    uint32_t magnitude = half & 0x7fffU, small;
    float subnormal = (float)(int32_t)magnitude * 0x1p-24F, value;
    memcpy(&small, &subnormal, sizeof small);
    uint32_t is_small = 0U - (magnitude < 0x0400), is_special = 0U - (magnitude >= 0x7c00);
    uint32_t normal = ((magnitude << 13) + ((127U - 15U) << 23)) | (is_special & 0x7f800000U);
    uint32_t bits = (small & is_small) | (normal & ~is_small) | (half & 0x8000U) << 16;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* Rounds to nearest, ties to even; to infinity from 65520 up. */
static inline uint16_t aom_half_from_double(double value)
{
    unsigned sign = signbit(value) ? 0x8000 : 0;
    double magnitude = fabs(value);
    if (isnan(value))
        return (uint16_t)(sign | 0x7e00);
    if (magnitude >= 65520)
        return (uint16_t)(sign | 0x7c00);
    int exponent = magnitude < 0x1p-14 ? -14 : ilogb(magnitude);
    /* The leading one, and any carry out of rounding, add themselves to the exponent field. */
    unsigned significand = (unsigned)rint(ldexp(magnitude, 10 - exponent));
    return (uint16_t)(sign | (((unsigned)(exponent + 14) << 10) + significand));
}

#endif
