/* aomatmul-recon's covariances and minimum-variance matrices on a GPU. */
#include "support/turbulence.h"

#include <signal.h>

#include "support/algebra.h"
#include "support/computing.h"

static void require_gpu(void)
{
    aom_compute_destroy(computing_open("cuda:0"));
}

static void an_example_comes_out_as_on_the_cpu(void **state)
{
    scene *self = *state;
    require_gpu();
    aom_path_text example = turbulence_example(self->parameter);
    aom_path_text file = rig_scratch_file(&self->scratch, "cm.fits");
    static const char *const devices[] = {"cpu", "cuda:0"};
    double *matrix[2], total[2];
    size_t rows = 0, columns = 0;
    for (size_t i = 0; i < COUNT(devices); i++) {
        json_t *report = turbulence_ask("mmse", example.text, "-o", file.text, "--budget",
                                        "--device", devices[i]);
        rows = (size_t)turbulence_number(report, "commands");
        columns = (size_t)turbulence_number(report, "slopes");
        total[i] = turbulence_number(report, "budgets/0/total");
        matrix[i] = turbulence_image(file.text, AOM_FLOAT32, rows, columns);
        json_decref(report);
    }
    assert_true(algebra_distance(matrix[1], matrix[0], rows * columns) < 1e-5);
    assert_within(total[1], total[0], 1e-6);
    free(matrix[0]);
    free(matrix[1]);
}

static void the_cpu_and_the_gpu_share_a_covariance(void **state)
{
    require_gpu();
    aom_path_text description = turbulence_describe(*state, turbulence_square, NULL, NULL);
    json_t *report = turbulence_ask("covariance", description.text, "--device", "cpu,cuda:0");
    assert_within(turbulence_number(report, "largest_value"), 108.38718, 1e-7);
    json_decref(report);
}

static void ctrl_c_stops_the_work(void **state)
{
    require_gpu();
    turbulence_interrupt(*state, "cuda:0", SIGINT);
}

int main(void)
{
    static const char one_star[] = "one-star.conf", tomography[] = "tomography.conf";
    const struct CMUnitTest tests[] = {
        scene_test_with(an_example_comes_out_as_on_the_cpu, one_star),
        scene_test_with(an_example_comes_out_as_on_the_cpu, tomography),
        scene_test(the_cpu_and_the_gpu_share_a_covariance),
        scene_test(ctrl_c_stops_the_work),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
