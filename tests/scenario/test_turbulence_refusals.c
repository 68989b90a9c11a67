/* What aomatmul-recon does with a job that cannot be done, or is not to be finished. */
#include "support/turbulence.h"

#include <math.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "support/background.h"

#define refusal(self, status, ...) refuse(self, status, RIG_ARGV("aomatmul-recon", __VA_ARGS__))

static said refuse(const scene *self, int status, const char *const *argv)
{
    said words = run_expecting(status, argv);
    assert_string_equal(words.out, "");
    assert_int_equal(files_matching(self, "out.fits*", NULL), 0);
    return words;
}

static void a_bad_description_is_named_by_every_command(void **state)
{
    scene *self = *state;
    static const char *const faults[][3] = {
        {"actuators", "actuator", "telescope.conf:3: unknown key `mirror.actuator`; did you mean"},
        {"square.txt", "round.txt", "telescope.conf:1: pupil.mask: "},
        {"r0 = 0.15", "r0 = 0", "telescope.conf:4: atmosphere.r0: must be"},
        {"pitch = 0.5; noise", "pitch = 9; noise", "telescope.conf:2: sensors.illumination: "},
    };
    aom_path_text out = rig_scratch_file(&self->scratch, "out.fits");
    for (size_t i = 0; i < COUNT(faults); i++) {
        aom_path_text bad =
            turbulence_describe(self, turbulence_square, faults[i][0], faults[i][1]);
        const said words[] = {refusal(self, 1, "covariance", bad.text, "-o", out.text),
                              refusal(self, 1, "mmse", bad.text, "-o", out.text),
                              refusal(self, 1, "budget", bad.text, "--maps", out.text)};
        for (size_t k = 0; k < COUNT(words); k++)
            assert_contains(words[k].err, faults[i][2]);
    }
}

static void a_mistake_on_the_command_line_has_status_2(void **state)
{
    scene *self = *state;
    static const char *const mistakes[][4] = {
        {"mmse", "--budget", "--json", "-o must name"},
        {"budget", "--r0=0.1", "--seeing=1", "not both"},
        {"budget", "--r0", "-1", "--r0 must be from"},
        {"budget", "--seeing", "nan", "--seeing needs a number"},
        {"budget", "--seing", "1", "did you mean --seeing?"},
        {"budget", "--tolerance", "1e-3", "--tolerance must be from 1e-14 to 1e-06"},
        {"budget", "--orientation", "inputs-first", "--orientation needs --matrix"},
        {"budget", "--matrix=cm.fits", "--regularisation=1", "does not apply"},
        {"budget", "another.conf", "--json", "one description is needed"},
        {"covariance", "--kind", "tilt", "slopes, phase-slopes, phase or zernike"},
        {"covariance", "--modes", "5", "--modes does not apply to --kind slopes"},
        {"covariance", "--kind=phase-slopes", "--target=2", "--target must be from 1 to 1"},
    };
    aom_path_text good = turbulence_describe(self, turbulence_square, NULL, NULL);
    for (size_t i = 0; i < COUNT(mistakes); i++) {
        said words = refusal(self, 2, mistakes[i][0], good.text, mistakes[i][1], mistakes[i][2]);
        assert_contains(words.err, mistakes[i][3]);
    }
}

static void no_output_replaces_an_input_or_another_output(void **state)
{
    scene *self = *state;
    aom_path_text part = rig_scratch_file(&self->scratch, "part.conf");
    aom_path_text out = rig_scratch_file(&self->scratch, "out.fits");
    write_file(part.text, "# nothing\n", strlen("# nothing\n"));
    aom_path_text good =
        turbulence_describe(self, turbulence_square, "science", "@include \"part.conf\"\nscience");
    const aom_path_text inputs[] = {good, part, rig_scratch_file(&self->scratch, "./square.txt")};
    for (size_t i = 0; i < COUNT(inputs); i++) {
        said words = refusal(self, 1, "mmse", good.text, "-o", out.text, "--maps", inputs[i].text);
        assert_contains(words.err, "is an input, and would be lost");
    }
    said words = refusal(self, 1, "mmse", good.text, "-o", out.text, "--response", out.text);
    assert_contains(words.err, "is also the file of --response");
    words = refusal(self, 1, "mmse", good.text, "-o", out.text, "--response",
                    rig_scratch_file(&self->scratch, "absent/response.fits").text);
    assert_contains(words.err, "cannot create");
}

static void a_matrix_that_does_not_fit_is_refused(void **state)
{
    scene *self = *state;
    aom_path_text good = turbulence_describe(self, turbulence_square, NULL, NULL);
    aom_path_text file = rig_scratch_file(&self->scratch, "cm.npy");
    aom_error error;
    float values[25 * 32] = {[33] = NAN};
    assert_ok(aom_array_save(file.text, &(aom_array){AOM_FLOAT32, SHAPE(25, 32), values}, &error));
    said words = refusal(self, 1, "budget", good.text, "--matrix", file.text);
    assert_contains(words.err, "NaN at [1, 1]");
    assert_ok(aom_array_save(file.text, &(aom_array){AOM_FLOAT32, SHAPE(25, 30), values}, &error));
    words = refusal(self, 1, "budget", good.text, "--matrix", file.text);
    assert_contains(words.err, "(25, 30)");
    assert_contains(words.err, "32");
}

static void a_job_too_large_for_memory_is_refused(void **state)
{
    scene *self = *state;
    aom_path_text out = rig_scratch_file(&self->scratch, "out.fits");
    aom_path_text large = turbulence_describe(self, turbulence_square, "4; pitch = 0.5", "1000");
    said words = refusal(self, 1, "covariance", large.text, "-o", out.text);
    assert_contains(words.err, "MiB of host memory");
    large = turbulence_describe(self, turbulence_square, "4; pitch = 0.5", "40");
    words = refusal(self, 1, "mmse", large.text, "-o", out.text, "--memory", "20");
    assert_contains(words.err, "and 20 MiB are available");
}

static void twin_sensors_without_noise_give_no_matrix(void **state)
{
    scene *self = *state;
    aom_path_text twins = turbulence_describe(self, turbulence_square, "({ sub",
                                              "({ subapertures = 4; pitch = 0.5; }, { sub");
    said words = refusal(self, 1, "mmse", twins.text, "--noise", "0", "-o",
                         rig_scratch_file(&self->scratch, "out.fits").text);
    assert_contains(words.err, "noise");
}

static void a_signal_stops_the_work_and_keeps_the_older_file(void **state)
{
    scene *self = *state;
    turbulence_interrupt(self, "cpu", *(const int *)self->parameter);
}

static void the_manual_has_the_table_of_keys(void **state)
{
    (void)state;
    if (access("docs/turbulence.md", R_OK) != 0)
        skip_because("docs/ is not in the working directory");
    said words = run_expecting(0, RIG_ARGV("aomatmul-recon", "keys"));
    assert_contains(words.out, "| `atmosphere.L0` | 25, ");
    char *manual = read_file("docs/turbulence.md", NULL);
    if (!strstr(manual, words.out))
        fail_because("docs/turbulence.md needs the table that `aomatmul-recon keys` prints now");
    free(manual);
}

int main(void)
{
    static const int interrupt = SIGINT, terminate = SIGTERM;
    const struct CMUnitTest tests[] = {
        scene_test(a_bad_description_is_named_by_every_command),
        scene_test(a_mistake_on_the_command_line_has_status_2),
        scene_test(no_output_replaces_an_input_or_another_output),
        scene_test(a_matrix_that_does_not_fit_is_refused),
        scene_test(a_job_too_large_for_memory_is_refused),
        scene_test(twin_sensors_without_noise_give_no_matrix),
        scene_test_with(a_signal_stops_the_work_and_keeps_the_older_file, interrupt),
        scene_test_with(a_signal_stops_the_work_and_keeps_the_older_file, terminate),
        cmocka_unit_test(the_manual_has_the_table_of_keys),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
