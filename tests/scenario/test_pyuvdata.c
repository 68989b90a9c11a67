/* UVFITS between aomatmul and pyuvdata, both ways. tests/python/peer.py is pyuvdata's side. */
#include "support/scene.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include <aomatmul/uvfits.h>

#include "fringe/numbers.h"
#include "fringe/visibility.h"
#include "support/fits_tables.h"

#define simulate(...) run_expecting(0, RIG_ARGV("aomatmul-fringe", "simulate", __VA_ARGS__))
#define SITE "--latitude", "-26.7", "--longitude", "116.67"
#define BAND "--frequency", "150e6", "--channels", "3", "--channel-width", "1e6"

/* What pyuvdata holds of a file. */
typedef struct view {
    aom_array array;
    size_t antennas, channels, rows;
    const double *site, *centre, *frequencies, *places, *first_row;
} view;

/* A row's numbers. Each sample is a real part, an imaginary part and a weight. */
enum {
    FIRST,
    SECOND,
    UVW,
    DATE = UVW + 3,
    DURATION,
    LST,
    SAMPLES
};

static test_path find_python(void)
{
    const char *folder = getenv("AOMATMUL_TEST_PYUVDATA");
    if (!folder || !getenv("AOMATMUL_TEST_PEER") ||
        access(path_in(folder, "installed").text, F_OK) != 0)
        skip_because("pyuvdata is not installed; `make test` fetches it from PyPI");
    return path_in(folder, "bin/python");
}

static void run_peer(const test_path *python, const char *job, const char *const *names)
{
    /* astropy keeps folders of its own. */
    const char *argv[16] = {"/usr/bin/env", "HOME=.", python->text, getenv("AOMATMUL_TEST_PEER"),
                            job};
    for (size_t i = 0; names[i]; i++)
        argv[5 + i] = names[i];
    aom_error error;
    rig_output output;
    assert_ok(rig_run(argv, 500 * AOM_SECOND, &output, &error));
    if (output.status != 0)
        fail_because("pyuvdata failed: %s", output.err);
    rig_output_free(&output);
}

static view view_load(const char *name)
{
    aom_error error;
    view self;
    assert_ok(aom_array_load(aom_path_format("%s.npy", name).text, &self.array, NULL, &error));
    const double *numbers = self.array.data;
    self.antennas = (size_t)numbers[0];
    self.channels = (size_t)numbers[1];
    self.rows = (size_t)numbers[2];
    self.site = numbers + 3;
    self.centre = self.site + 3;
    self.frequencies = self.centre + 2;
    self.places = self.frequencies + self.channels;
    self.first_row = self.places + 3 * self.antennas;
    return self;
}

static const double *view_row(const view *self, size_t row)
{
    return self->first_row + row * (SAMPLES + 3 * self->channels * AOM_PRODUCTS);
}

#define assert_near(found, truth, tolerance) check_near(found, truth, tolerance, name, #found)
static void check_near(double found, double truth, double tolerance, const char *name,
                       const char *what)
{
    if (!(fabs(found - truth) <= tolerance))
        fail_because("%s: %s is %.15g, not %.15g", name, what, found, truth);
}

static void compare_observation(const char *name, const aom_observation *ours, const view *theirs)
{
    assert_true(ours->antenna_count == theirs->antennas && ours->channels == theirs->channels);
    assert_near(ours->latitude, theirs->site[0], 1e-10);
    assert_near(ours->longitude, theirs->site[1], 1e-10);
    assert_near(ours->altitude, theirs->site[2], 1e-3);
    assert_near(ours->ra, theirs->centre[0], 1e-12);
    assert_near(ours->dec, theirs->centre[1], 1e-12);
    for (size_t i = 0; i < ours->channels; i++)
        assert_near(ours->frequencies[i] / theirs->frequencies[i], 1, 1e-14);
    char *names = read_file(aom_path_format("%s.names", name).text, NULL), *rest = names;
    for (size_t i = 0; i < ours->antenna_count; i++) {
        assert_string_equal(ours->antennas[i].name, strsep(&rest, "\n"));
        assert_near(ours->antennas[i].east, theirs->places[3 * i], 1e-6);
        assert_near(ours->antennas[i].north, theirs->places[3 * i + 1], 1e-6);
        assert_near(ours->antennas[i].height, theirs->places[3 * i + 2], 1e-6);
    }
    free(names);
}

/* A Julian date in float64, as pyuvdata has it, is good to 40 us. It knows UT1, too. */
static void compare(const char *name)
{
    aom_error error;
    aom_uvfits *file;
    aom_visibilities block;
    view theirs = view_load(name);
    assert_ok(aom_uvfits_open(aom_path_format("%s.uvfits", name).text, &file, &error));
    const aom_observation *ours = aom_uvfits_observation(file);
    compare_observation(name, ours, &theirs);
    assert_int_equal(aom_uvfits_rows(file), theirs.rows);
    assert_ok(aom_visibilities_create(1, ours->channels, &block, &error));
    for (size_t i = 0; i < theirs.rows; i++) {
        assert_ok(aom_uvfits_read(file, i, &block, &error));
        const aom_baseline *row = block.baselines;
        const double *truth = view_row(&theirs, i), *sample = truth + SAMPLES;
        assert_true(row->first == truth[FIRST] && row->second == truth[SECOND]);
        for (int k = 0; k < 3; k++)
            assert_near(row->uvw[k], truth[UVW + k], 1e-9);
        assert_near(row->time, (truth[DATE] - ours->date) * 86400, 1e-4);
        assert_near(row->duration, truth[DURATION], 0);
        assert_near(remainder(ours->lst + row->time * AOM_SIDEREAL_RATE - truth[LST], 2 * M_PI), 0,
                    0.9 * AOM_SIDEREAL_RATE);
        for (size_t k = 0; k < block.channels * AOM_PRODUCTS; k++, sample += 3) {
            assert_near(block.values[k].re, sample[0], 0);
            assert_near(block.values[k].im, sample[1], 0);
            assert_near(block.weights[k], sample[2], 0);
        }
    }
    aom_visibilities_free(&block);
    aom_uvfits_close(file);
    aom_array_free(&theirs.array);
}

static void write_inputs(void)
{
    static const char layout[] =
        "Far_eastern_pad 100 200 5\nB 0 0 0\nC -1500 900 -3\nD 40 -1400 2\n";
    write_file("four.txt", layout, strlen(layout));
    FILE *many = fopen("many.txt", "we");
    assert_non_null(many);
    for (int i = 0; i < 260; i++)
        fprintf(many, "%g %g 0\n", i * cos(i), i * sin(i));
    fclose(many);
    assert_int_equal(fits_tables_write("sky.fits",
                                       "= RA:D DEC:D NORM_COMP_PL:D ALPHA_PL:D V_POL_FRAC:D "
                                       "LIN_POL_FRAC:D\n1 -29 2 0 0.125 0.25\n"),
                     0);
}

/* Against what was asked for, so that no fault common to our writer and reader can hide. */
static void check_request(void)
{
    const char *name = "dated";
    view seen = view_load(name);
    assert_true(seen.antennas == 4 && seen.rows == 30 && seen.frequencies[2] == 152e6);
    assert_near(seen.site[0] / AOM_DEGREE, -26.7, 1e-9);
    assert_near(seen.site[1] / AOM_DEGREE, 116.67, 1e-9);
    assert_near(seen.places[6], -1500, 1e-6);
    assert_near(seen.places[7], 900, 1e-6);
    assert_near((view_row(&seen, 29)[DATE] - 60390) * 86400, 90, 1e-4);
    aom_array_free(&seen.array);

    static const double uvw[] = {121.0071531, 185.4081116, -31.7190959};
    seen = view_load(name = "offset");
    for (int i = 0; i < 3; i++)
        assert_near(view_row(&seen, 0)[UVW + i], uvw[i], 1e-5);
    aom_array_free(&seen.array);

    /* From the antennas, date and site alone. It has aberration and nutation, of up to 2e-4. */
    seen = view_load(name = "recomputed");
    for (int i = 0; i < 3; i++)
        assert_near(view_row(&seen, 0)[UVW + i], uvw[i], 2e-4 * 224);
    aom_array_free(&seen.array);

    /* Once pyuvdata has phased to the source, XX is I + Q, XY is iV, and YY is I - Q. */
    static const double products[][2] = {{2.5, 0}, {0, 0.25}, {0, -0.25}, {1.5, 0}};
    seen = view_load(name = "centred");
    for (size_t i = 0; i < 2 * COUNT(products); i++)
        assert_near(view_row(&seen, 0)[SAMPLES + i / 2 * 3 + i % 2], products[i / 2][i % 2], 0.005);
    aom_array_free(&seen.array);
}

static void pyuvdata_reads_what_is_simulated(void **state)
{
    (void)state;
    test_path python = find_python();
    write_inputs();
    simulate("four.txt", "sky.fits", SITE, BAND, "--ra", "0", "--dec", "-30", "--lst", "15",
             "--time-step", "0.0001220703125", "--east-west", "-o", "offset.uvfits");
    simulate("four.txt", "sky.fits", SITE, BAND, "--date", "2024-03-20T23:59", "--times", "3",
             "--time-step", "60", "--autocorrelations", "--noise", "0.5", "-o", "dated.uvfits");
    simulate("many.txt", "sky.fits", SITE, "--frequency", "1.36e14", "-o", "many.uvfits");
    const char *const *names = RIG_ARGV("offset", "dated", "many");
    run_peer(&python, "read", names);
    for (; *names; names++)
        compare(*names);
    check_request();
}

static void what_pyuvdata_writes_is_read(void **state)
{
    (void)state;
    static const char *const names[] = {"plain",   "double",  "east",  "two",     "one",
                                        "falling", "windows", "large", "shuffled"};
    static const char *const refused[][2] = {{"circular.uvfits", "circular feeds"},
                                             {"stokes.uvfits", "Stokes parameters"},
                                             {"sources.uvfits", "several sources"}};
    test_path python = find_python();
    run_peer(&python, "write", (const char *[]){NULL});
    for (size_t i = 0; i < COUNT(names); i++)
        compare(names[i]);
    for (size_t i = 0; i < COUNT(refused); i++) {
        aom_error error;
        aom_uvfits *file;
        assert_int_equal(aom_uvfits_open(refused[i][0], &file, &error), ENOTSUP);
        assert_contains(error.message, refused[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(pyuvdata_reads_what_is_simulated, scene_enter, scene_leave),
        cmocka_unit_test_setup_teardown(what_pyuvdata_writes_is_read, scene_enter, scene_leave),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
