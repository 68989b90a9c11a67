/* Orientation, and the choice of the HDU that fits. */
#include <math.h>

#include "array/fit.h"
#include "unit/test_array_files.h"

#define UNKNOWN ((aom_shape){0})

static const float values[] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12};

static aom_matrix_job job_of(aom_shape inputs, aom_shape outputs, aom_orientation orientation)
{
    return (aom_matrix_job){
        {inputs, "input stream \"wfs\""}, {outputs, "output stream \"dm\""}, orientation};
}

static void assert_reads(aom_shape shape, aom_matrix_job job, const char *expected)
{
    aom_error error;
    aom_reading reading;
    assert_ok(aom_matrix_fit(&shape, &job, &reading, &error));
    char text[512];
    snprintf(text, sizeof text, "%s %s to %s", aom_orientation_names[reading.orientation],
             aom_shape_format(&reading.inputs).text, aom_shape_format(&reading.outputs).text);
    assert_string_equal(text, expected);
    assert_true(aom_shape_equal(&reading.shape, &shape));
    assert_int_equal(reading.hdu, -1);
}

static void assert_misfit(aom_shape shape, aom_matrix_job job, const char *cause)
{
    aom_error error;
    aom_reading reading;
    assert_int_equal(aom_matrix_fit(&shape, &job, &reading, &error), EINVAL);
    assert_contains(error.message, cause);
}

static void auto_takes_the_only_reading(void **state)
{
    (void)state;
    aom_matrix_job job = job_of(SHAPE(11, 22), SHAPE(12, 12), AOM_ORIENTATION_AUTO);
    assert_reads(SHAPE(144, 242), job, "outputs-first (242,) to (144,)");
    assert_reads(SHAPE(242, 144), job, "inputs-first (242,) to (144,)");
    assert_reads(SHAPE(144, 11, 22), job, "outputs-first (11, 22) to (144,)");
    assert_reads(SHAPE(242, 12, 12), job, "inputs-first (242,) to (12, 12)");
    assert_reads(SHAPE(1, 1, 144, 11, 22), job, "outputs-first (11, 22) to (144,)");
    job.outputs.shape = UNKNOWN;
    assert_reads(SHAPE(242, 7), job, "inputs-first (242,) to (7,)");
    assert_reads(SHAPE(242), job, "outputs-first (242,) to (1,)");
    assert_reads(SHAPE(1, 11, 22), job, "outputs-first (11, 22) to (1,)");
    job.inputs.shape = SHAPE(1, 1);
    assert_reads(SHAPE(5), job, "inputs-first (1,) to (5,)");
    assert_reads(SHAPE(1, 1), job, "outputs-first (1,) to (1,)");
}

static void two_readings_need_an_orientation(void **state)
{
    (void)state;
    aom_matrix_job job = job_of(SHAPE(2, 2), SHAPE(4), AOM_ORIENTATION_AUTO);
    assert_misfit(SHAPE(4, 4), job, "set orientation");
    assert_misfit(SHAPE(4, 2, 2), job, "set orientation");
    assert_misfit(SHAPE(4, 5), job_of(UNKNOWN, UNKNOWN, AOM_ORIENTATION_AUTO), "set orientation");
    job.orientation = AOM_INPUTS_FIRST;
    assert_reads(SHAPE(4, 4), job, "inputs-first (4,) to (4,)");
    assert_reads(SHAPE(5), job_of(UNKNOWN, UNKNOWN, AOM_OUTPUTS_FIRST),
                 "outputs-first (5,) to (1,)");
}

static void a_misfit_is_explained(void **state)
{
    (void)state;
    aom_matrix_job job = job_of(SHAPE(11, 22), SHAPE(12, 12), AOM_OUTPUTS_FIRST);
    assert_misfit(SHAPE(144, 240), job,
                  "shape (144, 240) does not fit as a matrix read outputs-first from input stream "
                  "\"wfs\" of shape (11, 22) to output stream \"dm\" of shape (12, 12)");
    assert_misfit(SHAPE(242, 144), job, "would fit with orientation = \"inputs-first\"");
    assert_misfit(SHAPE(144, 22, 11), job, "transposed");
    assert_misfit(SHAPE(12, 12, 11, 22), job, "one to three axes");
    assert_misfit(SHAPE(0, 3), job_of(UNKNOWN, UNKNOWN, AOM_OUTPUTS_FIRST), "none of them empty");
}

static void views_index_both_orientations(void **state)
{
    (void)state;
    aom_error error;
    aom_matrix_view view;
    aom_array array = {AOM_FLOAT32, SHAPE(2, 2, 3), (void *)values};
    assert_ok(aom_array_as_matrix(&array, AOM_OUTPUTS_FIRST, &view, &error));
    assert_true(view.rows == 2 && view.columns == 6);
    assert_true(view.data[1 * view.row_stride + 4 * view.column_stride] == 11);
    assert_ok(aom_array_as_matrix(&array, AOM_INPUTS_FIRST, &view, &error));
    assert_true(view.rows == 6 && view.columns == 2);
    assert_true(view.data[4 * view.row_stride + 1 * view.column_stride] == 11);
    assert_int_equal(aom_array_as_matrix(&array, AOM_ORIENTATION_AUTO, &view, &error), EINVAL);
    array.type = AOM_INT32;
    assert_int_equal(aom_array_as_matrix(&array, AOM_INPUTS_FIRST, &view, &error), EINVAL);
}

static int load_matrix(const char *path, aom_matrix_job job, aom_array *array, aom_error *error)
{
    aom_readings readings;
    int code = aom_matrix_readings(path, &job, &readings, error);
    if (!code)
        code = aom_readings_require_one(path, &readings, error);
    return code ? code : aom_matrix_load(path, &readings.each[0], array, error);
}

static void assert_no_matrix(const char *path, aom_matrix_job job, const char *cause)
{
    aom_error error;
    aom_array array = {0};
    assert_failure(load_matrix(path, job, &array, &error), &error, path, cause);
    assert_null(array.data);
}

static void the_hdu_that_fits_is_the_matrix(void **state)
{
    test_path path = path_in(*state, "a.fits");
    append_image(path.text, -32, SHAPE(3, 3), "", values + 3);
    append_image(path.text, 16, SHAPE(2, 3), "", (int16_t[]){1, 2, 3, 4, 5, 6});
    aom_matrix_job job = job_of(SHAPE(3), SHAPE(2), AOM_ORIENTATION_AUTO);
    aom_error error;
    aom_array array;
    assert_ok(load_matrix(path.text, job, &array, &error));
    assert_int_equal(array.type, AOM_FLOAT32);
    assert_memory_equal(array.data, values, 6 * sizeof(float));
    aom_array_free(&array);
    assert_no_matrix(path_in(*state, "a.fits[0]").text, job, "HDU 0 (3, 3) does not fit");
    assert_no_matrix(path.text, job_of(SHAPE(3), SHAPE(3), AOM_ORIENTATION_AUTO),
                     "set orientation");
    assert_no_matrix(path.text, job_of(SHAPE(7), UNKNOWN, AOM_ORIENTATION_AUTO),
                     "HDU 0 (3, 3), HDU 1 (2, 3) do not fit as a matrix from input stream");

    append_image(path.text, -32, SHAPE(3, 2), "", values + 6);
    assert_no_matrix(path.text, job, "a.fits[1]\"");
    assert_ok(load_matrix(path_in(*state, "a.fits[2]").text, job, &array, &error));
    assert_memory_equal(array.data, values + 6, 6 * sizeof(float));
    aom_array_free(&array);

    for (int i = 0; i < 2 * AOM_MAX_READINGS; i++)
        append_image(path.text, -32, SHAPE(3, 2), "", values);
    assert_no_matrix(path.text, job, "too many HDUs");
    assert_no_matrix(path.text, job_of(SHAPE(7), UNKNOWN, AOM_ORIENTATION_AUTO),
                     " more do not fit");
}

static void a_matrix_must_be_finite_float32(void **state)
{
    test_path path = path_in(*state, "a.fits");
    aom_matrix_job job = job_of(UNKNOWN, UNKNOWN, AOM_OUTPUTS_FIRST);
    write_image(path.text, -32, SHAPE(2, 2), "", (float[]){0, 0, NAN, 0});
    assert_no_matrix(path.text, job, "NaN at [1, 0]");
    write_image(path.text, -64, SHAPE(2, 2), "", (double[]){0, INFINITY, 0, 0});
    assert_no_matrix(path.text, job, "infinity at [0, 1]");
    write_image(path.text, -64, SHAPE(2, 2), "", (double[]){0, 0, 0, 1e39});
    assert_no_matrix(path.text, job, "float32 cannot hold the value 1e+39 at [1, 1]");
    write_image(path.text, 16, SHAPE(1, 2), "BLANK=5", (int16_t[]){1, 5});
    assert_no_matrix(path.text, job, "NaN at [0, 1]");
    write_image(path.text, -64, SHAPE(1, 2), "", (double[]){1e-157, 2});
    aom_error error;
    aom_array array;
    assert_ok(load_matrix(path.text, job, &array, &error));
    assert_memory_equal(array.data, ((float[]){0, 2}), 2 * sizeof(float));
    aom_array_free(&array);
}

static void a_reading_of_a_replaced_file_is_refused(void **state)
{
    test_path path = path_in(*state, "a.fits");
    aom_matrix_job job = job_of(SHAPE(3), SHAPE(2), AOM_ORIENTATION_AUTO);
    aom_error error;
    aom_readings readings;
    aom_array array;
    write_image(path.text, -32, SHAPE(2, 3), "", values);
    assert_ok(aom_matrix_readings(path.text, &job, &readings, &error));
    write_image(path.text, -32, SHAPE(3, 2), "", values);
    assert_failure(aom_matrix_load(path.text, &readings.each[0], &array, &error), &error, path.text,
                   "the file changed");
}

static void assert_no_vector(const char *path, aom_shape shape, const char *cause)
{
    aom_error error;
    aom_array array;
    aom_side side = {shape, "the sensor"};
    assert_failure(aom_vector_load(path, &side, &array, NULL, &error), &error, path, cause);
    assert_null(array.data);
}

static void the_hdu_that_fits_is_the_vector(void **state)
{
    test_path path = path_in(*state, "a.fits");
    append_image(path.text, -32, SHAPE(2), "", values);
    append_image(path.text, -32, SHAPE(2, 3), "", values + 6);
    append_image(path.text, -32, SHAPE(3), "", (float[]){0, NAN, 0});
    const aom_side sides[] = {{SHAPE(2, 1), ""}, {UNKNOWN, ""}};
    aom_error error;
    for (int i = 0; i < 2; i++) {
        aom_array array;
        int hdu;
        assert_ok(aom_vector_load(path.text, &sides[i], &array, &hdu, &error));
        assert_int_equal(hdu, i);
        assert_true(array.type == AOM_FLOAT64 && ((double *)array.data)[1] == 2 + 6 * i);
        aom_array_free(&array);
    }
    assert_no_vector(path.text, SHAPE(3), "HDU 2: NaN at [1]");
    assert_no_vector(path.text, SHAPE(5), "HDU 2 (3,) do not fit the sensor of shape (5,)");
    assert_no_vector(path.text, SHAPE(3, 2), "transposed");
    append_image(path.text, -32, SHAPE(6), "", values);
    assert_no_vector(path.text, SHAPE(6), "a.fits[1]\"");
    assert_no_vector(path.text, UNKNOWN, "HDU 1 (2, 3), HDU 3 (6,)");

    assert_ok(aom_vector_fit(&SHAPE(2), &sides[0], &error));
    assert_ok(aom_vector_fit(&SHAPE(3), &sides[1], &error));
    assert_int_equal(aom_vector_fit(&SHAPE(3), &sides[0], &error), EINVAL);
    assert_string_equal(error.message, "shape (3,) does not fit a vector of shape (2, 1)");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(auto_takes_the_only_reading),
        cmocka_unit_test(two_readings_need_an_orientation),
        cmocka_unit_test(a_misfit_is_explained),
        cmocka_unit_test(views_index_both_orientations),
        scratch_test(the_hdu_that_fits_is_the_matrix),
        scratch_test(a_matrix_must_be_finite_float32),
        scratch_test(a_reading_of_a_replaced_file_is_refused),
        scratch_test(the_hdu_that_fits_is_the_vector),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
