/* Files from real instruments, against what astropy and NumPy read from them. */
#include <math.h>
#include <zlib.h>

#include "array/bytes.h"
#include "array/convert.h"
#include "array/fit.h"
#include "unit/test_array_files.h"

/* From astropy 8.0.3 and NumPy 2.4.6. With v = data.astype("<f8").ravel(), the sum is
 * (v * (arange(v.size) % 251 + 1)).sum(), and the CRC, which no wrong bit passes, zlib.crc32(v). */
static const struct {
    const char *name;
    int hdu;
    aom_type type;
    const char *shape;
    double sum;
    uint32_t crc;
} images[] = {
    {"ao3k/influ_sim.fits", 0, AOM_FLOAT64, "(188, 50, 50)", 647824.253109, 0x28670ed7},
    {"ao3k/respM.fits.fz", 1, AOM_FLOAT32, "(188, 160, 160)", 1.608399409834, 0xd6c1e69a},
    {"ao3k/wfsdark.fits", 0, AOM_FLOAT32, "(160, 160)", 1272829171.047, 0x7c8f0576},
    {"ao3k/wfsref.fits", 0, AOM_FLOAT32, "(160, 160)", 279.3970323407, 0xa2adbc46},
    {"formats/o4sp040b0_raw.fits", 1, AOM_UINT16, "(44, 62)", 513083191, 0x8312f2a0},
    {"formats/o4sp040b0_raw.fits", 4, AOM_UINT16, "(44, 62)", 513129441, 0xdd3a1e64},
    {"kalao/DMmaskCTRL.fits", 0, AOM_FLOAT32, "(12, 12)", 10135, 0x7623e0e3},
    {"kalao/DMmaskEXTR.fits", 0, AOM_FLOAT32, "(12, 12)", 4054.361000061, 0x0ff5a635},
    {"kalao/WFSmask.fits", 0, AOM_FLOAT32, "(11, 22)", 22356, 0x0fce82c1},
    {"kalao/loRM.fits", 0, AOM_FLOAT32, "(58, 11, 22)", 23859.44091543, 0x51afefef},
    {"kalao/loRMmodes.fits", 0, AOM_FLOAT32, "(58, 12, 12)", 912.470777127, 0x5e109f8d},
    {"kalao/respM.fits", 0, AOM_FLOAT32, "(144, 11, 22)", 1.027466518192, 0x3b7b2d5e},
    {"kalao/zrespM.fits.gz", 0, AOM_FLOAT32, "(144, 11, 22)", 1.027466518192, 0x3b7b2d5e},
    {"magaox/WT_matrix_test.fits", 0, AOM_FLOAT32, "(2500, 121)", 693.0451116615, 0x75cdd6f4},
    {"magaox/bax150_actuator_mapping.fits", 0, AOM_INT64, "(11, 11)", 208421, 0xb7012b02},
    {"magaox/bmc_2k_actuator_mask.fits", 0, AOM_INT32, "(50, 50)", 252876, 0x100bcf2c},
    {"magaox/camwfs-dark.fits", 0, AOM_FLOAT32, "(120, 120)", 711853646.9659, 0xf02c38bc},
    {"magaox/woofer_zbasis.fits", 0, AOM_FLOAT64, "(35, 11, 11)", -73.21774158282, 0xcfc1a4d0},
    {"papyrus/M2C.npy", -1, AOM_FLOAT32, "(241, 195)", -7959.249910801, 0x3696c161},
    {"papyrus/int_mat_extract.npy", -1, AOM_FLOAT32, "(57600, 9)", -0.5896583362002, 0xa19a1982},
    {"papyrus/valid_pixel.npy", -1, AOM_UINT8, "(240, 240)", 2169460, 0xfad5f8de},
    {"scexao/wfsdark.fits", 0, AOM_FLOAT32, "(120, 120)", 710979060.4059, 0xf76dbc4c},
    {"scexao/wfsref.fits", 0, AOM_FLOAT32, "(120, 120)", 126.0932022634, 0xf099e7ab},
    {"scexao/wfsref.fits.fz", 1, AOM_FLOAT32, "(120, 120)", 126.2780480727, 0x4717dba3},
    {"specula-pyramid/im.fits", 1, AOM_FLOAT32, "(1464, 54)", 1021.457067596, 0x18e35ab1},
    {"specula-pyramid/pupils.fits", 1, AOM_INT32, "(732, 4)", 1162025272, 0x3f237248},
    {"specula-pyramid/pupils.fits", 2, AOM_FLOAT32, "(4,)", 152.0174217224, 0xf377b013},
    {"specula-pyramid/pupils.fits", 3, AOM_FLOAT32, "(4,)", 400, 0x56f6087b},
    {"specula-pyramid/pupils.fits", 4, AOM_FLOAT32, "(4,)", 472, 0x1e7c3aba},
    {"specula-pyramid/rec.fits", 0, AOM_FLOAT64, "(2,)", 0, 0xecbb4b55},
    {"specula-pyramid/rec.fits", 1, AOM_FLOAT32, "(54, 1464)", 104588.3054319, 0xee9336cb},
    {"specula-pyramid/slope_null.fits", 1, AOM_FLOAT32, "(1464,)", 713.0511091558, 0x92c019b1},
};

static test_path real_file(const char *name)
{
    return data_file(path_in("real-data", name).text);
}

static void every_image_has_the_reference_figures(void **state)
{
    (void)state;
    for (size_t i = 0; i < COUNT(images); i++) {
        test_path path = real_file(images[i].name);
        size_t length = strlen(path.text);
        if (images[i].hdu >= 0)
            snprintf(path.text + length, sizeof path.text - length, "[%d]", images[i].hdu);
        aom_error error;
        aom_array array;
        assert_ok(aom_array_load(path.text, &array, NULL, &error));
        assert_int_equal(array.type, images[i].type);
        assert_shape(array.shape, images[i].shape);
        assert_ok(aom_array_retype(&array, AOM_FLOAT64, &error));
        long double sum = 0;
        for (size_t j = 0, count = aom_shape_count(&array.shape); j < count; j++)
            sum += ((double *)array.data)[j] * (long double)(j % 251 + 1);
        size_t bytes = aom_shape_count(&array.shape) * sizeof(double);
        if (!AOM_LITTLE_ENDIAN)
            aom_swap_bytes(array.data, sizeof(double), bytes / sizeof(double));
        uLong crc = crc32_z(0, array.data, bytes);
        aom_array_free(&array);
        if (!(fabsl(sum - images[i].sum) <= 1e-10 * fabs(images[i].sum)))
            fail_because("%s sums to %.13Lg, not %.13g", path.text, sum, images[i].sum);
        assert_int_equal(crc, images[i].crc);
    }
}

static void real_matrices_fit_their_instruments(void **state)
{
    (void)state;
    const struct {
        const char *name;
        aom_shape inputs, outputs;
        int hdu;
        aom_orientation orientation;
    } cases[] = {
        {"specula-pyramid/rec.fits", SHAPE(1464), {0}, 1, AOM_OUTPUTS_FIRST},
        {"specula-pyramid/im.fits", SHAPE(1464), SHAPE(54), 1, AOM_INPUTS_FIRST},
        {"kalao/zrespM.fits.gz", SHAPE(11, 22), SHAPE(12, 12), 0, AOM_OUTPUTS_FIRST},
        {"ao3k/respM.fits.fz", SHAPE(160, 160), SHAPE(188), 1, AOM_OUTPUTS_FIRST},
        {"ao3k/influ_sim.fits", SHAPE(188), SHAPE(50, 50), 0, AOM_INPUTS_FIRST},
        {"magaox/WT_matrix_test.fits", SHAPE(50, 50), SHAPE(11, 11), 0, AOM_INPUTS_FIRST},
        {"papyrus/int_mat_extract.npy", SHAPE(240, 240), {0}, -1, AOM_INPUTS_FIRST},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        test_path path = real_file(cases[i].name);
        aom_matrix_job job = {.inputs.shape = cases[i].inputs, .outputs.shape = cases[i].outputs};
        aom_error error;
        aom_readings readings;
        aom_array array;
        assert_ok(aom_matrix_readings(path.text, &job, &readings, &error));
        assert_ok(aom_readings_require_one(path.text, &readings, &error));
        assert_int_equal(readings.each[0].hdu, cases[i].hdu);
        assert_int_equal(readings.each[0].orientation, cases[i].orientation);
        assert_ok(aom_matrix_load(path.text, &readings.each[0], &array, &error));
        assert_int_equal(array.type, AOM_FLOAT32);
        aom_array_free(&array);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_image_has_the_reference_figures),
        cmocka_unit_test(real_matrices_fit_their_instruments),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
