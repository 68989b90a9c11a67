/* The arithmetic on either side of the multiplication, against float64. */
#include <float.h>
#include <math.h>
#include <string.h>

#include "loop/law/gpu_calibration.h"
#include "loop/law/vectors.h"
#include "support/testing.h"

enum {
    MOST = 2100
};

/* Around the widths of vectors, and of a run of converted pixels. */
static const size_t lengths[] = {1, 7, 16, 17, 1023, 1024, 1025, MOST};

typedef struct sample {
    double pixels[MOST], reference[MOST];
    float rounded[MOST], x[MOST + 1];
    char bytes[1 + MOST * sizeof(double)]; /* the pixels begin at 1, off every alignment */
} sample;

static void put_pixel(sample *self, aom_type type, size_t i, double value)
{
    union {
        int16_t narrow;
        int32_t wide;
        float single;
        double whole;
    } pixel;
    if (type == AOM_INT16)
        self->pixels[i] = pixel.narrow = (int16_t)value;
    else if (type == AOM_INT32)
        self->pixels[i] = pixel.wide = (int32_t)value;
    else if (type == AOM_FLOAT32)
        self->pixels[i] = pixel.single = (float)value;
    else
        self->pixels[i] = pixel.whole = value;
    memcpy(self->bytes + 1 + i * aom_type_size(type), &pixel, aom_type_size(type));
}

static bool calibrates(const aom_calibration *set, const void *pixels, aom_type type, float *x)
{
    return aom_calibrate(set, pixels, type, x, &(double){0}) == AOM_PUBLISHED;
}

static void check_difference(sample *self, const aom_calibration *set, aom_type type)
{
    self->x[set->used] = 42;
    assert_true(calibrates(set, self->bytes + 1, type, self->x));
    for (size_t i = 0; i < set->used; i++)
        assert_true(self->x[i] == (float)(self->pixels[i] - (set->first ? set->first[i] : 0)));
    assert_true(self->x[set->used] == 42);
}

static void the_difference_is_rounded_once(void **state)
{
    static const aom_type types[] = {AOM_INT16, AOM_INT32, AOM_FLOAT32, AOM_FLOAT64};
    (void)state;
    uint64_t seed = 1;
    sample it = {0};
    for (const aom_type *type = types; type < types + COUNT(types); type++)
        for (const size_t *length = lengths; length < lengths + COUNT(lengths); length++) {
            double scale = *type == AOM_INT16 ? 3e4 : 2e9;
            for (size_t i = 0; i < *length; i++) {
                put_pixel(&it, *type, i, scale * (random_next(&seed) * 0x1p-31 - 1));
                it.reference[i] = it.pixels[i] + random_next(&seed) * 0x1p-30;
            }
            aom_calibration set = {.used = *length};
            check_difference(&it, &set, *type);
            set.first = it.reference;
            check_difference(&it, &set, *type);
            for (size_t i = 0; i < *length; i++)
                it.reference[i] = it.rounded[i] = (float)it.reference[i];
            set.float_first = it.rounded;
            check_difference(&it, &set, *type);
        }
}

static void one_bad_pixel_anywhere_is_noticed(void **state)
{
    static const double faults[] = {NAN, -NAN, INFINITY, -INFINITY};
    (void)state;
    sample it = {0};
    aom_calibration set = {.used = 1043};
    for (aom_type type = AOM_FLOAT32; type <= AOM_FLOAT64; type++)
        for (size_t i = 0; i < set.used; i++) {
            put_pixel(&it, type, i, faults[i % COUNT(faults)]);
            assert_false(calibrates(&set, it.bytes + 1, type, it.x));
            put_pixel(&it, type, i, i % 2 ? FLT_MAX : -FLT_TRUE_MIN);
            assert_true(calibrates(&set, it.bytes + 1, type, it.x));
            put_pixel(&it, type, i, 0);
        }
}

static void a_difference_that_overflows_is_noticed(void **state)
{
    (void)state;
    float pixel = FLT_MAX, rounded = -FLT_MAX, x;
    aom_calibration set = {.used = 1, .first = &(double){-FLT_MAX}};
    assert_false(calibrates(&set, &pixel, AOM_FLOAT32, &x));
    set.float_first = &rounded;
    assert_false(calibrates(&set, &pixel, AOM_FLOAT32, &x));
}

static bool finishes(const aom_parameters *set, float *command)
{
    float y[MOST];
    memcpy(y, command, set->modes * sizeof *y);
    return aom_scale_modes(set, y) && aom_add_bias(command, y, set->offset, set->modes);
}

static void check_command(const aom_parameters *set, uint64_t *seed)
{
    float product[MOST + 1], command[MOST + 1];
    random_fill(seed, product, COUNT(product));
    memcpy(command, product, sizeof command);
    assert_true(finishes(set, command));
    for (size_t i = 0; i < set->modes; i++)
        assert_true(command[i] == (float)((double)(float)(set->alpha * product[i]) +
                                          (set->offset ? set->offset[i] : 0)));
    assert_true(command[set->modes] == product[set->modes]);
    command[set->modes - 1] = INFINITY;
    assert_false(finishes(set, command));
}

static void the_command_is_scaled_and_then_offset(void **state)
{
    static const double alphas[] = {1, -0.37, 0};
    (void)state;
    uint64_t seed = 2;
    double offset[MOST];
    for (size_t i = 0; i < MOST; i++)
        offset[i] = random_next(&seed) * 0x1p-32;
    for (const size_t *length = lengths; length < lengths + COUNT(lengths); length++)
        for (const double *alpha = alphas; alpha < alphas + COUNT(alphas); alpha++) {
            aom_parameters set = {.modes = *length, .alpha = *alpha};
            check_command(&set, &seed);
            set.offset = offset;
            check_command(&set, &seed);
        }
    assert_false(finishes(&(aom_parameters){.modes = 1, .alpha = 2}, &(float){FLT_MAX}));
}

static void the_digest_is_that_of_the_pixels_as_float32(void **state)
{
    (void)state;
    static uint16_t shorts[MOST];
    static float floats[MOST];
    uint32_t expected[MOST + 1] = {0};
    for (uint32_t i = 0; i < MOST; i++) {
        shorts[i] = (uint16_t)(40503 * (i + 1));
        floats[i] = shorts[i];
        uint32_t bits;
        memcpy(&bits, &floats[i], sizeof bits);
        expected[i + 1] = expected[i] + AOM_DIGEST(bits, i);
    }
    for (const size_t *length = lengths; length < lengths + COUNT(lengths); length++) {
        assert_int_equal(aom_digest(floats, AOM_FLOAT32, *length), expected[*length]);
        assert_int_equal(aom_digest(shorts, AOM_UINT16, *length), expected[*length]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_difference_is_rounded_once),
        cmocka_unit_test(one_bad_pixel_anywhere_is_noticed),
        cmocka_unit_test(a_difference_that_overflows_is_noticed),
        cmocka_unit_test(the_command_is_scaled_and_then_offset),
        cmocka_unit_test(the_digest_is_that_of_the_pixels_as_float32),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
