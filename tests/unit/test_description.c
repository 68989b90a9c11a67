/* A telescope's description, as editors save it and people type it. */
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/path.h"
#include "recon/description.h"
#include "support/testing.h"

/* Every key but the mask and the seeing, and none at its default. */
static const char full[] =
    "pupil = { diameter = 8.0; obstruction = 0.25; };\n"
    "sensors = ({ subapertures = 8; pitch = 0.9; illumination = 0.75; noise = 0.125; },\n"
    "           { subapertures = 4; star = [10.0, -2.5]; });\n"
    "mirror = { actuators = 9; pitch = 1.5; influence = \"bilinear\"; coupling = 0.25;\n"
    "           height = 300.0; margin = 2.0; };\n"
    "atmosphere = { r0 = 0.2; wavelength = 6e-7; L0 = 30.0; };\n"
    "layers = ({ height = 100.0; fraction = 0.75; },\n"
    "          { height = 9000.0; fraction = 0.25; });\n"
    "science = { wavelength = 2.2e-6; };\n"
    "targets = ({ direction = [1.0, 2.0]; }, { weight = 3.0; }, { direction = [-4.0, 0.5]; });\n"
    "vectors = { slopes = \"grid\"; commands = \"grid\"; interleaved = true;\n"
    "            slope_unit = -0.5; command_unit = 2e-6; };\n"
    "sampling = { points = 20; pitch = 0.5; };\n";

static const char least[] = "pupil = { diameter = 2; };\n"
                            "sensors = { subapertures = 4; };\n"
                            "mirror = { actuators = 5; };\n"
                            "atmosphere = { r0 = 0.1; };\n";

static test_path save(const char *folder, const char *name, const char *text)
{
    test_path path = path_in(folder, name);
    write_file(path.text, text, strlen(text));
    return path;
}

/* With every `from` replaced. */
static test_path save_edited(const char *folder, const char *text, const char *from, const char *to)
{
    char *edited = text_replaced(text, from, to);
    test_path path = save(folder, "a.conf", edited);
    free(edited);
    return path;
}

static aom_telescope *load(test_path path)
{
    aom_error error;
    aom_telescope *telescope = NULL;
    assert_ok(aom_telescope_load(path.text, &telescope, &error));
    return telescope;
}

static void assert_fault(test_path path, const char *expected)
{
    aom_error error;
    aom_telescope *telescope = NULL;
    if (aom_telescope_load(path.text, &telescope, &error) == 0)
        fail_because("accepted; expected \"%s\"", expected);
    assert_null(telescope);
    assert_contains(error.message, expected);
    assert_int_equal(aom_telescope_load(path.text, &telescope, NULL), error.code);
}

static void check_full(aom_telescope *found)
{
    const aom_sensor *sensor = found->sensor;
    const aom_mirror *mirror = &found->mirror;
    const aom_atmosphere *air = &found->atmosphere;
    const aom_target *target = found->science.target;
    const aom_vectors *vectors = &found->vectors;
    assert_true(found->pupil.diameter == 8 && found->pupil.obstruction == 0.25);
    assert_true(!found->pupil.mask && found->sensors == 2);
    assert_true(sensor[0].subapertures == 8 && sensor[0].pitch == 0.9);
    assert_true(sensor[0].illumination == 0.75 && sensor[0].noise == 0.125);
    assert_true(sensor[0].star.x == 0 && sensor[1].star.x == 10 && sensor[1].star.y == -2.5);
    assert_true(sensor[1].subapertures == 4 && sensor[1].pitch == 0);
    assert_true(sensor[1].illumination == 0.5 && sensor[1].noise == 0);
    assert_true(mirror->actuators == 9 && mirror->pitch == 1.5 && mirror->coupling == 0.25);
    assert_true(mirror->influence == AOM_INFLUENCE_BILINEAR);
    assert_true(mirror->height == 300 && mirror->margin == 2);
    assert_true(air->r0 == 0.2 && air->wavelength == 6e-7 && air->outer_scale == 30);
    assert_true(air->layers == 2 && air->layer[0].height == 100 && air->layer[1].height == 9000);
    assert_true(air->layer[0].fraction == 0.75 && air->layer[1].fraction == 0.25);
    assert_true(found->science.wavelength == 2.2e-6 && found->science.targets == 3);
    assert_true(target[0].direction.x == 1 && target[0].direction.y == 2 && target[0].weight == 1);
    assert_true(target[1].direction.x == 0 && target[1].weight == 3);
    assert_true(target[2].direction.x == -4 && target[2].direction.y == 0.5);
    assert_true(vectors->slopes == AOM_PACK_GRID && vectors->commands == AOM_PACK_GRID);
    assert_true(vectors->interleaved && vectors->slope_unit == -0.5);
    assert_true(vectors->command_unit == 2e-6);
    assert_true(found->sampling.points == 20 && found->sampling.pitch == 0.5);
    aom_telescope_free(found);
}

static void every_key_reaches_its_field_in_every_form(void **state)
{
    static const char *const edits[][2] = {
        {"\n", "\n"}, {"\n", "\r\n"},     {"\n", "\r"},    {"pupil", "\357\273\277pupil"},
        {".0", ""},   {"= 9;", "= 9.0;"}, {" = ", "\t: "}, {"0.5; };\n", "0.5 } # end"},
    };
    for (size_t i = 0; i < COUNT(edits); i++)
        check_full(load(save_edited(*state, full, edits[i][0], edits[i][1])));
}

static void what_is_not_given_has_the_librarys_default(void **state)
{
    aom_telescope *found = load(save(*state, "a.conf", least));
    assert_true(found->sensors == 1 && found->sensor[0].subapertures == 4);
    assert_true(found->mirror.coupling == 0.15 && found->atmosphere.outer_scale == 25);
    assert_true(found->atmosphere.layers == 1 && found->atmosphere.layer[0].fraction == 1);
    assert_true(found->science.targets == 1 && found->science.target[0].weight == 1);
    assert_true(found->vectors.slope_unit == 1 && found->vectors.command_unit == 1e-6);
    aom_telescope_free(found);
    aom_telescope_free(NULL);
}

static void the_atmosphere_takes_a_seeing_and_no_outer_scale(void **state)
{
    aom_telescope *found =
        load(save_edited(*state, least, "r0 = 0.1;", "seeing = 1; L0 = \"infinity\";"));
    assert_true(fabs(found->atmosphere.r0 - 0.1010698) < 1e-7);
    assert_true(found->atmosphere.outer_scale == INFINITY);
    aom_telescope_free(found);

    found = load(save_edited(*state, least, "r0 = 0.1;", "seeing = 1; wavelength = 1e-6;"));
    assert_true(fabs(found->atmosphere.r0 - 0.1010698 * 2.2973967) < 1e-6);
    aom_telescope_free(found);
}

static void faults_name_the_line_and_the_key(void **state)
{
    static const char *const faults[][3] = {
        {"diameter", "diamter", ":1: unknown key `pupil.diamter`; did you mean `pupil.diameter`?"},
        {"sensors", "sensor", ":2: unknown key `sensor`; did you mean `sensors`?"},
        {"star", "stra", ":3: unknown key `sensors.stra`; did you mean `sensors.star`?"},
        {"L0", "l0", ":6: unknown key `atmosphere.l0`; did you mean `atmosphere.L0`?"},
        {"L0 = 30.0", "layers = ()", ":6: unknown key `atmosphere.layers`; did you mean `layers`?"},
        {"science = {", "noise = 1; science = {", ":9: unknown key `noise`; did you mean `sensors"},
        {"margin", "colour", ":5: unknown key `mirror.colour`; `aomatmul-recon keys` lists"},
        {"subapertures = 4;", "", ":3: the key `sensors.subapertures` is missing"},
        {"fraction = 0.25;", "", ":8: the key `layers.fraction` is missing"},
        {"actuators = 9;", "", ":4: the key `mirror.actuators` is missing"},
        {"r0 = 0.2;", "", ":6: the key `atmosphere.r0` is missing"},
        {"L0 =", "seeing = 1; L0 =", ":6: atmosphere.seeing: says the same as `r0`"},
        {"r0 = 0.2", "r0 = -0.2", ":6: atmosphere.r0: must be a number from"},
        {"r0 = 0.2", "r0 = 0,2", ":6: syntax error"},
        {"r0 = 0.2", "r0 = \"infinity\"", ":6: atmosphere.r0: must be a number from"},
        {"30.0", "-1e999", ":6: atmosphere.L0: must be a number from 1e-06 to \"infinity\""},
        {"2.2e-6", "2.2", ":9: science.wavelength: must be a number from 1e-07 to 0.001, not 2.2"},
        {"= 4;", "= 4.5;", ":3: sensors.subapertures: must be a whole number"},
        {"[10.0, -2.5]", "10.0", ":3: sensors.star: must be two numbers in square brackets"},
        {"-2.5]", "-2.5, 1]", ":3: sensors.star: must be two numbers"},
        {"-2.5]", "\"up\"]", ":3: sensors.star: entry 2: must be a number"},
        {"\"bilinear\"", "\"cubic\"", ":4: mirror.influence: must be \"gaussian\" or \"bilinear\""},
        {"{ weight = 3.0; }", "3.0", ":10: targets: must list 1 to 64 groups"},
        {"{ wavelength = 2.2e-6; }", "2.2e-6", ":9: `science` must be a group"},
        {"points = 20; pitch = 0.5; };", "points = 20;", ":13: this bracket is never closed"},
        /* Those that only the telescope as a whole shows. */
        {"star =", "illumination = 0; star =", ":3: sensors.illumination: must be above 0"},
        {"fraction = 0.25", "fraction = 0.5", ":7: layers: must have fractions that add up to 1"},
        {"-0.5", "0", ":12: vectors.slope_unit: must be"},
        {"points = 20", "points = 10", ":13: sampling.pitch: must be large enough"},
    };
    for (size_t i = 0; i < COUNT(faults); i++)
        assert_fault(save_edited(*state, full, faults[i][0], faults[i][1]),
                     aom_path_format("a.conf%s", faults[i][2]).text);
    assert_fault(save_edited(*state, least, "{ subapertures = 4; }", "()"),
                 ":2: sensors: must list");
    assert_fault(save_edited(*state, least, "mirror", "targets = { weight = 0; }; mirror"),
                 ":3: targets: must have weights");
    assert_fault(save(*state, "a.conf", ""), "a.conf:1: the key `pupil.diameter` is missing");
    assert_fault(path_in(*state, "absent.conf"), "absent.conf: cannot open");
}

static void a_list_may_be_full_and_no_longer(void **state)
{
    char list[1024] = "({ subapertures = 1; }", *end = strchr(list, '\0');
    for (int i = 2; i <= AOM_MAX_SENSORS; i++)
        end += sprintf(end, ", { subapertures = %d; }", i);
    sprintf(end, ")");
    aom_telescope *found = load(save_edited(*state, least, "{ subapertures = 4; }", list));
    assert_int_equal(found->sensors, AOM_MAX_SENSORS);
    assert_int_equal(found->sensor[AOM_MAX_SENSORS - 1].subapertures, AOM_MAX_SENSORS);
    aom_telescope_free(found);
    sprintf(end, ", { subapertures = 1; })");
    assert_fault(save_edited(*state, least, "{ subapertures = 4; }", list), "1 to 16 groups");
}

static void masks_and_included_files_lie_beside_the_description(void **state)
{
    aom_error error;
    test_path folder = path_in(*state, "site");
    assert_int_equal(mkdir(folder.text, 0700), 0);
    uint8_t pixels[] = {0, 1, 1, 1};
    aom_array image = {AOM_UINT8, {2, {2, 2}}, pixels};
    assert_ok(aom_array_save(path_in(folder.text, "pupil.fits").text, &image, &error));
    save(folder.text, "pupil.conf", "pupil = { diameter = 2; mask = \"pupil.fits[0]\"; };");
    test_path path =
        save_edited(folder.text, least, "pupil = { diameter = 2; };", "@include \"pupil.conf\"");
    aom_telescope *found = load(path);
    assert_int_equal(found->pupil.mask_size, 2);
    assert_memory_equal(found->pupil.mask, ((float[]){0, 1, 1, 1}), 4 * sizeof(float));
    aom_telescope_free(found);

    save(folder.text, "pupil.conf",
         "\npupil = { diameter = 2; mask = \"pupil.fits\";\n"
         "obstruction = 0.1; };");
    assert_fault(path, "site/pupil.conf:3: pupil.obstruction: must be 0 with a mask");
}

static void a_mask_that_is_no_pupil_is_refused(void **state)
{
    static const char *const masks[][2] = {
        {"1 1 1\n1 1 1\n", "has the shape (2, 3), and must be one square image"},
        {"1 1 1 1\n", "must be one square image"},
        {"0 255\n255 0\n", "must be from 0 to 1, not 255 at [0, 1]"},
        {"0 0\n0 0\n", "is opaque everywhere"},
        {"1 1\nnan 1\n", "at [1, 0]"},
    };
    test_path path = save_edited(*state, least, "= 2;", "= 2; mask = \"pupil.txt\";");
    assert_fault(path, "/pupil.txt");
    for (size_t i = 0; i < COUNT(masks); i++) {
        save(*state, "pupil.txt", masks[i][0]);
        assert_fault(path, "a.conf:1: pupil.mask: ");
        assert_fault(path, masks[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(every_key_reaches_its_field_in_every_form),
        scratch_test(what_is_not_given_has_the_librarys_default),
        scratch_test(the_atmosphere_takes_a_seeing_and_no_outer_scale),
        scratch_test(faults_name_the_line_and_the_key),
        scratch_test(a_list_may_be_full_and_no_longer),
        scratch_test(masks_and_included_files_lie_beside_the_description),
        scratch_test(a_mask_that_is_no_pupil_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
