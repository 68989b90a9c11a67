/* Arrays in memory: creation, conversion and the finite check. */
#include <float.h>
#include <math.h>

#include "array/convert.h"
#include "array/half.h"
#include "unit/test_array_files.h"

static void creation_gives_zeros_or_a_reason(void **state)
{
    (void)state;
    aom_error error;
    aom_array array;
    assert_ok(aom_array_create(AOM_INT16, &SHAPE(2, 3), &array, &error));
    assert_memory_equal(array.data, (int16_t[6]){0}, 12);
    aom_array_free(&array);
    assert_null(array.data);
    assert_int_equal(aom_array_create(AOM_INT16, &SHAPE(2, 0), &array, &error), EINVAL);
    assert_int_equal(aom_array_create(AOM_INT16, &(aom_shape){0}, &array, &error), EINVAL);
    assert_int_equal(aom_array_create((aom_type)14, &SHAPE(2), &array, &error), EINVAL);
    assert_int_equal(aom_array_create(AOM_FLOAT64, &SHAPE(1UL << 61), &array, &error), EFBIG);
    assert_int_equal(aom_array_create(AOM_INT8, &SHAPE(1UL << 40, 1UL << 40), &array, NULL), EFBIG);
}

static void every_type_converts_from_an_odd_address(void **state)
{
    (void)state;
    const struct {
        aom_type type;
        const void *value;
        double expected;
    } cases[] = {
        {AOM_UINT8, &(uint8_t){255}, 255},
        {AOM_INT8, &(int8_t){-128}, -128},
        {AOM_UINT16, &(uint16_t){65535}, 65535},
        {AOM_INT16, &(int16_t){-300}, -300},
        {AOM_UINT32, &(uint32_t){UINT32_MAX}, 4294967295.0},
        {AOM_INT32, &(int32_t){-70000}, -70000},
        {AOM_UINT64, &(uint64_t){UINT64_MAX}, 0x1p64},
        {AOM_INT64, &(int64_t){INT64_MIN}, -0x1p63},
        {AOM_FLOAT16, &(uint16_t){0xc100}, -2.5},
        {AOM_FLOAT32, &(float){0.1F}, 0.1F},
        {AOM_FLOAT64, &(double){0.1}, 0.1},
    };
    enum {
        LENGTH = 37
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        _Alignas(8) char bytes[1 + 8 * LENGTH];
        size_t size = aom_type_size(cases[i].type);
        for (size_t j = 0; j < LENGTH; j++)
            memcpy(bytes + 1 + j * size, cases[i].value, size);
        float floats[LENGTH];
        double doubles[LENGTH];
        aom_convert_to_float(floats, bytes + 1, cases[i].type, LENGTH);
        aom_convert_to_double(doubles, bytes + 1, cases[i].type, LENGTH);
        for (size_t j = 0; j < LENGTH; j++)
            assert_true(floats[j] == (float)cases[i].expected && doubles[j] == cases[i].expected);
    }
}

static void every_half_is_exact_and_rounds_to_even(void **state)
{
    (void)state;
    for (uint16_t half = 0; half < 0x7c00; half++) {
        int exponent = half >> 10, fraction = half & 0x3ff;
        double value = exponent ? ldexp(1024 + fraction, exponent - 25) : ldexp(fraction, -24);
        double tie = value + ldexp(1, (exponent ? exponent : 1) - 26);
        assert_true(aom_half_to_float(half) == value && aom_half_to_float(half | 0x8000) == -value);
        assert_int_equal(aom_half_from_double(-value), half | 0x8000);
        assert_int_equal(aom_half_from_double(nextafter(tie, 0)), half);
        assert_int_equal(aom_half_from_double(tie), half + (half & 1));
        assert_int_equal(aom_half_from_double(nextafter(tie, INFINITY)), half + 1);
    }
    assert_true(aom_half_to_float(0xfc00) == -INFINITY);
    assert_true(isnan(aom_half_to_float(0x7c01)));
    assert_true(isnan(aom_half_to_float(aom_half_from_double(NAN))));
}

static void assert_converts(aom_type from, void *value, aom_type to, const void *expected)
{
    aom_error error;
    aom_array result;
    assert_ok(aom_array_convert(&(aom_array){from, SHAPE(1), value}, to, &result, &error));
    assert_memory_equal(result.data, expected, aom_type_size(to));
    aom_array_free(&result);
}

static void conversion_keeps_what_the_type_can_hold(void **state)
{
    (void)state;
    assert_converts(AOM_INT64, &(int64_t){INT64_MAX}, AOM_UINT64, &(uint64_t){INT64_MAX});
    assert_converts(AOM_FLOAT64, &(double){-0x1p63}, AOM_INT64, &(int64_t){INT64_MIN});
    assert_converts(AOM_FLOAT32, &(float){65535}, AOM_UINT16, &(uint16_t){65535});
    assert_converts(AOM_FLOAT64, &(double){1e-157}, AOM_FLOAT32, &(float){0});
    assert_converts(AOM_FLOAT64, &(double){-INFINITY}, AOM_FLOAT32, &(float){-INFINITY});
    assert_converts(AOM_INT32, &(int32_t){2049}, AOM_FLOAT16, &(uint16_t){0x6800});
}

static void conversion_names_what_it_cannot_hold(void **state)
{
    (void)state;
    static const struct {
        double value;
        aom_type type;
    } cases[] = {{0.5, AOM_INT32},     {-1, AOM_UINT8},        {128, AOM_INT8},
                 {NAN, AOM_INT16},     {INFINITY, AOM_UINT32}, {0x1p63, AOM_INT64},
                 {0x1p64, AOM_UINT64}, {65520, AOM_FLOAT16},   {-1e39, AOM_FLOAT32}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        aom_array from = {AOM_FLOAT64, SHAPE(2, 3), (double[6]){[5] = cases[i].value}}, to;
        aom_error error;
        assert_int_equal(aom_array_convert(&from, cases[i].type, &to, &error), ERANGE);
        assert_contains(error.message, aom_type_name(cases[i].type));
        assert_contains(error.message, "at [1, 2]");
        assert_null(to.data);
    }
}

static void the_first_nonfinite_value_is_found_anywhere(void **state)
{
    (void)state;
    static double values[100 * 100];
    static const aom_type types[] = {AOM_FLOAT16, AOM_FLOAT32, AOM_FLOAT64};
    static const struct {
        size_t index;
        double value;
        const char *message;
    } cases[] = {
        {9999, NAN, "NaN at [99, 99]"},
        {4096, INFINITY, "infinity at [40, 96]"},
        {4095, -INFINITY, "-infinity at [40, 95]"},
        {0, NAN, "NaN at [0, 0]"},
    };
    aom_error error;
    aom_array from = {AOM_FLOAT64, SHAPE(100, 100), values}, array;
    for (size_t i = 0; i < COUNT(cases); i++)
        for (size_t t = 0; t < COUNT(types); t++) {
            values[cases[i].index] = cases[i].value;
            assert_ok(aom_array_convert(&from, types[t], &array, &error));
            assert_int_equal(aom_array_check_finite(&array, &error), EINVAL);
            assert_string_equal(error.message, cases[i].message);
            aom_array_free(&array);
        }
    array = (aom_array){AOM_FLOAT32, SHAPE(2), (float[]){-FLT_MAX, FLT_TRUE_MIN}};
    assert_ok(aom_array_check_finite(&array, &error));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(creation_gives_zeros_or_a_reason),
        cmocka_unit_test(every_type_converts_from_an_odd_address),
        cmocka_unit_test(every_half_is_exact_and_rounds_to_even),
        cmocka_unit_test(conversion_keeps_what_the_type_can_hold),
        cmocka_unit_test(conversion_names_what_it_cannot_hold),
        cmocka_unit_test(the_first_nonfinite_value_is_found_anywhere),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
