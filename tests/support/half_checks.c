#include "support/half_checks.h"

#include <glob.h>
#include <math.h>

#include "array/convert.h"
#include "array/half.h"

#define LIMIT 1e-3

/* Each row is judged alone: in a norm over all of them, the small ones would not count. */
void rows_of_any_magnitude_keep_their_precision(void **state)
{
    const problem_shape shape = {72, 333};
    aom_multiplier *multiplier = subject_create(*state, 2, AOM_AXIS_ROWS);
    problem posed = problem_create(shape, PROBLEM_BY_ROWS, 6);
    double expected[72] = {0};
    for (size_t c = 0; c < shape.columns; c++) {
        posed.x[c] = 1 + (float)(c % 7) / 8;
        for (size_t r = 0; r < shape.rows; r++) {
            float *weight = problem_weight(&posed, r, c);
            *weight = r == 0 ? 0 : (float)((2 + *weight) * pow(10, (double)r - 37));
            expected[r] += (double)*weight * posed.x[c];
        }
    }
    trial it = trial_open_as(multiplier, posed, AOM_PRECISION_F16);
    aom_error error;
    assert_ok(aom_multiplier_apply(multiplier, it.matrix, posed.x, posed.y, &error));
    for (size_t r = 0; r < shape.rows; r++)
        if (!(fabs(posed.y[r] - expected[r]) <= 1e-4 * expected[r]))
            fail_because("row %zu gives %g, not %g", r, posed.y[r], expected[r]);
    trial_close(&it);
}

void a_weight_that_is_not_finite_spoils_its_row(void **state)
{
    aom_error error;
    aom_multiplier *multiplier = subject_create(*state, 1, AOM_AXIS_AUTO);
    aom_matrix_view view = {(const float[]){1, NAN, 1, 2, -INFINITY, 1}, 3, 2, 2, 1};
    aom_matrix *matrix = NULL;
    float x[] = {3, 5}, y[3];
    assert_ok(aom_multiplier_prepare_as(multiplier, &view, AOM_PRECISION_F16, &matrix, &error));
    assert_ok(aom_multiplier_apply(multiplier, matrix, x, y, &error));
    assert_true(!isfinite(y[0]) && y[1] == 13 && !isfinite(y[2]));
    aom_multiplier_retire(multiplier, matrix);
    aom_multiplier_destroy(multiplier);
}

/* The first column fixes each row's scale at 1, and the input picks the second. */
void every_float16_is_read_exactly(void **state)
{
    const problem_shape shape = {0x7800, 2};
    aom_multiplier *multiplier = subject_create(*state, 1, AOM_AXIS_AUTO);
    problem posed = problem_create(shape, PROBLEM_BY_ROWS, 1);
    for (size_t r = 0; r < shape.rows; r++) {
        *problem_weight(&posed, r, 0) = 0x1p14F;
        *problem_weight(&posed, r, 1) = aom_half_to_float((uint16_t)(r | (r % 3 ? 0 : 0x8000)));
    }
    trial it = trial_open_as(multiplier, posed, AOM_PRECISION_F16);
    aom_error error;
    assert_ok(aom_multiplier_apply(multiplier, it.matrix, (const float[]){0, 1}, posed.y, &error));
    for (size_t r = 0; r < shape.rows; r++)
        assert_true(posed.y[r] == *problem_weight(&posed, r, 1));
    assert_true(aom_matrix_storage_error(it.matrix) == 0);
    trial_close(&it);
}

/* From the float64 product of the file's own weights, over several inputs. */
static double distance_of(aom_multiplier *multiplier, const aom_matrix *matrix, problem *posed)
{
    aom_error error;
    double difference = 0, norm = 0;
    for (int frame = 0; frame < 2; frame++) {
        problem_next(posed);
        assert_ok(aom_multiplier_apply(multiplier, matrix, posed->x, posed->y, &error));
        for (size_t r = 0; r < posed->view.rows; r++) {
            difference += pow(posed->y[r] - posed->expected[r], 2);
            norm += pow(posed->expected[r], 2);
        }
    }
    return norm > 0 ? sqrt(difference / norm) : difference;
}

static void check_view(aom_multiplier *multiplier, const aom_matrix_view *view, const char *path)
{
    aom_error error;
    problem posed = problem_create((problem_shape){view->rows, view->columns}, PROBLEM_BY_ROWS, 7);
    for (size_t r = 0; r < view->rows; r++)
        for (size_t c = 0; c < view->columns; c++)
            *problem_weight(&posed, r, c) =
                view->data[r * view->row_stride + c * view->column_stride];
    aom_matrix *matrix = NULL;
    assert_ok(aom_multiplier_prepare_as(multiplier, view, AOM_PRECISION_F16, &matrix, &error));
    double distance = distance_of(multiplier, matrix, &posed);
    double reported = aom_matrix_storage_error(matrix);
    if (!(distance < LIMIT && reported < LIMIT))
        fail_because("%s as %zu x %zu is %g from float64, and reports %g", path, view->rows,
                     view->columns, distance, reported);
    aom_multiplier_retire(multiplier, matrix);
    problem_free(&posed);
}

/* Any array of two or more axes can be read as a matrix, either way round. */
static bool check_file(aom_multiplier *multiplier, const char *path)
{
    aom_error error;
    aom_array file, floats;
    assert_ok(aom_array_load(path, &file, NULL, &error));
    assert_ok(aom_array_convert(&file, AOM_FLOAT32, &floats, &error));
    bool is_matrix = file.shape.axes >= 2;
    for (aom_orientation way = AOM_OUTPUTS_FIRST; is_matrix && way <= AOM_INPUTS_FIRST; way++) {
        aom_matrix_view view;
        assert_ok(aom_array_as_matrix(&floats, way, &view, &error));
        check_view(multiplier, &view, path);
    }
    aom_array_free(&floats);
    aom_array_free(&file);
    return is_matrix;
}

void real_matrices_stay_within_a_thousandth(void **state)
{
    test_path pattern = path_in(data_file("real-data").text, "*/*");
    aom_multiplier *multiplier = subject_create(*state, 1, AOM_AXIS_AUTO);
    glob_t files;
    assert_int_equal(glob(pattern.text, 0, NULL, &files), 0);
    size_t matrices = 0;
    for (size_t i = 0; i < files.gl_pathc; i++)
        matrices += check_file(multiplier, files.gl_pathv[i]);
    assert_true(matrices >= 20);
    globfree(&files);
    aom_multiplier_destroy(multiplier);
}
