/* aomatmul-recon covariance, against published and closed-form values. */
#include "support/turbulence.h"

#include <math.h>

#include "support/fits_check.h"

enum {
    SLOPES = 32,
    POINTS = 25
};

static void slopes_come_with_errors_and_their_settings(void **state)
{
    scene *self = *state;
    aom_path_text description = turbulence_describe(self, turbulence_square, NULL, NULL);
    aom_path_text file = rig_scratch_file(&self->scratch, "slopes.fits");
    json_t *report = turbulence_ask("covariance", description.text, "-o", file.text, "--seed", "7");
    double *value = turbulence_image(file.text, AOM_FLOAT64, SLOPES, SLOPES);
    double *bar =
        turbulence_image(aom_path_format("%s[ERROR]", file.text).text, AOM_FLOAT64, SLOPES, SLOPES);
    assert_within(value[0], 108.38718, 1e-7);
    assert_within(value[1], 43.669247, 1e-7);
    assert_within(value[SLOPES / 2 + 5], -20.672548, 1e-7);
    double largest = 0;
    for (int i = 0; i < SLOPES * SLOPES; i++)
        largest = fmax(largest, bar[i]);
    assert_true(largest > 0 && largest <= 1e-8 * value[0]);
    assert_within(turbulence_number(report, "largest_error"), largest, 1e-12);
    assert_within(turbulence_number(report, "largest_value"), value[0], 1e-12);
    assert_in_range(turbulence_number(report, "integrals"), 1, 3 * 7 * 7);

    assert_within(turbulence_card(file.text, "MAXERROR"), largest, 1e-12);
    assert_within(turbulence_card(file.text, "SEED"), 7, 0);
    assert_within(turbulence_card(file.text, "ATMOSPHERE R0"), 0.15, 0);
    assert_within(turbulence_card(file.text, "SENSORS 1 SUBAPERTURES"), 4, 0);
    fitsfile *written = written_open(file.text);
    assert_string_equal(written_text(written, "BUNIT").text, "rad2/m2");
    written_close(written);
    json_decref(report);
    free(value);
    free(bar);
}

static void the_command_line_replaces_the_atmosphere(void **state)
{
    aom_path_text description =
        turbulence_describe(*state, turbulence_square, "pitch = 0.5; noise", "pitch = 1; noise");
    /* That seeing is an r0 of 1 m. */
    static const char *const ways[][2] = {{"--r0", "1"}, {"--seeing", "0.10106975506"}};
    for (size_t i = 0; i < COUNT(ways); i++) {
        json_t *report = turbulence_ask("covariance", description.text, ways[i][0], ways[i][1],
                                        "--L0", "infinity");
        assert_within(turbulence_number(report, "largest_value"), 6.4050883, 1e-7);
        assert_within(turbulence_number(report, "description/atmosphere/r0"), 1, 1e-9);
        assert_within(turbulence_number(report, "description/atmosphere/seeing"), 0.101069755,
                      1e-8);
        json_decref(report);
    }
}

static void areas_agree_with_edges(void **state)
{
    aom_path_text description =
        turbulence_describe(*state, turbulence_square, "subapertures = 4", "subapertures = 1");
    json_t *report = turbulence_ask("covariance", description.text, "--four-dimensional");
    assert_within(turbulence_number(report, "largest_value"), 108.38718, 1e-3);
    assert_true(turbulence_number(report, "largest_error") > 1e-5);
    json_decref(report);
}

static void the_phase_has_its_variance(void **state)
{
    scene *self = *state;
    aom_path_text description = turbulence_describe(self, turbulence_square, NULL, NULL);
    aom_path_text file = rig_scratch_file(&self->scratch, "phase.fits");
    json_decref(turbulence_ask("covariance", description.text, "--kind", "phase", "-o", file.text));
    double *value = turbulence_image(file.text, AOM_FLOAT64, POINTS, POINTS), trace = 0;
    for (size_t i = 0; i < POINTS; i++)
        trace += value[i * (POINTS + 1)];
    assert_within(trace / POINTS, 57.13484, 1e-6);
    free(value);
}

/* The phase is at the subapertures' centres. The second target's light is a subaperture further
 * along x at the layer. */
static void the_phase_of_a_chosen_target_goes_with_the_slopes(void **state)
{
    scene *self = *state;
    aom_path_text description =
        turbulence_describe(self, turbulence_square, "sampling = { points = 5; };",
                            "sampling = { points = 6; pitch = 0.5; };"
                            "layers = ({ height = 10000; fraction = 1; });"
                            "targets = ({}, { direction = [10.31324031, 0]; });");
    aom_path_text file = rig_scratch_file(&self->scratch, "both.fits");
    const size_t at_first_subaperture = 7;
    for (int target = 1; target <= 2; target++) {
        json_decref(turbulence_ask("covariance", description.text, "--kind", "phase-slopes",
                                   "--keep-piston", "--target", target == 1 ? "1" : "2", "-o",
                                   file.text));
        double *value = turbulence_image(file.text, AOM_FLOAT64, 36, SLOPES);
        assert_within(value[at_first_subaperture * SLOPES + target], -42.344852, 1e-7);
        free(value);
    }
}

static void modes_have_nolls_variances(void **state)
{
    scene *self = *state;
    aom_path_text description =
        turbulence_describe(self, turbulence_square, "mask = \"square.txt\";", "");
    aom_path_text file = rig_scratch_file(&self->scratch, "modes.fits");
    json_t *report =
        turbulence_ask("covariance", description.text, "--kind", "zernike", "--modes", "7", "--r0",
                       "2.5", "--L0", "inf", "--tolerance", "1e-5", "-o", file.text);
    double *value = turbulence_image(file.text, AOM_FLOAT64, 7, 7);
    assert_within(value[0], 0.448879, 1e-4);
    assert_within(value[6], -0.0141641, 2e-3);
    assert_within(turbulence_number(report, "modes/2/noll"), 4, 0);
    assert_within(turbulence_number(report, "modes/2/variance"), 0.0232179, 1e-3);
    assert_true(turbulence_number(report, "modes/2/error") > 0);
    json_decref(report);
    free(value);

    said words = run_expecting(0, RIG_ARGV("aomatmul-recon", "covariance", description.text,
                                           "--kind", "zernike", "--modes", "1", "--r0", "2.5",
                                           "--L0", "inf", "--quiet"));
    assert_contains(words.out, "\nmode 2      variance 0.4488");
    assert_contains(words.out, "L0 infinite");
    assert_string_equal(words.err, "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scene_test(slopes_come_with_errors_and_their_settings),
        scene_test(the_command_line_replaces_the_atmosphere),
        scene_test(areas_agree_with_edges),
        scene_test(the_phase_has_its_variance),
        scene_test(the_phase_of_a_chosen_target_goes_with_the_slopes),
        scene_test(modes_have_nolls_variances),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
