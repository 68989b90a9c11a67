/* Layouts of arrays, as people type them. */
#include <stdio.h>
#include <string.h>

#include <aomatmul/visibility.h>

#include "support/testing.h"

#define PLACES(first, second) first " 1.5 -2 0.25; " second " 10 20 0; "

typedef struct reading {
    char text[sizeof(aom_error)];
} reading;

/* The antennas, or else the error. */
static reading read_text(const char *folder, const char *text)
{
    test_path path = path_in(folder, "layout.txt");
    reading result = {""};
    aom_antennas antennas;
    aom_error error;
    write_file(path.text, text, strlen(text));
    if (aom_antennas_load(path.text, &antennas, &error) != 0) {
        assert_null(antennas.at);
        assert_contains(error.message, path.text);
        snprintf(result.text, sizeof result.text, "%s", error.message);
        return result;
    }
    FILE *out = fmemopen(result.text, sizeof result.text, "w");
    for (const aom_antenna *each = antennas.at; each < antennas.at + antennas.count; each++)
        fprintf(out, "%s %g %g %g; ", each->name, each->east, each->north, each->height);
    fclose(out);
    aom_antennas_free(&antennas);
    return result;
}

static void check_all(const char *folder, const char *const *texts, const char *expected)
{
    for (; *texts; texts++) {
        reading got = read_text(folder, *texts);
        if (strcmp(got.text, expected) != 0)
            fail_because("%s\ngave: %s", *texts, got.text);
    }
}

static void separators_comments_and_titles_change_nothing(void **state)
{
    static const char *const texts[] = {
        "1.5 -2 0.25\n10 20 0",
        "\ufeff1.5,-2,.25\r\n\r\n+10, 2e1, 0,\r\n,,,\r\n",
        "  1.5\t\t-2 0.25\r10,20,0\r",
        "# the array\n% more\n1.5 -2 0.25 # first\n// none\n10,20,0# second\n",
        "1,5;-2;0,25\n10;20;0\n",
        "1,5 -2 0,25\n10 20 0\n",
        "sep=,\n\"1,5\",\"-2\",\"0,25\"\n10,20,0\n",
        "1.5\u00a0\u22122 0.25;\n10 20 0;\n",
        "North arm, phase 2\nSurveyed 2024-03-01 12:00\n2\n\n1.5 -2 0.25\n10 20 0\n",
        "# columns: east, north and height (m)\n1.5 -2 0.25\n10 20 0\n",
        "# east, north and height, in metres\n1.5 -2 0.25\n10 20 0\n",
        "# name east north height\n1.5 -2 0.25\n10 20 0\n",
        "# all in 3 km, at 21 cm; angles in degrees\n1.5 -2 0.25\n10 20 0\n",
        "# east north height (m)\n1.5 -2 0.25\n10 20 0\n",
        "# coordsys=LOC (local tangent plane)\n# x y z diam\n1.5 -2 0.25 12\n10 20 0 12\n",
        "Ost Nord Hoehe\n1.5 -2 0.25\n10 20 0\n",
        ",,1.5,-2,0.25\n,,10,20,0\n",
        NULL};
    check_all(*state, texts, PLACES("A1", "A2"));
}

static void a_header_gives_the_order_and_the_units(void **state)
{
    static const char *const texts[] = {
        "north east height\n-2 1.5 0.25\n20 10 0\n",
        "# N E U\n-2 1.5 0.25\n20 10 0\n",
        "Height (m)  East (km)  North [cm]\n0.25 0.0015 -200\n0 0.01 2000\n",
        "# heights in mm\neast(m) north(m) up(mm)\n1.5 -2 250\n10 20 0\n",
        "z_mm,x_m,y_m,diameter\n250,1.5,-2,8\n0,10,20,8\n",
        "east north up\nm m mm\n-----\n1.5 -2 250\n10 20 0\n",
        "| Y | X | Z |\n|---|---|---|\n| -2 | 1.5 | 0.25 |\n| 20 | 10 | 0 |\n",
        "east,north,height,name,notes\n1.5,-2,0.25,,\n10,20,0,,spare\n",
        NULL};
    check_all(*state, texts, PLACES("A1", "A2"));
    assert_string_equal(read_text(*state, "name north east\nA 1 2\n").text, "A 2 1 0; ");
}

static void names_may_come_first_or_last(void **state)
{
    check_all(*state,
              (const char *[]){"E1 1.5 -2 0.25\nN1 10 20 0\n", "1.5,-2,0.25,E1\n10,20,0,N1\n",
                               "E1: 1.5, -2, 0.25\nN1\t10,20,0\n",
                               "id,north,east,height,name\n4,-2,1.5,0.25,E1\n9,20,10,0,N1\n",
                               "east north height\nE1 1.5 -2 0.25\nN1 10 20 0\n",
                               ",east,north,height\nE1,1.5,-2,0.25\nN1,10,20,0\n", NULL},
              PLACES("E1", "N1"));
    check_all(*state,
              (const char *[]){"Tile 1\t1.5\t-2\t0.25\nTile 2\t10\t20\t0\n",
                               "Tile 1, 1.5, -2, 0.25\n\"Tile 2\" 10 20 0\n", NULL},
              PLACES("Tile 1", "Tile 2"));
    check_all(*state,
              (const char *[]){"0 1.5 -2 0.25\n1 10 20 0\n", "1.5 -2 0.25 0\n10 20 0 1\n",
                               "x y z ant\n1.5 -2 0.25 0\n10 20 0 1\n", NULL},
              PLACES("0", "1"));
    assert_string_equal(read_text(*state, "11 1.5 -2 0.25\n21 10.0 20 0\n").text,
                        PLACES("11", "21"));
}

static void faults_and_doubts_are_named(void **state)
{
    static const char *const cases[][2] = {
        {"1 2 3\n\n# note\n4 5.O 6\n", "line 4, column 2 (north): \"5.O\" is not a finite number"},
        {"1 2.O 3\n4 5 6\n", "line 1, column 2 (north)"},
        {"A 1 2 3\nB 4 5 nan\n", "line 2, column 4 (height): \"nan\""},
        {"1 2 1e999\n", "line 1, column 3 (height)"},
        {"1 2 1.#INF\n", "line 1, column 3 (height)"},
        {"1,,3\n4,5,6\n", "line 1, column 2 (north): is missing"},
        {"1 2\n3 4 5\n6 7 8\n", "line 1, column 3: is missing"},
        {"A 2.5\nB 3 4 5\n", "line 1, column 3: is missing"},
        {"A\",1,2,3\nB,3,4,5\n", "line 1, column 2: is missing"},
        {"UT1 tbd tbd 0\n# note\nUT2 4 5 6\n", "line 1, column 2: \"UT1\" seems to be an antenna"},
        {"The array\nUT1 10\nUT2 4 5 6\n", "line 2, column 2: \"UT1\" seems to be an antenna"},
        {"1 2 3\n4 5 6 7\n", "line 2, column 4: \"7\" is beyond"},
        {"1 2 3\nthe end\n", "line 2, column 3: is missing"},
        {"east north height\nx\n1 2 3\n", "line 2, column 2: is missing"},
        {"id east north height\n1 2 3\n2 5 6\n", "line 2, column 4: is missing"},
        {"Tile 1,1,2,3\nTile 2,5,6\n", "line 2, column 4: is missing"},
        {"1 2\n3 4\n", "a row has east, north and height"},
        {"Tile 1 1 2 3\n", "put quotes around a name with spaces"},
        {"0 0 0 8\n10 5 0 8\n", "nothing tells which are east, north and height"},
        {"1,234\t5\t6\n",
         "line 1, column 1 (east): the comma may be decimal or separate thousands"},
        {"1.5;2,5;0\n", "line 1, column 2 (north): other numbers have a decimal point"},
        {"A 1 2 3\nB 4 5 6\nA 7 8 9\n",
         "line 3, column 1 (name): \"A\" already names the antenna in line 1"},
        {"A 1 2 3\nB 4 5 6\nTotal 5 7 9\n", "seems to sum the table up"},
        {"a_name_of_thirty_two_characters_ 1 2 3\n", "limit of 31 bytes"},
        {"lat lon height\n1 2 3\n", "line 1: the header has no column \"east\""},
        {"east north size\n1 2 3\n", "no column \"height\""},
        {"east x height\n1 2 3\n", "columns 1 and 2 both name the same coordinate"},
        {"east(deg) north(deg) up\n1 2 3\n", "line 1, column 1: give \"east(deg)\" in m"},
        {"# columns are north, east and up\n1 2 3\n", "line 1 seems to give another order"},
        {"# east, north and height in km, roughly\n1 2 3\n", "another order or unit"},
        {"# units: km\n1 2 3\n", "line 1 seems to give another unit"},
        {"east north height\n# all in feet\n1 2 3\n", "line 2 seems to give another unit"},
        {"# east north height (km)\n1 2 3\n", "may be that column's or all columns'"},
        {"-2559454 5095372 -2849057\n", "geocentric"},
        {"-2559454 5095372 -2849057\n0 0 0\n-2559400 5095300 -2849000\n", "geocentric"},
        {"# observatory=VLA\n# coordsys=XYZ\n# x y z diam pad\n-401 -270 590 25 W09\n",
         "line 2: positions with coordsys=XYZ are not read"},
        {"#COORDSYS = utm\n627801 7453100 5029\n", "line 1: positions with coordsys=utm"},
        {"east north height\n", "has no antennas"},
        {"", "the file is empty"},
        {"SIMPLE  =                    T", "is a FITS file"},
        {"\377\3761", "UTF-16"},
        {"1 2 3\n\x01", "line 2 has a control character"},
    };
    for (size_t i = 0; i < COUNT(cases); i++)
        assert_contains(read_text(*state, cases[i][0]).text, cases[i][1]);
}

static void sizes_are_limited(void **state)
{
    static char text[8 * (AOM_MAX_ANTENNAS + 1)];
    char *end = text;
    for (int i = 0; i < AOM_MAX_ANTENNAS; i++)
        end = stpcpy(end, "1 2 3\n");
    assert_contains(read_text(*state, text).text, "A1 1 2 3; A2 1 2 3; ");
    stpcpy(end, "1 2 3\n");
    assert_contains(read_text(*state, text).text,
                    "line 2048: there are more than the limit of 2047");
    snprintf(text, sizeof text, "#%02000d\n1 2 3 #%02000d\n", 0, 0);
    assert_string_equal(read_text(*state, text).text, "A1 1 2 3; ");
    snprintf(text, sizeof text, "1 2 %02000d\n", 3);
    assert_contains(read_text(*state, text).text, "line 1 is longer than the limit");
}

static void real_layouts_are_read(void **state)
{
    (void)state;
    aom_error error;
    aom_antennas antennas;
    assert_ok(aom_antennas_load(data_file("interferometry-data/mwa_128_enh.txt").text, &antennas,
                                &error));
    assert_int_equal(antennas.count, 128);
    for (size_t i = 0; i < antennas.count; i++)
        assert_in_range((unsigned)antennas.at[i].height, 360, 390);
    aom_antennas_free(&antennas);
    assert_ok(aom_antennas_load(data_file("interferometry-data/eda2_255_enh.txt").text, &antennas,
                                &error));
    assert_int_equal(antennas.count, 255);
    assert_string_equal(antennas.at[254].name, "A255");
    aom_antennas_free(&antennas);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(separators_comments_and_titles_change_nothing),
        scratch_test(a_header_gives_the_order_and_the_units),
        scratch_test(names_may_come_first_or_last),
        scratch_test(faults_and_doubts_are_named),
        scratch_test(sizes_are_limited),
        cmocka_unit_test(real_layouts_are_read),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
