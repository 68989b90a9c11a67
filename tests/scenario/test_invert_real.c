/* aomatmul-recon inverts real instruments' responses as NumPy does. */
#include "support/scene.h"

#include <errno.h>

#include "array/convert.h"
#include "support/algebra.h"
#include "support/computing.h"
#include "support/numpy.h"

typedef struct trial {
    const char *response, *rank, *device;
} trial;

static aom_array load_doubles(const char *path)
{
    aom_error error;
    aom_array array;
    assert_ok(aom_array_load(path, &array, NULL, &error));
    assert_ok(aom_array_retype(&array, AOM_FLOAT64, &error));
    return array;
}

static void each_method_agrees_with_numpy(void **state)
{
    scene *self = *state;
    const trial *kind = self->parameter;
    test_path source = data_file(kind->response);
    aom_compute_destroy(computing_open(kind->device));
    aom_array response = load_doubles(source.text);
    size_t count = aom_shape_count(&response.shape);
    aom_error error;
    numpy_inverse truth;
    int code = numpy_invert(&response, self->scratch.files, &truth, &error);
    aom_array_free(&response);
    if (code == ENOENT)
        skip_because(error.message);
    assert_ok(code);

    static const char *const methods[] = {"cholesky", "svd", "cg"};
    aom_path_text file = rig_scratch_file(&self->scratch, "cm.fits");
    for (size_t i = 0; i < COUNT(methods); i++) {
        rig_output output;
        assert_ok(rig_run(RIG_ARGV("aomatmul-recon", "invert", source.text, "-o", file.text,
                                   "--method", methods[i], "--device", kind->device),
                          600 * AOM_SECOND, &output, &error));
        if (output.status != 0)
            fail_because("%s", output.err);
        assert_contains(output.out, kind->rank);
        rig_output_free(&output);
        aom_array found = load_doubles(file.text);
        assert_int_equal(aom_shape_count(&found.shape), count);
        double distance = algebra_distance(found.data, truth.matrix.data, count);
        print_message("%s: %.1e from NumPy\n", methods[i], distance);
        assert_true(distance < 1e-5);
        aom_array_free(&found);
    }
    aom_array_free(&truth.matrix);
}

int main(void)
{
    const trial kalao = {"real-data/kalao/respM.fits", "rank               127 of 144", "cpu"},
                ao3k = {"real-data/ao3k/respM.fits.fz", "rank               188 of 188", "cpu"},
                gpu_kalao = {kalao.response, kalao.rank, "cuda:0"},
                gpu_ao3k = {ao3k.response, ao3k.rank, "cuda:0"};
    const struct CMUnitTest tests[] = {
        scene_test_with(each_method_agrees_with_numpy, kalao),
        scene_test_with(each_method_agrees_with_numpy, ao3k),
        scene_test_with(each_method_agrees_with_numpy, gpu_kalao),
        scene_test_with(each_method_agrees_with_numpy, gpu_ao3k),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
