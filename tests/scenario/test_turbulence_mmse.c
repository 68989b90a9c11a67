/* aomatmul-recon mmse and budget, the examples, and the daemon on what they give. */
#include "support/turbulence.h"

#include <math.h>
#include <string.h>

#include <aomatmul/telescope.h>

#include "support/algebra.h"
#include "support/background.h"
#include "support/plant.h"

enum {
    SLOPES = 32,
    ACTUATORS = 25
};

static double total_of(json_t *report)
{
    double total = turbulence_number(report, "budgets/0/total");
    json_decref(report);
    return total;
}

static void the_budget_has_the_known_error(void **state)
{
    aom_path_text description = turbulence_describe(*state, turbulence_square, NULL, NULL);
    json_t *report = turbulence_ask("budget", description.text, "--regularisation", "1e-10");
    assert_within(turbulence_number(report, "budgets/0/uncorrected"), 57.13484, 1e-6);
    assert_within(turbulence_number(report, "budgets/0/estimation"), 1.647410, 1e-5);
    assert_within(turbulence_number(report, "budgets/0/strehl"), 0.192548, 1e-4);
    assert_within(turbulence_number(report, "budgets/0/total_nm"), 102.1387, 1e-5);
    assert_within(total_of(report), 1.647410, 1e-5);

    said words = run_expecting(0, RIG_ARGV("aomatmul-recon", "budget", description.text));
    assert_contains(words.out, "16 of 4x4 subapertures");
    assert_contains(words.out, " 1.647   102.1   0.193\n");
}

/* A tilt of 0.1" is 0.2424 um of path between actuators. Turbulence has much tilt, so nearly all
 * of it is believed. */
static void files_have_the_descriptions_units_and_signs(void **state)
{
    scene *self = *state;
    aom_path_text description =
        turbulence_describe(self, turbulence_square, "sampling",
                            "vectors = { slope_unit = 0.5; command_unit = 2e-6; }; sampling");
    aom_path_text cm = rig_scratch_file(&self->scratch, "cm.fits");
    aom_path_text im = rig_scratch_file(&self->scratch, "response.fits");
    json_decref(turbulence_ask("mmse", description.text, "-o", cm.text, "--response", im.text));
    double *matrix =
        turbulence_image(aom_path_format("%s[0]", cm.text).text, AOM_FLOAT32, ACTUATORS, SLOPES);
    double *response =
        turbulence_image(aom_path_format("%s[0]", im.text).text, AOM_FLOAT32, ACTUATORS, SLOPES);
    double step = 0.1 * AOM_ARCSECOND * 0.5 / 2e-6;
    double tilt[ACTUATORS], slopes[SLOPES] = {0}, estimate[ACTUATORS];
    for (int a = 0; a < ACTUATORS; a++)
        tilt[a] = (a % 5 - 2) * step;
    algebra_add_up(response, ACTUATORS, SLOPES, tilt, slopes);
    for (int i = 0; i < SLOPES; i++)
        assert_true(fabs(slopes[i] - (2 * i < SLOPES ? 0.2 : 0)) < 1e-6);
    algebra_analyse(matrix, ACTUATORS, SLOPES, slopes, estimate);
    assert_true(algebra_distance(estimate, tilt, ACTUATORS) < 0.1);
    assert_within(turbulence_card(cm.text, "VECTORS COMMAND_UNIT"), 2e-6, 0);
    assert_within(turbulence_card(im.text, "VECTORS SLOPE_UNIT"), 0.5, 0);
    free(matrix);
    free(response);
}

static void no_other_matrix_leaves_less(void **state)
{
    scene *self = *state;
    aom_path_text description =
        turbulence_describe(self, turbulence_square, "0.0164140315", "0.15");
    const char *text = description.text;
    aom_path_text cm = rig_scratch_file(&self->scratch, "cm.fits");
    aom_path_text im = rig_scratch_file(&self->scratch, "response.fits");
    double best =
        total_of(turbulence_ask("mmse", text, "-o", cm.text, "--response", im.text, "--budget"));
    assert_within(turbulence_card(cm.text, "STREHL1"), exp(-best), 1e-12);
    assert_within(total_of(turbulence_ask("budget", text, "--matrix", cm.text)), best, 1e-9);

    aom_error error;
    double *matrix = turbulence_image(cm.text, AOM_FLOAT32, ACTUATORS, SLOPES);
    double turned[SLOPES * ACTUATORS];
    for (int i = 0; i < ACTUATORS * SLOPES; i++)
        turned[i % SLOPES * ACTUATORS + i / SLOPES] = matrix[i];
    free(matrix);
    aom_path_text other = rig_scratch_file(&self->scratch, "turned.npy");
    assert_ok(aom_array_save(other.text,
                             &(aom_array){AOM_FLOAT64, SHAPE(SLOPES, ACTUATORS), turned}, &error));
    assert_within(total_of(turbulence_ask("budget", text, "--matrix", other.text)), best, 1e-6);

    static const char *const mistakes[][2] = {{"--seeing", "0.2"}, {"--noise", "0"}};
    for (size_t i = 0; i < COUNT(mistakes); i++) {
        json_decref(turbulence_ask("mmse", text, "-o", cm.text, mistakes[i][0], mistakes[i][1]));
        assert_true(total_of(turbulence_ask("budget", text, "--matrix", cm.text)) > 1.05 * best);
    }
    json_decref(
        turbulence_ask("invert", im.text, "--method", "svd", "--modes", "23", "-o", cm.text));
    assert_true(total_of(turbulence_ask("budget", text, "--matrix", cm.text)) > 1.05 * best);
}

static void tomography_serves_the_target_better_than_one_star(void **state)
{
    scene *self = *state;
    aom_path_text example = turbulence_example("tomography.conf");
    aom_path_text maps = rig_scratch_file(&self->scratch, "maps.fits");
    json_t *report = turbulence_ask("budget", example.text, "--maps", maps.text);
    size_t valid = (size_t)turbulence_number(report, "sensors/2/valid"), lit = 0;
    assert_int_equal(turbulence_number(report, "slopes"), 6 * valid);
    double *map =
        turbulence_image(aom_path_format("%s[SENSOR3]", maps.text).text, AOM_FLOAT64, 7, 7);
    for (int i = 0; i < 7 * 7; i++)
        lit += map[i] > 0;
    assert_int_equal(lit, valid);
    assert_true(map[0] == 0 && map[3 * 7 + 3] == 0 && map[3 * 7 + 1] == 1);
    assert_within(turbulence_card(maps.text, "NVALID"), turbulence_number(report, "commands"), 0);
    free(map);

    double aside = turbulence_number(report, "budgets/1/total"), total = total_of(report);
    assert_true(total < 1 && aside > total);
    char *text = read_file(example.text, NULL);
    aom_path_text one =
        turbulence_describe(self, text, "    { subapertures = 7; star = [ -7.5", "#");
    free(text);
    text = read_file(one.text, NULL);
    one = turbulence_describe(self, text, "0.03; },\n#", "0.03; }\n#");
    free(text);
    assert_true(total_of(turbulence_ask("budget", one.text)) > 1.2 * total);
}

/* From `orientation` to the loop's end, so that the scene's own streams and socket are used. */
static void take_keys_of_example(client *loop)
{
    char *text = read_file("conf/polc.conf", NULL);
    const char *start = strstr(text, "orientation ="), *end = strstr(text, "});");
    assert_true(start && end);
    client_keys(loop, "%.*s", (int)(end - start), start);
    free(text);
}

/* POLC settles on minus the matrix times the slopes that the aberration alone would give. Returns
 * the share of those slopes that is left. */
static double settle(plant *bench, const char *file)
{
    size_t actuators = bench->actuators, pixels = bench->pixels;
    double *matrix = turbulence_image(file, AOM_FLOAT32, actuators, pixels);
    double *slopes = algebra_zeros(pixels), *expected = algebra_zeros(actuators);
    double *command = algebra_zeros(actuators);
    algebra_add_up(bench->response, actuators, pixels, bench->aberration, slopes);
    algebra_analyse(matrix, actuators, pixels, slopes, expected);
    for (size_t a = 0; a < actuators; a++)
        expected[a] = -expected[a];
    plant_run(bench, 30, AOM_PUBLISHED);
    plant_read_mirror(bench, command);
    assert_true(algebra_distance(command, expected, actuators) < 1e-4);
    double left = algebra_norm(bench->image, pixels) / algebra_norm(slopes, pixels);
    free(matrix);
    free(slopes);
    free(expected);
    free(command);
    return left;
}

static void bend_smoothly(plant *bench, const char *maps)
{
    double *map = turbulence_image(aom_path_format("%s[MIRROR]", maps).text, AOM_FLOAT64, 17, 17);
    size_t valid = 0;
    for (int y = 0; y < 17; y++)
        for (int x = 0; x < 17; x++)
            if (map[y * 17 + x] > 0 && valid < bench->actuators)
                bench->aberration[valid++] = sin(0.4 * x + 1) * cos(0.3 * y) + 0.05 * y;
    assert_int_equal(valid, bench->actuators);
    free(map);
}

static void the_daemon_closes_the_example_and_follows_the_seeing(void **state)
{
    scene *self = *state;
    aom_path_text example = turbulence_example("one-star.conf");
    aom_path_text cm = rig_scratch_file(&self->scratch, "cm.fits");
    aom_path_text im = rig_scratch_file(&self->scratch, "response.fits");
    aom_path_text maps = rig_scratch_file(&self->scratch, "maps.fits");
    json_t *report = turbulence_ask("mmse", example.text, "-o", cm.text, "--response", im.text,
                                    "--maps", maps.text, "--budget");
    size_t actuators = (size_t)turbulence_number(report, "commands");
    size_t pixels = (size_t)turbulence_number(report, "slopes");
    assert_true(total_of(report) < 0.5);
    assert_int_equal(files_matching(self, "*.part", NULL), 0);

    plant *bench = plant_add(self, SHAPE(1, actuators), SHAPE(1, pixels));
    free(bench->response);
    bench->response = turbulence_image(im.text, AOM_FLOAT32, actuators, pixels);
    bench->delay = 2;
    bench->loop->matrix_file = cm;
    bend_smoothly(bench, maps.text);
    take_keys_of_example(bench->loop);
    plant_start(bench);
    scene_ctl(self, 0, "close-loop", "ho");
    double left = settle(bench, cm.text);
    assert_true(left < 0.25);

    /* Where it expects little turbulence, it takes more of the slopes for noise. */
    json_decref(turbulence_ask("mmse", example.text, "--seeing", "0.02", "-o", cm.text));
    scene_ctl(self, 0, "load-matrix", "ho", cm.text);
    assert_true(settle(bench, cm.text) > 1.5 * left);
    plant_free(bench);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scene_test(the_budget_has_the_known_error),
        scene_test(files_have_the_descriptions_units_and_signs),
        scene_test(no_other_matrix_leaves_less),
        scene_test(tomography_serves_the_target_better_than_one_star),
        scene_test(the_daemon_closes_the_example_and_follows_the_seeing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
