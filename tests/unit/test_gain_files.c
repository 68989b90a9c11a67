/* Tables of gains as FITS and as text. */
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include <aomatmul/gains.h>

#include "support/fits_check.h"
#include "support/fits_tables.h"

/* One that begins with "=" becomes FITS. */
static test_path put(const char *folder, const char *text)
{
    test_path path = path_in(folder, "gains");
    if (*text == '=')
        assert_int_equal(fits_tables_write(path.text, text), 0);
    else
        write_file(path.text, text, strlen(text));
    return path;
}

/* Each gain as amplitude@degrees, or "-" without a weight. */
static void assert_reads(const char *folder, const char *text, const char *expected)
{
    aom_error error;
    aom_gain_table *table = NULL;
    assert_ok(aom_gain_table_load(put(folder, text).text, &table, &error));
    char printed[400] = "", *end = printed;
    size_t count = 0;
    const aom_gain *gains = aom_gain_table_gains(table, &count);
    assert_true(count <= 8);
    for (const aom_gain *at = gains; at < gains + count; at++)
        end += at->weight > 0 ? sprintf(end, " %.4g@%.4g", hypot(at->value.re, at->value.im),
                                        atan2(at->value.im, at->value.re) * 180 / M_PI)
                              : sprintf(end, " -");
    aom_gain_table_free(table);
    assert_string_equal(printed + 1, expected);
}

static void assert_refuses(const char *path, int code, const char *part)
{
    aom_error error;
    aom_gain_table *table = NULL;
    assert_int_equal(aom_gain_table_load(path, &table, &error), code);
    assert_null(table);
    assert_contains(error.message, path);
    assert_contains(error.message, part);
}

static aom_gain some_gain(uint32_t i)
{
    aom_gain_state state = i % AOM_GAIN_STATES;
    uint32_t time = i / 60 % 5, frequency = i / 20 % 3;
    return (aom_gain){.time = 60000.25 + 1e-9 * time,
                      .interval = 8e-5,
                      .frequency = 1.3e14 + 0.5 * frequency,
                      .bandwidth = 0.5,
                      .value = {state >= AOM_GAIN_DEAD ? NAN : 0.1 * i - 7, 1 / (i + 1.0)},
                      .weight = state >= AOM_GAIN_MIXED ? 0 : i + 0.1,
                      .antenna = i / 2 % 10,
                      .direction = i / 300,
                      .polarisation = i % 2,
                      .state = state,
                      .iterations = 70000 + i,
                      .group = i % 7,
                      .reference = i % 11,
                      .converged = i % 5 == 0};
}

static test_path save_some(const char *folder, uint32_t count)
{
    aom_error error;
    aom_gain_table *table = NULL;
    aom_gain *gains = calloc(count, sizeof *gains);
    assert_non_null(gains);
    for (uint32_t i = 0; i < count; i++)
        gains[i] = some_gain(count - 1 - i);
    test_path path = path_in(folder, "g [1].fits");
    assert_ok(aom_gain_table_create(gains, count, &table, &error));
    assert_ok(aom_gain_table_save(table, path.text, &error));
    assert_int_equal(aom_gain_table_save(table, path_in(folder, "no/such").text, &error), ENOENT);
    aom_gain_table_free(table);
    free(gains);
    return path;
}

static void every_field_survives_a_file(void **state)
{
    aom_error error;
    aom_gain_table *table = NULL;
    assert_ok(aom_gain_table_load(save_some(*state, 600).text, &table, &error));
    size_t count = 0;
    const aom_gain *found = aom_gain_table_gains(table, &count);
    assert_true(count == 600 && aom_gain_table_directions(table) == 2);
    for (uint32_t i = 0; i < count; i++, found++) {
        aom_gain due = some_gain(i);
        assert_true(found->time == due.time && found->interval == due.interval &&
                    found->frequency == due.frequency && found->bandwidth == due.bandwidth &&
                    found->weight == due.weight);
        assert_true(found->antenna == due.antenna && found->direction == due.direction &&
                    found->polarisation == due.polarisation);
        assert_true(found->state == due.state && found->iterations == due.iterations &&
                    found->group == due.group && found->reference == due.reference &&
                    found->converged == due.converged);
        assert_true(isnan(due.value.re) ? isnan(found->value.re)
                                        : hypot(found->value.re - due.value.re,
                                                found->value.im - due.value.im) < 1e-13);
    }
    aom_gain_table_free(table);
}

/* Whoever changes this must raise the version. */
static void version_1_has_these_columns(void **state)
{
    fitsfile *file = written_open(save_some(*state, 20).text);
    char columns[600] = "", *end = columns, key[FLEN_KEYWORD];
    for (int i = 1; i <= (int)written_number(file, "TFIELDS"); i++) {
        snprintf(key, sizeof key, "TTYPE%d", i);
        end += sprintf(end, "%s:", written_text(file, key).text);
        snprintf(key, sizeof key, "TFORM%d", i);
        end += sprintf(end, "%s ", written_text(file, key).text);
    }
    assert_string_equal(
        columns,
        "TIME:D INTERVAL:D FREQ:D BANDWIDTH:D ANTENNA:I DIRECTION:I AMPLITUDE:D PHASE:D WEIGHT:D "
        "ITERATIONS:J GROUP:I REFERENCE:I CONVERGED:L POL:1A STATE:9A NAME:31A ");
    assert_string_equal(written_text(file, "EXTNAME").text, "GAINS");
    assert_true(written_number(file, "GAINVER") == 1);
    assert_true(written_value(file, "ANTENNA", 0) == 1 && written_value(file, "DIRECTION", 0) == 1);
    assert_true(fabs(written_value(file, "PHASE", 0) - atan2(1, -7)) < 1e-15);
    written_close(file);
}

static void another_version_and_a_cut_file_are_refused(void **state)
{
    test_path path = save_some(*state, 600);
    size_t size = 0;
    char *bytes = read_file(path.text, &size), *card = memmem(bytes, size, "GAINVER =", 9);
    assert_true(card && card[29] == '1');
    write_file(path.text, bytes, size - 5760);
    assert_refuses(path.text, EINVAL, "");
    card[29] = '2';
    write_file(path.text, bytes, size);
    assert_refuses(path.text, ENOTSUP, "its GAINVER is 2, and this aomatmul reads only version 1");
    free(bytes);
    assert_refuses(path_in(*state, "absent").text, ENOENT, "");
}

static void tables_of_others_need_few_columns(void **state)
{
    static const char *const cases[][2] = {
        {"= antenna:J Amplitude:E\n2 3\n1 0.5\n", "0.5@0 0.5@0 3@0 3@0"},
        {"= ANTENNA:I POL:2A PHASE:D:deg\n1 yy 20\n1 XX -10\n", "1@-10 1@20"},
        {"= ANTENNA:8A PHASE:D\nb 1\na -\n", "1@57.3 1@57.3 - -"},
        {"= ANTENNA:J PHASE:D NSAMPLES:J TIMESTAMP:D PHASE_ERR:D\n1 1 5 6 7\n", "1@57.3 1@57.3"},
        {"= NAME:8A AMPLITUDE:D WEIGHT:D\n2 - 0\n1 4 9\n", "4@0 4@0 - -"},
        {"= ANTENNA:J AMPLITUDE:D FLAG:L\n1 2 T\n2 3 F\n3 4 -\n", "- - 3@0 3@0 4@0 4@0"},
        {"= ANTENNA:J AMPLITUDE:D Flagged:X\n1 2 F\n2 3 T\n", "2@0 2@0 - -"},
        {"= ANTENNA:J POL:1A AMPLITUDE:D WEIGHT:D flags:I\n1 X -1 5 4\n1 Y 3 5 0\n", "- 3@0"},
        {"= ANTENNA:J FREQ:D:MHz AMPLITUDE:D\n1 200 2\n1 100 3\n", "3@0 3@0 2@0 2@0"},
        {"=OTHER X:D\n1\n=GAINS ANTENNA:J DIRECTION:J AMPLITUDE:D\n1 2 5\n1 1 6\n",
         "6@0 6@0 5@0 5@0"},
    };
    for (size_t i = 0; i < COUNT(cases); i++)
        assert_reads(*state, cases[i][0], cases[i][1]);
}

static void text_is_read_as_people_type_it(void **state)
{
    static const char *const cases[][2] = {
        {"1.5 0\n2 -1", "1.5@0 1.5@0 2@-57.3 2@-57.3"},
        {"1 0 2 1 # X and Y\n\n3\t0\t4\t-1\n", "1@0 2@57.3 3@0 4@-57.3"},
        {"\xef\xbb\xbfname,amplitude,phase (deg),\r\n\"T 1\",2,90,\r\nT2, 3, -45,\r\n",
         "2@90 2@90 3@-45 3@-45"},
        {"Amp;Phase/deg\n1,5;12,5\n", "1.5@12.5 1.5@12.5"},
        {"# phase_deg amplitude\n30 2\n", "2@30 2@30"},
        {"amp_x amp_y phase_x phase_y\n1 2 0 1\n", "1@0 2@57.3"},
        {"# the phases were measured before the amplitudes\n2 1\n", "2@57.3 2@57.3"},
        {"2 5 0\n1 6 0\n", "6@0 6@0 5@0 5@0"},
        {"1 0 nan nan\n", "1@0 -"},
        {"antenna phase_deg\n2 30\n1 40\n", "1@40 1@40 1@30 1@30"},
        {"ant,amplitude\n1,0.5\n2,0.25\n", "0.5@0 0.5@0 0.25@0 0.25@0"},
        {"phase\n1\n", "1@57.3 1@57.3"},
        {"# name phase (deg) amplitude\nT1 3 2\n", "2@3 2@3"},
        {"# phase amplitude\n# phases in degrees\nT1 3 2\n", "2@3 2@3"},
        {"amp_y phase_y amp_x phase_x\n2 1 3 0\n", "3@0 2@57.3"},
        {"Y phase\tY amp\tX phase\tX amp\n1\t2\t0\t3\n", "3@0 2@57.3"},
        {"amp phase ant\n3 0 2\n4 1 1\n", "4@57.3 4@57.3 3@0 3@0"},
        {"angle_deg gain\n3 2\n", "2@3 2@3"},
        {"amp phase(\u00b0)\n2 3\n", "2@3 2@3"},
        {"% amp phi[deg]\n2 3\n", "2@3 2@3"},
        {"# units: degrees\n2 3\n", "2@3 2@3"},
        {"Gains of tonight\n\n,phase,amp\nT1,1,2\n", "2@57.3 2@57.3"},
        {"Antenne Betrag Phase/deg\nT1 2 3\n", "2@3 2@3"},
        {"# Antenna gains\n# phase calibration\n2 1\n", "2@57.3 2@57.3"},
        {"# name amplitude phase\n2 1 3 0\n", "2@57.3 3@0"},
    };
    for (size_t i = 0; i < COUNT(cases); i++)
        assert_reads(*state, cases[i][0], cases[i][1]);
}

static void a_bad_row_is_named_with_its_column(void **state)
{
    static const char *const cases[][2] = {
        {"# nothing\n", "there are no gains"},
        {"1 0\n1 x\n", "line 2, column 2: \"x\" is not a finite number"},
        {"# a\n\na inf 0\n", "line 3, column 2"},
        {"-1 0\n", "line 1, column 1: \"-1\" is a negative amplitude"},
        {"1 90\n", "more than a turn in radians"},
        {"1\n", "line 1 has 1 value;"},
        {"name real imag\nT1 0.6 0.8\n", "line 1 speaks of real and imaginary parts"},
        {"# amp_dB phase\n3 0\n", "line 1: \"amp_dB\" is not read"},
        {"amp phase (turns)\n1 0.25\n", "line 1: \"(turns)\" is not read"},
        {"ant amp amp_err phase phase_err\n1 1 0.1 0 0.1\n", "\"amp_err\" is not read"},
        {"amp phase quality\n1 0 1\n", "line 1 does not tell what the rows' 3 columns are"},
        {"# phase amp\n0 1 0 1\n", "line 1 does not tell what the rows' 4 columns are"},
        {"gain amplitude\n1 2\n", "line 1 does not tell"},
        {"amp_x phase_x amp_x phase_y\n1 0 1 0\n", "line 1 does not tell"},
        {"1 0\n1 0 1 0\n", "line 2 has 4 values, but line 1 has 2"},
        {"a 1 0\na 2 0\n", "line 2, column 1: \"a\" has a line already"},
        {"abcdefghijklmnopqrstuvwxyz0123456 1 0\n", "a name may have 31 characters"},
        {"= ANTENNA:J GAIN:D\n1 1\n", "no column AMPLITUDE or PHASE"},
        {"= ANTENNA:J amp:D PHASE:D\n1 2 1\n", "column amp is not read; name it AMPLITUDE"},
        {"= ANTENNA:J AMPLITUDE:D PHASE_DEG:D\n1 2 1\n", "column PHASE_DEG is not read"},
        {"= ANTENNA:J PHASE:D FLAG:3A\n1 1 yes\n", "column FLAG must hold one logical value"},
        {"= ANTENNA:J PHASE:D FLAG:L FLAGS:J\n1 1 T 0\n", "columns 3 and 4 both hold flags"},
        {"= PHASE:D\n1\n", "no column ANTENNA"},
        {"= ANTENNA:J PHASE:D:turn\n1 1\n", "column PHASE has the unit \"turn\""},
        {"= ANTENNA:J PHASE:D\n1 1\n0 1\n",
         "row 2: column ANTENNA: 0 is not a whole number from 1"},
        {"= ANTENNA:D PHASE:D\n1.5 1\n", "row 1: column ANTENNA: 1.5"},
        {"= ANTENNA:J AMPLITUDE:D WEIGHT:D\n1 - 1\n", "row 1: column AMPLITUDE"},
        {"= ANTENNA:J PHASE:D WEIGHT:D\n1 1 -1\n", "row 1: column WEIGHT"},
        {"= ANTENNA:J PHASE:D TIME:D\n1 1 2460000.5\n", "row 1: column TIME"},
        {"= ANTENNA:J PHASE:D FREQ:D:THz\n1 1 1e29\n", "row 1: column FREQ"},
        {"= ANTENNA:J PHASE:D POL:2A\n1 1 R\n", "row 1: column POL: \"R\" is neither X nor Y"},
        {"= ANTENNA:J PHASE:D STATE:8A\n1 1 fine\n", "row 1: column STATE"},
        {"= ANTENNA:J PHASE:D NAME:8A TIME:D\n1 1 a 1\n1 1 b 2\n",
         "row 2: column NAME: antenna 1 is \"b\""},
        {"= ANTENNA:J PHASE:D\n1 1\n1 2\n", "antenna 1 (X, direction 1) is given twice"},
        {"= ANTENNA:J PHASE:D\n1 1\n3 2\n", "antenna 2 (X, direction 1) is missing"},
        {"= ANTENNA:J PHASE:D POL:1A\n1 1 X\n", "antenna 1 (Y, direction 1) is missing"},
        {"= ANTENNA:J PHASE:D DIRECTION:J\n1 1 2\n", "but no direction 1"},
        {"= ANTENNA:J PHASE:D TIME:D FREQ:D\n1 1 1 5\n1 1 2 5\n1 1 2 6\n",
         "a frequency that the first time lacks"},
        {"=GAINS PHASE:D\n1\n=GAINS PHASE:D\n1\n", "several tables are named GAINS"},
    };
    for (size_t i = 0; i < COUNT(cases); i++)
        assert_refuses(put(*state, cases[i][0]).text, EINVAL, cases[i][1]);

    char many[4 * (AOM_MAX_ANTENNAS + 1) + 1], *end = many;
    for (size_t i = 0; i <= AOM_MAX_ANTENNAS; i++)
        end = stpcpy(end, "1 0\n");
    assert_refuses(put(*state, many).text, EFBIG, "line 2048");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(every_field_survives_a_file),
        scratch_test(version_1_has_these_columns),
        scratch_test(another_version_and_a_cut_file_are_refused),
        scratch_test(tables_of_others_need_few_columns),
        scratch_test(text_is_read_as_people_type_it),
        scratch_test(a_bad_row_is_named_with_its_column),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
