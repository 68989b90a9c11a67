/* FITS images, their scaling, and the choice of HDU. */
#include <float.h>
#include <math.h>
#include <unistd.h>

#include "unit/test_array_files.h"

static const float six[] = {1, 2, 3, 4, 5, 6};

static void every_bitpix_keeps_its_bits(void **state)
{
    static const struct {
        int bitpix;
        aom_type type;
    } cases[] = {{8, AOM_UINT8},  {16, AOM_INT16},    {32, AOM_INT32},
                 {64, AOM_INT64}, {-32, AOM_FLOAT32}, {-64, AOM_FLOAT64}};
    /* Longer than one of the pieces in which an image is read. */
    enum {
        WORDS = 2 * 3 * 211 * 223
    };
    uint32_t *bits = malloc(WORDS * sizeof *bits);
    assert_non_null(bits);
    uint64_t seed = 1;
    for (size_t i = 0; i < WORDS; i++)
        bits[i] = random_next(&seed);
    test_path path = path_in(*state, "a.fits");
    for (size_t i = 0; i < COUNT(cases); i++) {
        write_image(path.text, cases[i].bitpix, SHAPE(3, 211, 223), "", bits);
        assert_int_equal(assert_loads(path.text, cases[i].type, "(3, 211, 223)", bits), 0);
    }
    free(bits);
}

static void special_floats_survive(void **state)
{
    const float floats[] = {NAN, INFINITY, -INFINITY, FLT_TRUE_MIN, -0.0F, FLT_MAX};
    const double doubles[] = {NAN, INFINITY, -INFINITY, DBL_TRUE_MIN, -0.0, DBL_MAX};
    test_path path = path_in(*state, "a.fits");
    write_image(path.text, -32, SHAPE(6), "BLANK=0 BSCALE=1.0 BZERO=0.0", floats);
    assert_loads(path.text, AOM_FLOAT32, "(6,)", floats);
    write_image(path.text, -64, SHAPE(6), "", doubles);
    assert_loads(path.text, AOM_FLOAT64, "(6,)", doubles);
}

static void shifted_integers_are_exact(void **state)
{
    test_path path = path_in(*state, "a.fits");
    write_image(path.text, 8, SHAPE(3), "BZERO=-128", (uint8_t[]){0, 129, 255});
    assert_loads(path.text, AOM_INT8, "(3,)", (int8_t[]){-128, 1, 127});
    write_image(path.text, 16, SHAPE(3), "BSCALE=1.0 BZERO=3.2768E4",
                (int16_t[]){INT16_MIN, 1, INT16_MAX});
    assert_loads(path.text, AOM_UINT16, "(3,)", (uint16_t[]){0, 32769, UINT16_MAX});
    write_image(path.text, 32, SHAPE(2), "BZERO=2147483648", (int32_t[]){INT32_MIN, INT32_MAX});
    assert_loads(path.text, AOM_UINT32, "(2,)", (uint32_t[]){0, UINT32_MAX});
    write_image(path.text, 64, SHAPE(2), "BZERO=9223372036854775808",
                (int64_t[]){INT64_MIN + 1, INT64_MAX});
    assert_loads(path.text, AOM_UINT64, "(2,)", (uint64_t[]){1, UINT64_MAX});
}

static void other_scaling_gives_float64(void **state)
{
    test_path path = path_in(*state, "a.fits");
    write_image(path.text, 16, SHAPE(2), "BSCALE=0.5 BZERO=32768", (int16_t[]){-3, 4});
    assert_loads(path.text, AOM_FLOAT64, "(2,)", (double[]){32766.5, 32770});
    write_image(path.text, -32, SHAPE(2), "BSCALE=2.0D0 BZERO=-1", (float[]){3, INFINITY});
    assert_loads(path.text, AOM_FLOAT64, "(2,)", (double[]){5, INFINITY});
    write_image(path.text, -32, SHAPE(6), "BSCALE='big'", six);
    assert_refused(path.text, "BSCALE");
    write_image(path.text, -32, SHAPE(6), "BSCALE=0", six);
    assert_refused(path.text, "BSCALE");
}

static void blank_pixels_become_nan(void **state)
{
    test_path path = path_in(*state, "a.fits");
    write_image(path.text, 16, SHAPE(2), "BLANK=-7 BZERO=32768", (int16_t[]){-7, 1});
    assert_loads(path.text, AOM_FLOAT64, "(2,)", (double[]){NAN, 32769});
    write_image(path.text, 8, SHAPE(2), "BLANK=0", (uint8_t[]){200, 0});
    assert_loads(path.text, AOM_FLOAT64, "(2,)", (double[]){200, NAN});
    write_image(path.text, 64, SHAPE(2), "BLANK=-9223372036854775807 BZERO=9223372036854775808",
                (int64_t[]){INT64_MIN + 1, INT64_MIN + 2});
    assert_loads(path.text, AOM_FLOAT64, "(2,)", (double[]){NAN, 2});
    write_image(path.text, 32, SHAPE(2), "BLANK=9", (int32_t[]){1, 2});
    assert_loads(path.text, AOM_INT32, "(2,)", (int32_t[]){1, 2});
}

static void append_table(const char *path)
{
    append_hdu(path,
               "XTENSION='BINTABLE' BITPIX=8 NAXIS=2 NAXIS1=4 NAXIS2=6 PCOUNT=0 GCOUNT=1 "
               "TFIELDS=1 TFORM1='E' EXTNAME='LOG'",
               six, 4, 6);
}

static void hdus_are_chosen_by_size_number_or_name(void **state)
{
    test_path path = path_in(*state, "a.fits");
    append_image(path.text, 8, (aom_shape){0}, "", NULL);
    append_table(path.text);
    assert_refused(path.text, "holds no image");
    append_image(path.text, -32, SHAPE(2), "EXTNAME='REF'", six + 4);
    append_image(path.text, -32, SHAPE(2, 3), "EXTNAME='SCI'", six);
    append_image(path.text, -32, SHAPE(3), "EXTNAME='SCI'", six);
    append_image(path.text, -32, SHAPE(0, 9), "", NULL);
    assert_int_equal(assert_loads(path.text, AOM_FLOAT32, "(2, 3)", six), 3);
    assert_int_equal(assert_loads(path_in(*state, "a.fits[4]").text, AOM_FLOAT32, "(3,)", six), 4);
    assert_int_equal(
        assert_loads(path_in(*state, "a.fits[ref]").text, AOM_FLOAT32, "(2,)", six + 4), 2);
    assert_refused(path_in(*state, "a.fits[SCI]").text, "give a number");
    assert_refused(path_in(*state, "a.fits[0]").text, "holds no image");
    assert_refused(path_in(*state, "a.fits[LOG]").text, "holds no image");
    assert_refused(path_in(*state, "a.fits[5]").text, "holds no image");
    assert_refused(path_in(*state, "a.fits[6]").text, "HDU 3 SCI (2, 3)");
    assert_refused(path_in(*state, "a.fits[4294967299]").text, "no such HDU");
    assert_refused(path_in(*state, "a.fits[]").text, "no such HDU");
    assert_refused(path_in(*state, "a.fits[1:2,1:2]").text, "no such HDU");

    write_image(path_in(*state, "a.fits[4]").text, -32, SHAPE(1), "", six + 5);
    assert_loads(path_in(*state, "a.fits[4]").text, AOM_FLOAT32, "(1,)", six + 5);
    assert_loads(path_in(*state, "a.fits[4][PRIMARY]").text, AOM_FLOAT32, "(1,)", six + 5);
}

static void a_cut_anywhere_is_refused(void **state)
{
    test_path path = path_in(*state, "a.fits");
    append_image(path.text, -32, SHAPE(2), "", six);
    append_image(path.text, -32, SHAPE(2, 3), "", six);
    for (off_t size = 4 * 2880 - 1; size > 0; size -= 101) {
        assert_int_equal(truncate(path.text, size), 0);
        assert_refused(path.text, "truncated");
    }
}

static void impossible_headers_are_refused(void **state)
{
    test_path path = path_in(*state, "a.fits");
    write_image(path.text, -32, SHAPE(100000, 100000), "", NULL);
    assert_refused(path.text, "has 2880 bytes and needs at least 40000003200");
    write_image(path.text, -64, SHAPE(1UL << 32, 1UL << 32), "", NULL);
    assert_refused(path.text, "impossibly long");
    write_image(path.text, 24, SHAPE(2), "", six);
    assert_refused(path.text, "BITPIX");
    write_image(path.text, -32, SHAPE(2), "PCOUNT=1", six);
    assert_refused(path.text, "PCOUNT must be 0");
    /* More data than the header admits to. */
    remove(path.text);
    float many[1000];
    random_fill(&(uint64_t){1}, many, COUNT(many));
    append_hdu(path.text, "SIMPLE=T BITPIX=-32 NAXIS=1 NAXIS1=2", many, 4, COUNT(many));
    assert_refused(path.text, "is not an HDU");
}

static void the_next_header_is_never_read_as_pixels(void **state)
{
    static const char *const counts[] = {"PCOUNT=0 GCOUNT=0", "PCOUNT=-4 GCOUNT=1"};
    test_path path = path_in(*state, "a.fits");
    for (size_t i = 0; i < COUNT(counts); i++) {
        char cards[128];
        snprintf(cards, sizeof cards, "XTENSION='IMAGE' BITPIX=8 NAXIS=1 NAXIS1=4 %s", counts[i]);
        write_image(path.text, 8, (aom_shape){0}, "", NULL);
        append_hdu(path.text, cards, NULL, 1, 0);
        append_image(path.text, 8, SHAPE(1), "", "x");
        assert_refused(path.text, "HDU 1 is damaged");
    }
}

static void zeros_after_the_last_hdu_are_ignored(void **state)
{
    test_path path = path_in(*state, "a.fits");
    write_image(path.text, -32, SHAPE(6), "", six);
    assert_int_equal(truncate(path.text, 10000), 0);
    assert_loads(path.text, AOM_FLOAT32, "(6,)", six);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(every_bitpix_keeps_its_bits),
        scratch_test(special_floats_survive),
        scratch_test(shifted_integers_are_exact),
        scratch_test(other_scaling_gives_float64),
        scratch_test(blank_pixels_become_nan),
        scratch_test(hdus_are_chosen_by_size_number_or_name),
        scratch_test(a_cut_anywhere_is_refused),
        scratch_test(impossible_headers_are_refused),
        scratch_test(the_next_header_is_never_read_as_pixels),
        scratch_test(zeros_after_the_last_hdu_are_ignored),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
