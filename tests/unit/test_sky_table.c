/* Sky tables in FITS. */
#include <errno.h>
#include <fitsio.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include <aomatmul/sky.h>

#include "fringe/files/sky_terms.h"
#include "fringe/numbers.h"
#include "support/fits_tables.h"
#include "support/testing.h"

static const char full[] =
    "=MAIN NAME:8A RA:D DEC:D COMP_TYPE:1A MAJOR_DC:D MINOR_DC:D PA_DC:D MOD_TYPE:3A "
    "NORM_COMP_PL:D "
    "ALPHA_PL:D NORM_COMP_CPL:D ALPHA_CPL:D CURVE_CPL:D INT_FLX200:D INT_FLX076.5:D "
    "INT_FLX_WIDE:4A "
    "V_MOD_TYPE:3A V_POL_FRAC:D LIN_MOD_TYPE:3A LIN_POL_FRAC:D RM:D INTR_POL_ANGLE:D\n"
    "left 1 -2 S 0.5 0.25 30 nan - - - - - 7 -1.5 x - - - - - -\n"
    "dot 3 4 P - - - pl 2.5 -0.75 - - - 9 9 x pf 0.125 - inf - -\n"
    "blob 5 6 G 2 1 -10 cpl - - -4 0.5 0.375 - - x - 1 pf 0.25 12 1.5\n"
    "right 7 8 S 3 3 0 nan - - - - - - 6 x - - - - - -\n"
    "=SHAPELET NAME:8A N1:K N2:K COEFF:D\n"
    "right 0 0 1\n"
    "left 2 100 0.5\n"
    "right 1 0 -2\n";

/* The shape; RA, DEC, the widths and their angle; the law; the polarisation; points; terms. */
static const char full_read[] = "P 3 4 0 0 0 | 2.5 -0.75 0 | 0.125 0 0 0\n"
                                "G 5 6 2 1 -10 | -4 0.5 0.375 | 0 0.25 12 1.5\n"
                                "S 1 -2 0.5 0.25 30 | 0 0 0 | 0 0 0 0 76.5:-1.5 200:7 (2,100,0.5)\n"
                                "S 7 8 3 3 0 | 0 0 0 | 0 0 0 0 76.5:6 (0,0,1) (1,0,-2)\n";

static int print_chunk(void *out, const aom_component *components, size_t count, aom_error *error)
{
    (void)error;
    for (const aom_component *c = components; c < components + count; c++) {
        char shape = "PGS"[c->shape];
        fprintf(out, "%c %g %g %g %g %g | %g %g %g | %g %g %g %g", shape, c->ra / AOM_DEGREE,
                c->dec / AOM_DEGREE, c->major / AOM_DEGREE, c->minor / AOM_DEGREE,
                c->angle / AOM_DEGREE, c->flux, c->index, c->curvature, c->circular, c->linear,
                c->rotation_measure, c->linear_angle);
        for (size_t i = 0; i < c->point_count; i++)
            fprintf(out, " %g:%g", c->points[i].frequency / 1e6, c->points[i].flux);
        for (size_t i = 0; i < c->term_count; i++)
            fprintf(out, " (%d,%d,%g)", c->terms[i].n1, c->terms[i].n2, c->terms[i].coefficient);
        fputc('\n', out);
    }
    return 0;
}

static test_path write_tables(const char *folder, const char *text)
{
    test_path path = path_in(folder, "sky.fits");
    assert_int_equal(fits_tables_write(path.text, text), 0);
    return path;
}

static void assert_reads(const char *folder, const char *text, const char *expected)
{
    aom_error error;
    aom_sky *sky;
    char printed[1000] = "";
    FILE *out = fmemopen(printed, sizeof printed, "w");
    assert_ok(aom_sky_open(write_tables(folder, text).text, &sky, &error));
    assert_ok(aom_sky_read(sky, 100, print_chunk, out, &error));
    aom_sky_close(sky);
    fclose(out);
    assert_string_equal(printed, expected);
}

static void assert_refused(const char *path, const char *part)
{
    aom_error error = {0};
    aom_sky *sky;
    if (aom_sky_open(path, &sky, &error) == 0)
        fail_because("accepted, in place of: %s", part);
    assert_null(sky);
    assert_contains(error.message, path);
    assert_contains(error.message, part);
}

static void every_spelling_gives_the_same_sky(void **state)
{
    static const char *const changes[][2] = {
        {"NAME", "Name"},
        {"RA:D DEC:D", "ra:J dec:I"},
        {":D", ":E"},
        {"INT_FLX", "int_flx"},
        {"N1:K N2:K", "n1:D n2:B"},
        {"=SHAPELET", "="},
        {"=MAIN", "="},
        {" S ", " s "},
        {"cpl", "CPL"},
        {"nan", "NaN"},
        {" pl ", " ~pl "},
        {"pf", "PF"},
        {"\nleft 2", "\n~left~~ 2"},
        {"RA:D", "RA:D:degrees"},
        {"=SHAPELET", "=OTHER A:D\n1\n=shapelet"},
    };
    assert_reads(*state, full, full_read);
    for (size_t i = 0; i < COUNT(changes); i++) {
        char *text = text_replaced(full, changes[i][0], changes[i][1]);
        assert_reads(*state, text, full_read);
        free(text);
    }
}

static void columns_that_no_row_needs_may_be_absent(void **state)
{
    assert_reads(*state, "= RA:D DEC:D NORM_COMP_PL:D ALPHA_PL:D V_POL_FRAC:D\n1 90 3 -1 0.5\n",
                 "P 1 90 0 0 0 | 3 -1 0 | 0.5 0 0 0\n");
    assert_reads(
        *state,
        "= RA:D:arcmin DEC:D:rad COMP_TYPE:8A MAJOR_DC:D:mas MINOR_DC:D:mas INT_FLX1.5e8:D:mJy "
        "LIN_MOD_TYPE:2A LIN_POL_FRAC:D\n30 0 Gaussian 3600 3600 250 pf 1\n",
        "G 0.5 0 0.001 0.001 0 | 0 0 0 | 0 1 0 0 1.5e+08:0.25\n");
    assert_reads(
        *state,
        "= RA:D DEC:D INT_FLX1:D:Jy/beam V_POL_FRAC:D:% LIN_POL_FRAC:D:10**-2 RM:D:deg/m2\n"
        "1 2 3 5 30 180\n",
        "P 1 2 0 0 0 | 0 0 0 | 0.05 0.3 3.14159 0 1:3\n");
    assert_reads(*state, "= RA:D DEC:D INT_FLX1:D V_POL_FRAC:E:%\n1 2 3 -100\n",
                 "P 1 2 0 0 0 | 0 0 0 | -1 0 0 0 1:3\n");
}

static void a_law_may_have_its_own_reference_frequency(void **state)
{
    static const char *const halved = "P 1 2 0 0 0 | 4 -1 0 | 0 0 0 0\n",
                             *const kept = "P 1 2 0 0 0 | 8 -1 0 | 0 0 0 0\n";
    const struct {
        const char *columns, *cells, *read, *refusal;
    } cases[] = {
        {"REF_FREQ:D", "1e8", .read = halved},
        {"reference_frequency:E:GHz", "0.1", .read = halved},
        {"RefFreq_MHz:J", "100", .read = halved},
        {"NU_0:D", "200", .read = kept},
        {"REF_FREQ:D", "-", .read = kept},
        {"REF_FREQ_ERR:D", "5", .read = kept},
        {"REF_FREQ:D", "1.4", .refusal = "row 1, column REF_FREQ: 1.4 may be MHz or GHz"},
        {"REF_FREQ:D:Hz", "0", .refusal = "row 1, column REF_FREQ: 0 is no frequency"},
        {"REF_FREQ:D:THz", "1e300", .refusal = "is out of range"},
        {"REF_FREQ:D:m", "2", .refusal = "column REF_FREQ has the unit \"m\""},
        {"REF_FREQ:D NU0:D", "1e8 1e8", .refusal = "both give the reference frequency"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        char text[200];
        snprintf(text, sizeof text, "= RA:D DEC:D NORM_COMP_PL:D ALPHA_PL:D %s\n1 2 8 -1 %s\n",
                 cases[i].columns, cases[i].cells);
        if (cases[i].read)
            assert_reads(*state, text, cases[i].read);
        else
            assert_refused(write_tables(*state, text).text, cases[i].refusal);
    }
    /* 8 / 2 exp(ln(2)^2 / 2) and ln(2) - 1. A list has no use for the cell. */
    assert_reads(*state,
                 "= RA:D DEC:D NORM_COMP_CPL:D ALPHA_CPL:D CURVE_CPL:D INT_FLX50:D REF_FREQ:D\n"
                 "1 2 8 -1 0.5 - 1e8\n1 2 - - - 3 0\n",
                 "P 1 2 0 0 0 | 5.08615 -0.306853 0.5 | 0 0 0 0\n"
                 "P 1 2 0 0 0 | 0 0 0 | 0 0 0 0 50:3\n");
}

static void a_bad_cell_is_named_by_row_and_column(void **state)
{
    static const char *const cases[][3] = {
        {"dot 3", "dot -", "row 2 (dot), column RA: is empty"},
        {"blob 5 6", "blob 5 91", "row 3 (blob), column DEC: 91 is beyond a pole"},
        {" P ", " X ", "row 2 (dot), column COMP_TYPE: \"X\" is no type"},
        {"G 2 1", "G 2 -1", "row 3 (blob), column MINOR_DC: the width -1"},
        {"1 -10", "1 -", "row 3 (blob), column PA_DC: is empty"},
        {" pl ", " sed ", "row 2 (dot), column MOD_TYPE: \"sed\" is no type"},
        {"ALPHA_PL", "ALFA_PL", "row 2 (dot), column ALPHA_PL: a power law needs this column"},
        {"0.375", "inf", "row 3 (blob), column CURVE_CPL: is infinite"},
        {"7 -1.5", "7 inf", "row 1 (left), column INT_FLX076.5: is infinite"},
        {"- 6 x", "- - x", "row 4 (right), column MOD_TYPE: \"nan\" means a list"},
        {"pf 0.125", "pl 0.125", "row 2 (dot), column V_MOD_TYPE: polarisation of the type \"pl\""},
        {"pf 0.25", "nan 0.25", "row 3 (blob), column LIN_MOD_TYPE: polarisation of the type"},
        {"pf 0.125", "pf -1.5", "row 2 (dot), column V_POL_FRAC: the fraction -1.5 is more"},
        {"pf 0.25", "pf 25", "row 3 (blob), column LIN_POL_FRAC: the fraction 25 is more"},
        {"0.25 12", "0.25 -", "row 3 (blob), column RM: is empty"},
        {"COMP_TYPE", "KIND", "row 1 (left), column COMP_TYPE: a component with a width"},
        {" MOD_TYPE", " LAW", "row 2 (dot), column MOD_TYPE: a row with several spectra"},
        {"left 1", "- 1", "row 1, column NAME: a shapelet needs a name"},
        {"left 1", "right 1", "rows 1 and 4, column NAME: both shapelets are \"right\""},
        {"2 100", "2 101", "shapelet terms (HDU 2), row 2, column N2: 101 is no order"},
        {"0 -2", "0 -", "shapelet terms (HDU 2), row 3, column COEFF: is empty"},
        {"left 2", "dot 2", "row 2, column NAME: no shapelet is named \"dot\""},
        {"left 2", "right 2", "row 1, column NAME: the shapelet \"left\" has no terms"},
        {"N1:K", "N:K", "has no column N1"},
        {"DEC:D", "DECL:D", "has no column DEC"},
        {"DEC:D", "ra:D", "columns 2 and 3 of HDU 1 are both named RA"},
        {"RA:D", "RA:9A", "column RA has the format 9A"},
        {"RA:D", "RA:2D", "column RA has the format 2D"},
        {"RA:D", "RA:D:hourangle", "column RA has the unit \"hourangle\""},
        {"NORM_COMP_PL:D", "NORM_COMP_PL:D:Jy/sr", "has the unit \"Jy/sr\""},
        {"V_MOD_TYPE", "v_norm_comp_pl", "column v_norm_comp_pl: polarised fluxes with a law"},
        {"LIN_MOD_TYPE", "Q_INT_FLX200", "column Q_INT_FLX200: polarised fluxes"},
        {"NAME:8A RA", "NAME:300A RA", "text of up to 255 characters"},
        {"FLX076.5", "FLX200.0", "are for the same frequency"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        char *text = text_replaced(full, cases[i][0], cases[i][1]);
        assert_refused(write_tables(*state, text).text, cases[i][2]);
        free(text);
    }
}

static void a_file_that_is_not_whole_is_refused(void **state)
{
    assert_refused(write_tables(*state, "").text, "has no table of components");
    assert_refused(write_tables(*state, "= RA:D DEC:D").text, "has no rows");
    test_path path = write_tables(*state, full);
    assert_int_equal(truncate(path.text, 5 * 2880 + 40), 0);
    assert_refused(path.text, "truncated");
    assert_int_equal(truncate(path.text, (off_t)4 * 2880), 0);
    assert_refused(path.text, "no second table holds its terms");
    write_file(path.text, "1 2 3\n", 6);
    assert_refused(path.text, "is not a FITS file");

    aom_error error;
    aom_sky *sky;
    FILE *out = tmpfile();
    assert_ok(aom_sky_open(write_tables(*state, full).text, &sky, &error));
    assert_int_equal(truncate(path.text, 2880), 0);
    assert_int_equal(aom_sky_read(sky, 10, print_chunk, out, &error), EBUSY);
    assert_contains(error.message, "changed while it was being read");
    aom_sky_close(sky);
    fclose(out);
}

typedef struct totals {
    size_t parts, wholes;
    double flux, weighted;
} totals;

static int add_chunk(void *context, const aom_component *components, size_t count, aom_error *error)
{
    (void)error;
    totals *sum = context;
    for (const aom_component *each = components; each < components + count; each++) {
        sum->parts++;
        sum->wholes += !each->continued;
        sum->flux += each->continued ? 0 : each->flux;
        for (size_t i = 0; i < each->term_count; i++)
            sum->weighted += each->flux * each->terms[i].coefficient;
    }
    return 0;
}

static totals total_of(const char *path, size_t most, aom_sky_info *info)
{
    aom_error error;
    aom_sky *sky;
    totals sum = {0};
    assert_ok(aom_sky_open(path, &sky, &error));
    *info = *aom_sky_describe(sky);
    assert_ok(aom_sky_read(sky, most, add_chunk, &sum, &error));
    aom_sky_close(sky);
    return sum;
}

/* More terms than are sorted at once. */
static void shuffled_terms_find_their_shapelets(void **state)
{
    char *text;
    double weighted = 0;
    uint64_t seed = 1;
    FILE *out = open_memstream(&text, &(size_t){0});
    fputs("= NAME:5A RA:E DEC:E COMP_TYPE:A MAJOR_DC:E MINOR_DC:E PA_DC:E NORM_COMP_PL:E "
          "ALPHA_PL:E\n",
          out);
    for (int i = 0; i < 600; i++)
        fprintf(out, "s%d 0 0 %c 1 1 0 %d 0\n", i, "SP"[i % 2], i);
    fputs("= NAME:5A N1:I N2:I COEFF:E\n", out);
    for (int i = 0; i < 70000; i++) {
        unsigned owner = random_next(&seed) % 300 * 2;
        fprintf(out, "s%u 1 2 %d\n", owner, i);
        weighted += (double)owner * i;
    }
    fclose(out);
    test_path path = write_tables(*state, text);
    free(text);
    aom_sky_info info;
    totals sum = total_of(path.text, 1000, &info);
    assert_true(info.points == 300 && info.shapelets == 300 && info.terms == 70000);
    assert_true(sum.wholes == 600 && sum.flux == 599 * 300 && sum.weighted == weighted);
    assert_in_range(sum.parts, 600, 300 + 2 * 300 + 71);
}

static void the_shapelets_are_limited(void **state)
{
    (void)state;
    aom_error error;
    aom_sky_terms terms = {0};
    for (size_t i = 0; i < AOM_MAX_TABLE_SHAPELETS; i++)
        assert_ok(aom_sky_terms_expect(&terms, "s", i, &error));
    assert_int_equal(aom_sky_terms_expect(&terms, "s", 0, &error), EFBIG);
    assert_contains(error.message, "limit of 1000000 shapelets");
    aom_sky_terms_free(&terms);
}

static void the_fornax_a_models_are_read(void **state)
{
    (void)state;
    aom_sky_info info;
    totals sum =
        total_of(data_file("interferometry-data/fornax_a_points_gaussians.fits").text, 999, &info);
    assert_true(info.points == 4544 && info.gaussians == 1736 && fabs(sum.flux - 468) < 0.5);
    assert_true(fabs(info.ra / AOM_DEGREE - 50.67) + fabs(info.dec / AOM_DEGREE + 37.2) < 0.2);
    sum = total_of(data_file("interferometry-data/fornax_a_shapelets.fits").text, 999, &info);
    assert_true(info.gaussians == 5 && info.shapelets == 2 && info.terms == 7656 &&
                sum.wholes == 7);
}

static void woden_samples_are_valid_without_their_bad_row(void **state)
{
    static const char *const names[] = {"interferometry-data/three_components_power.fits",
                                        "interferometry-data/three_components_list.fits"};
    for (size_t i = 0; i < COUNT(names); i++) {
        test_path given = data_file(names[i]), mended = path_in(*state, "mended.fits");
        assert_refused(given.text, "row 3, column N2: -15 is no order");
        size_t size;
        char *bytes = read_file(given.text, &size);
        write_file(mended.text, bytes, size);
        free(bytes);
        fitsfile *fits;
        int status = 0;
        fits_open_diskfile(&fits, mended.text, READWRITE, &status);
        fits_movabs_hdu(fits, 3, NULL, &status);
        fits_delete_rows(fits, 3, 1, &status);
        assert_int_equal(fits_close_file(fits, &status), 0);
        aom_sky_info info;
        assert_int_equal(total_of(mended.text, 2, &info).wholes, 3);
        assert_true(info.points == 1 && info.gaussians == 1 && info.shapelets == 1 &&
                    info.terms == 3);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(every_spelling_gives_the_same_sky),
        scratch_test(columns_that_no_row_needs_may_be_absent),
        scratch_test(a_law_may_have_its_own_reference_frequency),
        scratch_test(a_bad_cell_is_named_by_row_and_column),
        scratch_test(a_file_that_is_not_whole_is_refused),
        scratch_test(shuffled_terms_find_their_shapelets),
        cmocka_unit_test(the_shapelets_are_limited),
        cmocka_unit_test(the_fornax_a_models_are_read),
        scratch_test(woden_samples_are_valid_without_their_bad_row),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
