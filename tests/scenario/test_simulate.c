/* aomatmul-fringe simulate: what each option does to the file, and what is refused. */
#include <signal.h>
#include <stdio.h>
#include <string.h>

#include <aomatmul/uvfits.h>

#include "support/background.h"
#include "support/fits_tables.h"
#include "support/observing.h"

#define SKY_COLUMNS                                                                                \
    "=MAIN NAME:8A RA:D DEC:D COMP_TYPE:1A MAJOR_DC:D MINOR_DC:D PA_DC:D MOD_TYPE:3A "             \
    "NORM_COMP_PL:D ALPHA_PL:D V_MOD_TYPE:3A V_POL_FRAC:D LIN_MOD_TYPE:3A LIN_POL_FRAC:D RM:D "    \
    "INTR_POL_ANGLE:D\n"
/* The file holds floats, and the fluxes are a few Jy. */
#define STORED 2e-6

static const aom_component sources[] = {
    {AOM_POINT, .ra = 1 * AOM_DEGREE, .dec = -29 * AOM_DEGREE, .flux = 1},
    {AOM_GAUSSIAN, .ra = 355 * AOM_DEGREE, .dec = -35 * AOM_DEGREE, .major = 0.3 * AOM_DEGREE,
     .minor = 0.15 * AOM_DEGREE, .angle = 30 * AOM_DEGREE, .flux = 2, .index = -0.8,
     .circular = 0.1, .linear = 0.3, .linear_angle = 0.4, .rotation_measure = 5},
};

static const char *const inputs[][2] = {
    {"layout.txt", "name,east,north,height\r\nfar,100,200,5\r\nhome,0,0,0\r\nnear,-30,12,1\r\n"},
    {"lonely.txt", "0 0 0\n"},
    {"broken.txt", "0 0 0\n1 2 3\n4 five 6\n"},
    {"gains.txt", "1 0\n2 0.5\n"},
    {"widths.txt", "10\n95\n10\n"},
    {"pointings.txt", "10 0\n10 0\n10 0\n"},
    {"beams.txt", "10 15 -30  1 0.2 0.1 0 0 -0.05 0.9 0\n"
                  "0 0 0  0.8 0 0.02 0.1 0.03 0 1.1 -0.3\n"
                  "25 11 -33  1 0 0 0 0 0 1 0\n"},
};

static const char *const skies[][2] = {
    {"point.fits", SKY_COLUMNS "dot 1 -29 P - - - pl 1 0 - - - - - -\n"},
    {"blob.fits", SKY_COLUMNS "blob 355 -35 G 0.3 0.15 30 pl 2 -0.8 pf 0.1 pf 0.3 5 0.4\n"},
    {"north.fits", SKY_COLUMNS "pole 0 89 P - - - pl 1 0 - - - - - -\n"},
    {"bad.fits", SKY_COLUMNS "dot 1 -29 P - - - pl 1 0 - - - - - -\n"
                             "off 1 -95 P - - - pl 1 0 - - - - - -\n"},
    {"bright.fits", SKY_COLUMNS "dot 1 -29 P - - - pl 1e60 0 - - - - - -\n"},
};

/* Words that name a file are taken in the scratch directory. */
typedef struct command {
    aom_path_text words[32];
    const char *argv[32 + 1];
} command;

static const char *const *spell(const scene *self, const char *line, command *room)
{
    aom_path_text all = aom_path_format("aomatmul-fringe simulate %s", line);
    size_t count = 0;
    char *rest = NULL;
    for (char *word = strtok_r(all.text, " ", &rest); word; word = strtok_r(NULL, " ", &rest)) {
        assert_true(count < COUNT(room->words));
        bool file = strstr(word, ".txt") || strstr(word, "fits") || strstr(word, ".ms");
        room->words[count] =
            file ? rig_scratch_file(&self->scratch, word) : aom_path_format("%s", word);
        room->argv[count] = room->words[count].text;
        count++;
    }
    room->argv[count] = NULL;
    return room->argv;
}

static int lay_out(void **state)
{
    scene_setup(state);
    const rig_scratch *scratch = &((scene *)*state)->scratch;
    for (size_t i = 0; i < COUNT(inputs); i++)
        write_file(rig_scratch_file(scratch, inputs[i][0]).text, inputs[i][1],
                   strlen(inputs[i][1]));
    for (size_t i = 0; i < COUNT(skies); i++)
        assert_int_equal(
            fits_tables_write(rig_scratch_file(scratch, skies[i][0]).text, skies[i][1]), 0);
    return 0;
}

#define simulate_test(test) cmocka_unit_test_setup_teardown(test, lay_out, scene_teardown)

typedef struct outcome {
    said words;
    aom_uvfits *file;
    const aom_observation *seen;
    aom_visibilities all;
} outcome;

#define SITE "--latitude -26.7 --frequency 150e6 -o out.uvfits "
#define CENTRE "--ra 0 --dec -30 --lst 15 "

static outcome simulate(const scene *self, const char *line)
{
    aom_error error;
    command room;
    outcome made = {.words = run_expecting(0, spell(self, line, &room))};
    assert_ok(
        aom_uvfits_open(rig_scratch_file(&self->scratch, "out.uvfits").text, &made.file, &error));
    made.seen = aom_uvfits_observation(made.file);
    assert_ok(aom_visibilities_create(aom_uvfits_rows(made.file), made.seen->channels, &made.all,
                                      &error));
    assert_ok(aom_uvfits_read(made.file, 0, &made.all, &error));
    return made;
}

static void discard(outcome *made)
{
    aom_visibilities_free(&made->all);
    aom_uvfits_close(made->file);
}

/* factors[d][a] is antenna a's gain towards source d. */
static void assert_textbook(const outcome *made, const aom_prediction *prediction,
                            const double complex (*factors)[3])
{
    const aom_observation asked = {
        .latitude = -26.7 * AOM_DEGREE, .dec = -30 * AOM_DEGREE, .lst = 15 * AOM_DEGREE};
    for (size_t i = 0; i < made->all.rows * made->all.channels; i++) {
        size_t row = i / made->all.channels, channel = i % made->all.channels;
        const aom_baseline *pair = &made->all.baselines[row];
        double complex sum[AOM_PRODUCTS] = {0}, part[AOM_PRODUCTS];
        for (size_t d = 0; d < COUNT(sources); d++) {
            observing_truth(&asked, &sources[d], 1, prediction, pair,
                            made->seen->frequencies[channel], part);
            for (int k = 0; k < AOM_PRODUCTS; k++)
                sum[k] += part[k] *
                          (factors ? factors[d][pair->first] * conj(factors[d][pair->second]) : 1);
        }
        for (int k = 0; k < AOM_PRODUCTS; k++)
            assert_complex(observed(&made->all, row, channel, k), sum[k], STORED);
    }
}

static void the_reference_baseline_reaches_the_file(void **state)
{
    outcome made = simulate(*state, "layout.txt point.fits " SITE CENTRE "--time-step 1e-6");
    const double *uvw = made.all.baselines[0].uvw;
    assert_complex(CMPLX(uvw[0], uvw[1]), CMPLX(121.0071531, 185.4081116), 1e-6);
    assert_complex(uvw[2], -31.7190959, 1e-6);
    assert_complex(observed(&made.all, 0, 0, AOM_XX), CMPLX(-0.96655608, -0.25645536), 2e-7);
    assert_string_equal(made.seen->antennas[2].name, "near");
    assert_contains(made.words.out, "antennas 3, baselines 3, times 1, channels 1");
    discard(&made);
}

static void times_channels_and_skies_are_as_asked(void **state)
{
    static const char *const ways[] = {"", "--east-west", "--precision mixed --chunk 1"};
    for (size_t i = 0; i < COUNT(ways); i++) {
        aom_path_text line = aom_path_format(
            "layout.txt point.fits north.fits blob.fits " SITE CENTRE "--autocorrelations --json "
            "--times 3 --time-step 600 --channels 2 --channel-width 20e6 %s",
            ways[i]);
        outcome made = simulate(*state, line.text);
        assert_int_equal(made.all.rows, 18);
        assert_complex(made.all.baselines[17].time, 1500, 1e-3);
        assert_complex(made.seen->frequencies[1], 170e6, 0);
        assert_textbook(&made, &(aom_prediction){0}, NULL);
        json_t *report = json_loads(made.words.out, 0, NULL);
        assert_int_equal(json_integer_value(json_object_get(report, "below_horizon")), 1);
        assert_int_equal(json_integer_value(json_object_get(report, "points")), 2);
        json_decref(report);
        discard(&made);
    }
}

static aom_beam beam_of(double width, double frequency, double hour_angle, double dec)
{
    return (aom_beam){width * AOM_DEGREE, frequency, hour_angle * AOM_DEGREE, dec * AOM_DEGREE,
                      .jones = {{1, 0}, {0, 0}, {0, 0}, {1, 0}}};
}

static void beams_come_from_options_or_a_file(void **state)
{
    aom_beam each[] = {beam_of(10, 150e6, 15, -30), beam_of(0, 150e6, 0, 0),
                       beam_of(25, 150e6, 11, -33)};
    memcpy(each[0].jones, (aom_complex[]){{1, 0.2}, {0.1, 0}, {0, -0.05}, {0.9, 0}},
           sizeof each->jones);
    memcpy(each[1].jones, (aom_complex[]){{0.8, 0}, {0.02, 0.1}, {0.03, 0}, {1.1, -0.3}},
           sizeof each->jones);
    const aom_beam usual = beam_of(20, 150e6, 15, -30), chosen = beam_of(8, 200e6, 17, -32);
    const struct {
        const char *options;
        aom_prediction prediction;
    } cases[] = {
        {"--beam gaussian", {.beams = &usual, .beam_count = 1}},
        {"--beam-width 8 --beam-frequency 200e6 --beam-hour-angle 17 --beam-dec -32",
         {.beams = &chosen, .beam_count = 1}},
        {"--beams beams.txt", {.beams = each, .beam_count = 3}},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        aom_path_text line = aom_path_format("layout.txt point.fits blob.fits " SITE CENTRE
                                             "--times 2 --time-step 900 %s",
                                             cases[i].options);
        outcome made = simulate(*state, line.text);
        assert_textbook(&made, &cases[i].prediction, NULL);
        discard(&made);
    }
}

static void each_sky_gets_the_gains_of_its_direction(void **state)
{
    scene *self = *state;
    const double complex factors[2][3] = {{1, CMPLX(0.5, 0.5), CMPLX(0, -1.2)},
                                          {CMPLX(-0.7, 0.1), 1.1, CMPLX(0.2, 0.9)}};
    aom_gain gains[12];
    for (uint32_t i = 0; i < COUNT(gains); i++) {
        double complex value = factors[i / 6][i / 2 % 3];
        gains[i] = (aom_gain){.value = {creal(value), cimag(value)},
                              .weight = 1,
                              .antenna = i / 2 % 3,
                              .direction = i / 6,
                              .polarisation = i % 2};
    }
    aom_error error;
    aom_gain_table *table = NULL;
    assert_ok(aom_gain_table_create(gains, COUNT(gains), &table, &error));
    assert_ok(aom_gain_table_save(table, rig_scratch_file(&self->scratch, "g.fits").text, &error));
    aom_gain_table_free(table);
    outcome made = simulate(self, "layout.txt point.fits blob.fits --gains g.fits " SITE CENTRE);
    assert_textbook(&made, &(aom_prediction){0}, factors);
    discard(&made);
    command room;
    said words = run_expecting(1, spell(self, "layout.txt blob.fits --gains g.fits " SITE, &room));
    assert_contains(words.err, "the gains are for 2 directions");
}

static void a_seed_fixes_the_noise(void **state)
{
    static const int seeds[] = {4, 4, 5};
    double complex found[COUNT(seeds)];
    for (size_t i = 0; i < COUNT(seeds); i++) {
        aom_path_text line = aom_path_format(
            "layout.txt point.fits " SITE "--noise 0.5 --seed %d --threads %zu", seeds[i], i + 1);
        outcome made = simulate(*state, line.text);
        found[i] = observed(&made.all, 2, 0, AOM_XY);
        assert_true(made.all.weights[0] == 4);
        discard(&made);
    }
    assert_true(found[0] == found[1] && found[0] != found[2]);
}

/* At 0 h UT on 1987 April 10, the apparent sidereal time at
 * Greenwich was 13 h 10 m 46.135 s. */
static void the_date_and_the_sidereal_time_give_each_other(void **state)
{
    const double midnight = (13 + 10 / 60.0 + 46.135 / 3600) * 15, mjd = 46895;
    const double later = midnight + 30 + 6.5 * 15 * 1.0027379;
    const aom_path_text options[] = {aom_path_format("--date 1987-04-10T06:30:00Z"),
                                     aom_path_format("--date 1987-04-10 --lst %.9f", later)};
    for (size_t i = 0; i < COUNT(options); i++) {
        aom_path_text line = aom_path_format(
            "layout.txt point.fits " SITE "--longitude 30 --altitude 2400 %s", options[i].text);
        outcome made = simulate(*state, line.text);
        assert_complex(made.seen->date, mjd + 6.5 / 24, 1e-6);
        assert_complex(made.seen->lst / AOM_DEGREE, later, 2e-4);
        assert_complex(made.seen->altitude, 2400, 1e-3);
        discard(&made);
    }
}

static void by_default_the_sky_is_at_the_centre_and_in_transit(void **state)
{
    outcome made = simulate(*state, "layout.txt point.fits " SITE);
    assert_complex(CMPLX(made.seen->ra, made.seen->dec) / AOM_DEGREE, CMPLX(1, -29), 1e-9);
    assert_complex(made.seen->lst / AOM_DEGREE, 1, 1e-5);
    assert_complex(observed(&made.all, 0, 0, AOM_YY), 1, STORED);
    discard(&made);
}

/* It is up for arccos(-tan 26.7 tan 29) = 106.2 degrees, or 7.06 hours, each side of transit. */
static void a_centre_that_sets_is_reported(void **state)
{
    outcome made = simulate(*state, "layout.txt point.fits " SITE "--times 24 --time-step 3600");
    assert_contains(made.words.out, "below the horizon at 10 of the times");
    discard(&made);
}

static void assert_refusals(const scene *self, int status, const char *const (*cases)[2],
                            size_t count)
{
    for (size_t i = 0; i < count; i++) {
        command room;
        said words = run_expecting(status, spell(self, cases[i][0], &room));
        assert_contains(words.err, cases[i][1]);
        assert_string_equal(words.out, "");
        assert_int_equal(files_matching(self, "out*", NULL), 0);
    }
}

#define GOOD "layout.txt point.fits " SITE

static void a_mistake_on_the_command_line_has_status_2(void **state)
{
    static const char *const mistakes[][2] = {
        {"layout.txt " SITE, "a layout and a sky table are needed"},
        {"layout.txt point.fits --latitude 0 --frequency 1e8", "-o must name"},
        {"layout.txt point.fits --frequency 1e8 -o out.uvfits", "--latitude must give"},
        {"layout.txt point.fits --latitude 0 --frequency 150 -o out.uvfits", "write 150e6"},
        {GOOD "--ra 3", "--ra and --dec are a pair"},
        {GOOD "--ra 3 --dec 91", "--dec must be from -90 to 90"},
        {GOOD "--channels 4", "need --channel-width"},
        {GOOD "--times 0", "--times must be from 1"},
        {GOOD "--date 2023-02-29", "\"2023-02-29\" is no date"},
        {GOOD "--date 2024-03-20T21:30:00+02:00", "in UTC"},
        {GOOD "--date 2024-03-20T21:30 --lst 4", "both give the time of day"},
        {GOOD "--chunk 0", "--chunk must be from 1 to 1048576,"},
        {"layout.txt point.fits --latitude 0 --frequency 1e8 -o out.ms", "only UVFITS"},
        {GOOD "--beam mwa", "none or gaussian"},
        {GOOD "--beam none --beam-width 3", "means nothing with --beam none"},
        {GOOD "--precison mixed", "did you mean --precision?"},
    };
    assert_refusals(*state, 2, mistakes, COUNT(mistakes));
}

static void a_bad_input_is_named_and_leaves_no_file(void **state)
{
    static const char *const faults[][2] = {
        {"broken.txt point.fits " SITE, "line 3, column 2"},
        {"lonely.txt point.fits " SITE, "has one antenna"},
        {"layout.txt bad.fits " SITE, "row 2"},
        {"layout.txt absent.fits " SITE, "absent.fits"},
        {"layout.txt north.fits " SITE, "the whole sky is below the horizon"},
        {"layout.txt bright.fits " SITE, "more than float32 holds"},
        {GOOD "--gains gains.txt", "2 antennas"},
        {GOOD "--beams widths.txt", "row 2: column 1: a width of 95"},
        {GOOD "--beams pointings.txt", "1, 3 or 11 columns"},
        {GOOD "--channels 65536 --channel-width 1 --memory 1", "MiB of host memory"},
        {"layout.txt point.fits --latitude 0 --frequency 1e8 -o ./point.fits", "is an input"},
        {"layout.txt point.fits --latitude 0 --frequency 1e8 -o no/out.uvfits", "cannot create"},
    };
    assert_refusals(*state, 1, faults, COUNT(faults));
}

/* Minutes of work, for a small file. */
static void a_signal_stops_the_work_and_keeps_the_older_file(void **state)
{
    scene *self = *state;
    static const char older[] = "an older result", row[] = "a 1 -29 P - - - pl 1 0 - - - - - -\n";
    enum {
        ROWS = 20000
    };
    char *table = malloc(sizeof SKY_COLUMNS + ROWS * sizeof row);
    assert_non_null(table);
    char *end = stpcpy(table, SKY_COLUMNS);
    for (int i = 0; i < ROWS; i++)
        end = stpcpy(end, row);
    assert_int_equal(fits_tables_write(rig_scratch_file(&self->scratch, "big.fits").text, table),
                     0);
    free(table);
    aom_path_text file = rig_scratch_file(&self->scratch, "out.uvfits");
    write_file(file.text, older, strlen(older));
    command room;
    background_start(self,
                     spell(self, "layout.txt big.fits " SITE "--times 50000 --threads 1", &room));
    assert_contains(background_interrupt(self, SIGINT).out, "nothing was written");
    char *left = read_file(file.text, NULL);
    assert_string_equal(left, older);
    free(left);
    assert_int_equal(files_matching(self, "out*", NULL), 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        simulate_test(the_reference_baseline_reaches_the_file),
        simulate_test(times_channels_and_skies_are_as_asked),
        simulate_test(beams_come_from_options_or_a_file),
        simulate_test(each_sky_gets_the_gains_of_its_direction),
        simulate_test(a_seed_fixes_the_noise),
        simulate_test(the_date_and_the_sidereal_time_give_each_other),
        simulate_test(by_default_the_sky_is_at_the_centre_and_in_transit),
        simulate_test(a_centre_that_sets_is_reported),
        simulate_test(a_mistake_on_the_command_line_has_status_2),
        simulate_test(a_bad_input_is_named_and_leaves_no_file),
        simulate_test(a_signal_stops_the_work_and_keeps_the_older_file),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
