#include "array/convert.h"

#include <float.h>

#include "array/array.h"
#include "array/half.h"
#include "array/shape.h"
#include "base/error.h"

_Static_assert(LDBL_MANT_DIG >= 64, "a long double must hold every value of every real type");

#define READ_ALL(From, To, decode)                                                                 \
    for (size_t i = 0; i < count; i++) {                                                           \
        From value;                                                                                \
        memcpy(&value, (const char *)from + i * sizeof value, sizeof value);                       \
        To result = (To)decode(value);                                                             \
        memcpy((char *)to + i * sizeof result, &result, sizeof result);                            \
    }                                                                                              \
    return

/* A type that is not real gives NaN, which no later check lets through. */
#define CONVERT_TO(To)                                                                             \
    switch (type) {                                                                                \
    case AOM_UINT8:                                                                                \
        READ_ALL(uint8_t, To, );                                                                   \
    case AOM_INT8:                                                                                 \
        READ_ALL(int8_t, To, );                                                                    \
    case AOM_UINT16:                                                                               \
        READ_ALL(uint16_t, To, );                                                                  \
    case AOM_INT16:                                                                                \
        READ_ALL(int16_t, To, );                                                                   \
    case AOM_UINT32:                                                                               \
        READ_ALL(uint32_t, To, );                                                                  \
    case AOM_INT32:                                                                                \
        READ_ALL(int32_t, To, );                                                                   \
    case AOM_UINT64:                                                                               \
        READ_ALL(uint64_t, To, );                                                                  \
    case AOM_INT64:                                                                                \
        READ_ALL(int64_t, To, );                                                                   \
    case AOM_FLOAT16:                                                                              \
        READ_ALL(uint16_t, To, aom_half_to_float);                                                 \
    case AOM_FLOAT32:                                                                              \
        READ_ALL(float, To, );                                                                     \
    case AOM_FLOAT64:                                                                              \
        READ_ALL(double, To, );                                                                    \
    default:                                                                                       \
        for (size_t i = 0; i < count; i++)                                                         \
            memcpy((char *)to + i * sizeof(To), &(To){NAN}, sizeof(To));                           \
    }

void aom_convert_to_float(float *to, const void *from, aom_type type, size_t count)
{
    CONVERT_TO(float)
}

void aom_convert_to_double(double *to, const void *from, aom_type type, size_t count)
{
    CONVERT_TO(double)
}

static void convert_exactly(long double *to, const void *from, aom_type type, size_t count)
{
    CONVERT_TO(long double)
}

static long double element(const aom_array *array, size_t index)
{
    long double value;
    convert_exactly(&value, (const char *)array->data + index * aom_type_size(array->type),
                    array->type, 1);
    return value;
}

#define STORE_INTEGER(Type, least, most)                                                           \
    if (!(value >= (least) && value <= (most)))                                                    \
        return false;                                                                              \
    ((Type *)array->data)[index] = (Type)value;                                                    \
    return (Type)value == value

/* False if the array's type, an integer or float16, cannot hold the value. */
static bool store(aom_array *array, size_t index, long double value)
{
    switch (array->type) {
    case AOM_UINT8:
        STORE_INTEGER(uint8_t, 0, UINT8_MAX);
    case AOM_INT8:
        STORE_INTEGER(int8_t, INT8_MIN, INT8_MAX);
    case AOM_UINT16:
        STORE_INTEGER(uint16_t, 0, UINT16_MAX);
    case AOM_INT16:
        STORE_INTEGER(int16_t, INT16_MIN, INT16_MAX);
    case AOM_UINT32:
        STORE_INTEGER(uint32_t, 0, UINT32_MAX);
    case AOM_INT32:
        STORE_INTEGER(int32_t, INT32_MIN, INT32_MAX);
    case AOM_UINT64:
        STORE_INTEGER(uint64_t, 0, UINT64_MAX);
    case AOM_INT64:
        STORE_INTEGER(int64_t, INT64_MIN, INT64_MAX);
    default: {
        uint16_t half = aom_half_from_double((double)value);
        ((uint16_t *)array->data)[index] = half;
        return !isfinite(value) || isfinite(aom_half_to_float(half));
    }
    }
}

/* Tests the 16 or 32 bits that hold the exponent, which vectorises where isfinite does not. */
#define ANY_NONFINITE(Bits, Word, exponent)                                                        \
    for (size_t i = 0; i < count; i++) {                                                           \
        Bits bits;                                                                                 \
        memcpy(&bits, data + i * sizeof bits, sizeof bits);                                        \
        any |= ((Word)(bits >> 8 * (sizeof bits - sizeof(Word))) & (exponent)) == (exponent);      \
    }                                                                                              \
    return any

static bool any_nonfinite(const char *data, aom_type type, size_t count)
{
    unsigned any = 0;
    switch (type) {
    case AOM_FLOAT16:
        ANY_NONFINITE(uint16_t, uint16_t, 0x7c00U);
    case AOM_FLOAT32:
        ANY_NONFINITE(uint32_t, uint32_t, 0x7f800000U);
    case AOM_FLOAT64:
        ANY_NONFINITE(uint64_t, uint32_t, 0x7ff00000U);
    default:
        return false;
    }
}

/* The index of the first NaN or infinity, or the count. Values that were already so in `origin`,
 * if there is one, are passed over. */
static size_t find_nonfinite(const aom_array *array, const aom_array *origin)
{
    enum {
        BLOCK = 4096
    };
    size_t count = aom_shape_count(&array->shape), size = aom_type_size(array->type);
    for (size_t start = 0; start < count; start += BLOCK) {
        size_t end = count - start < BLOCK ? count : start + BLOCK;
        if (!any_nonfinite((const char *)array->data + start * size, array->type, end - start))
            continue;
        for (size_t i = start; i < end; i++)
            if (!isfinite(element(array, i)) && (!origin || isfinite(element(origin, i))))
                return i;
    }
    return count;
}

/* The index of the first value that could not be held, or the count. */
static size_t fill(aom_array *to, const aom_array *from, size_t count)
{
    if (to->type == from->type) {
        memcpy(to->data, from->data, count * aom_type_size(to->type));
    } else if (to->type == AOM_FLOAT64) {
        aom_convert_to_double(to->data, from->data, from->type, count);
    } else if (to->type == AOM_FLOAT32) {
        aom_convert_to_float(to->data, from->data, from->type, count);
        return find_nonfinite(to, from);
    } else {
        for (size_t i = 0; i < count; i++)
            if (!store(to, i, element(from, i)))
                return i;
    }
    return count;
}

int aom_array_convert(const aom_array *from, aom_type type, aom_array *to, aom_error *error)
{
    *to = (aom_array){0};
    int code = aom_array_require_real(from, error);
    if (code)
        return code;
    if (!aom_type_is_real(type))
        return aom_fail(error, EINVAL, "cannot convert to %s, which is not a real type",
                        aom_type_name(type));
    code = aom_array_create(type, &from->shape, to, error);
    if (code)
        return code;
    size_t count = aom_shape_count(&from->shape), bad = fill(to, from, count);
    if (bad == count)
        return 0;
    aom_array_free(to);
    int digits = from->type == AOM_FLOAT64 ? DBL_DIG : from->type > AOM_INT64 ? 9 : 20;
    return aom_fail(error, ERANGE, "%s cannot hold the value %.*Lg at %s", aom_type_name(type),
                    digits, element(from, bad), aom_shape_position(&from->shape, bad).text);
}

int aom_array_retype(aom_array *array, aom_type type, aom_error *error)
{
    if (array->type == type)
        return 0;
    aom_array original = *array;
    int code = aom_array_convert(&original, type, array, error);
    aom_array_free(&original);
    return code;
}

int aom_array_check_finite(const aom_array *array, aom_error *error)
{
    int code = aom_array_require_real(array, error);
    if (code)
        return code;
    size_t bad = find_nonfinite(array, NULL);
    if (bad == aom_shape_count(&array->shape))
        return 0;
    long double value = element(array, bad);
    const char *name = value > 0 ? "infinity" : value < 0 ? "-infinity" : "NaN";
    return aom_fail(error, EINVAL, "%s at %s", name, aom_shape_position(&array->shape, bad).text);
}
