/* UVFITS of other forms than are written here, and damaged ones. Each is one of ours, edited. */
#include <errno.h>
#include <fitsio.h>
#include <string.h>
#include <unistd.h>

#include "base/path.h"
#include "fringe/numbers.h"
#include "support/recording.h"

enum {
    BASELINE = 4, /* among the parameters, from 1 */
    INTTIM = 10
};

typedef struct specimen {
    void *folder;
    test_path path;
    recording made;
    aom_uvfits *file;
    aom_visibilities read;
} specimen;

static void renew(specimen *self)
{
    recording_save(&self->made, self->path.text, NULL);
}

static int setup(void **state)
{
    specimen *self = *state = calloc(1, sizeof *self);
    if (!self || scratch_setup(&self->folder) != 0)
        return -1;
    self->path = path_in(self->folder, "a.uvfits");
    self->made = recording_make(5, 4, 12);
    renew(self);
    return aom_visibilities_create(12, 4, &self->read, NULL);
}

static int teardown(void **state)
{
    specimen *self = *state;
    int code = scratch_teardown(&self->folder);
    aom_uvfits_close(self->file);
    aom_visibilities_free(&self->read);
    recording_free(&self->made);
    free(self);
    return code;
}

/* Replaces the first card that starts so. */
static void set_card(const specimen *self, const char *start, const char *card)
{
    size_t size, at = 0;
    char *bytes = read_file(self->path.text, &size);
    while (at < size && memcmp(bytes + at, start, strlen(start)) != 0)
        at += 80;
    assert_true(at < size);
    memset(bytes + at, ' ', 80);
    for (size_t i = 0; card[i]; i++)
        bytes[at + i] = card[i];
    write_file(self->path.text, bytes, size);
    free(bytes);
}

/* A parameter, or with `hdu` 1 an element of a cell of the antenna table. Rows count from 1. */
static void set_number(const specimen *self, int hdu, long row, int column, long element,
                       double value)
{
    fitsfile *fits;
    int status = 0;
    fits_open_diskfile(&fits, self->path.text, READWRITE, &status);
    fits_movabs_hdu(fits, hdu + 1, NULL, &status);
    if (hdu == 0)
        fits_write_grppar_dbl(fits, row, column, 1, &value, &status);
    else
        fits_write_col_dbl(fits, column, row, element, 1, &value, &status);
    assert_int_equal(fits_close_file(fits, &status), 0);
}

static const aom_observation *load(specimen *self)
{
    aom_error error;
    aom_uvfits_close(self->file);
    assert_ok(aom_uvfits_open(self->path.text, &self->file, &error));
    assert_ok(aom_uvfits_read(self->file, 0, &self->read, &error));
    return aom_uvfits_observation(self->file);
}

static void assert_refused(specimen *self, const char *part)
{
    aom_error error = {0};
    if (aom_uvfits_open(self->path.text, &self->file, &error) == 0)
        fail_because("accepted, in place of: %s", part);
    assert_contains(error.message, self->path.text);
    assert_contains(error.message, part);
    renew(self);
}

static void other_headers_are_followed(void **state)
{
    specimen *self = *state;
    set_card(self, "OBJECT", "BSCALE  = 1.00000E+00");
    set_card(self, "BUNIT", "BZERO   = 0.0");
    set_card(self, "CRPIX4", "CRPIX4  = 3");
    set_card(self, "PTYPE1 ", "PTYPE1  = 'UU---SIN'");
    set_card(self, "PSCAL2", "PSCAL2  = 2");
    set_card(self, "PTYPE6", "PTYPE6  = '_DATE'");
    set_card(self, "PTYPE10", "PTYPE10 = 'OTHER'");
    set_card(self, "TIMSYS", "TIMSYS  = 'IAT'");
    set_card(self, "CRVAL3", "CRVAL3  = -8");
    set_card(self, "CDELT3", "CDELT3  = 1");
    set_card(self, "IAUORDER", "XORIENT = 'east'");
    const aom_observation *seen = load(self);
    const aom_baseline *got = &self->read.baselines[11], *put = &self->made.block.baselines[11];
    assert_true(seen->frequencies[2] == 150e6 && seen->frequencies[0] == 149.92e6);
    assert_true(fabs((seen->date - 60000.75) * 86400 + 37) < 1e-5);
    assert_true(fabs(got->time - 5) < 1e-5 && fabs(got->duration - 2) < 1e-5);
    assert_true(fabs(got->uvw[0] / put->uvw[0] - 1) < 1e-14 &&
                fabs(got->uvw[1] / put->uvw[1] - 2) < 1e-6);
    /* What was written as XX now stands for YX, with X east-west. */
    assert_memory_equal(&self->read.values[AOM_XY], &self->made.block.values[AOM_XX],
                        sizeof(aom_complex));
}

/* With the axes' names exchanged, the second channel's XX is where the first one's YY was. */
static void axes_may_come_in_another_order(void **state)
{
    specimen *self = *state;
    static const char *const cards[][2] = {
        {"CTYPE3", "CTYPE3  = 'FREQ'"},   {"CRVAL3", "CRVAL3  = 1E8"}, {"CDELT3", "CDELT3  = 1E6"},
        {"CTYPE4", "CTYPE4  = 'STOKES'"}, {"CRVAL4", "CRVAL4  = -5"},  {"CDELT4", "CDELT4  = -1"}};
    for (size_t i = 0; i < COUNT(cards); i++)
        set_card(self, cards[i][0], cards[i][1]);
    assert_true(load(self)->frequencies[3] == 103e6);
    assert_true(self->read.values[AOM_PRODUCTS + AOM_XX].re == self->made.block.values[AOM_YY].re);
    assert_true(self->read.values[AOM_YY].re == self->made.block.values[AOM_PRODUCTS + AOM_XX].re);
}

/* On the equator at 90 degrees east, up is +Y, east is -X, and north is +Z. */
static void geocentric_antennas_give_the_site(void **state)
{
    specimen *self = *state;
    set_card(self, "ARRAYX", "ARRAYX  = 0");
    set_card(self, "ARRAYY", "ARRAYY  = 0");
    set_card(self, "ARRAYZ", "ARRAYZ  = 0");
    for (int i = -2; i <= 2; i++) {
        double xyz[] = {10 * i, 6378237 + i, 30 * i};
        for (int k = 0; k < 3; k++)
            set_number(self, 1, i + 3, 2, k + 1, xyz[k]);
    }
    const aom_observation *seen = load(self);
    const aom_antenna *last = &seen->antennas[4];
    assert_true(fabs(seen->longitude - M_PI_2) + fabs(seen->latitude) + fabs(seen->altitude - 100) <
                1e-6);
    assert_true(fabs(last->east + 20) + fabs(last->north - 60) + fabs(last->height - 2) < 1e-6);
}

static void headers_that_cannot_be_followed_are_named(void **state)
{
    static const char *const cases[][3] = {
        {"CRVAL3", "CRVAL3  = -1", "circular feeds"},
        {"CRVAL3", "CRVAL3  = 4", "holds Stokes parameters"},
        {"CRVAL3", "CRVAL3  = -6", "the STOKES axis has -9"},
        {"CDELT3", "CDELT3  = 0", "or has it twice"},
        {"CTYPE4", "CTYPE4  = 'VELO'", "axis 4, \"VELO\" of length 4"},
        {"CTYPE5", "", "has no RA axis"},
        {"CRVAL4", "", "the FREQ axis has no CRVAL4"},
        {"CRVAL4", "CRVAL4  = 'high'", "the keyword CRVAL4 is \"high\""},
        {"CDELT4", "CDELT4  = -1E8", "channel 3 is at -5e+07 Hz"},
        {"OBJECT", "CUNIT4  = 'MHz'", "the FREQ axis is in \"MHz\""},
        {"CRVAL6", "CRVAL6  = 100", "beyond a pole"},
        {"PTYPE4", "PTYPE4  = 'ANTENNA1'", "has no parameter BASELINE"},
        {"PTYPE8", "", "parameter 8 has no name"},
        {"PTYPE1 ", "PTYPE1  = 'UU---NCP'", "has UU---NCP"},
        {"BITPIX", "BITPIX  = 32", "holds integers"},
        {"OBJECT", "BSCALE  = ''", "its BSCALE is not 1"},
        {"OBJECT", "BZERO   = 0.5", "its BZERO is not 0"},
        {"EXTNAME", "EXTNAME = 'AIPS XX'", "has no table of antennas"},
        {"TTYPE2", "TTYPE2  = 'XYZ'", "has no column STABXYZ"},
        {"FRAME", "FRAME   = 'MCMF'", "on the Moon"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        set_card(*state, cases[i][0], cases[i][1]);
        assert_refused(*state, cases[i][2]);
    }
}

/* cfitsio would allocate by a count of columns that it never read. */
static void a_garbled_table_is_kept_from_cfitsio(void **state)
{
    set_card(*state, "XTENSION", "XTENSIONN='BINTABLE'");
    set_card(*state, "NAXIS1  =                   54", "NAXIS1  = x");
    assert_refused(*state, "a table's sizes are missing or out of range");
}

static void a_bad_row_is_named(void **state)
{
    static const struct {
        int hdu, row, column;
        double value;
        const char *message;
    } cases[] = {
        {0, 7, 2, NAN, "row 7, parameter VV: nan"},
        {0, 7, 5, 1e20, "row 7, parameter DATE"},
        {0, 3, INTTIM, -1, "row 3, parameter INTTIM: -1"},
        {0, 12, BASELINE, 256 + 6, "row 12, parameter BASELINE: AIPS AN has no antenna 6"},
        {0, 2, BASELINE, 258.01, "several subarrays: row 1 is of 1, and row 2 of 2"},
        {1, 4, 2, INFINITY, "AIPS AN, row 4, column STABXYZ"},
        {1, 4, 3, 2, "AIPS AN, rows 2 and 4, column NOSTA: both are 2"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        set_number(*state, cases[i].hdu, cases[i].row, cases[i].column, 1, cases[i].value);
        assert_refused(*state, cases[i].message);
    }
}

static void a_file_that_is_not_whole_is_refused(void **state)
{
    specimen *self = *state;
    aom_error error;
    size_t size;
    free(read_file(self->path.text, &size));
    for (size_t left = 1440; left < size; left += 1440) {
        assert_int_equal(truncate(self->path.text, (off_t)left), 0);
        assert_refused(self, "truncated");
    }
    load(self);
    assert_int_equal(aom_uvfits_read(self->file, 1, &self->read, &error), EINVAL);
    assert_int_equal(
        aom_uvfits_read_baselines(self->file, SIZE_MAX, 2, self->read.baselines, &error), EINVAL);
    assert_int_equal(truncate(self->path.text, 2880), 0);
    assert_int_equal(aom_uvfits_read(self->file, 0, &self->read, &error), EBUSY);
    assert_contains(error.message, "changed while it was being read");
}

/* One row of zeros, without tables. */
static void write_outline(const specimen *self, long parameters, long products, long channels)
{
    static const char *const names[] = {"COMPLEX", "STOKES", "FREQ", "RA", "DEC"};
    fitsfile *fits;
    int status = 0;
    unlink(self->path.text);
    fits_create_diskfile(&fits, self->path.text, &status);
    fits_write_grphdr(fits, true, FLOAT_IMG, 6, (long[]){0, 3, products, channels, 1, 1},
                      parameters, 1, true, &status);
    for (int i = 0; i < 5; i++) {
        fits_write_key_str(fits, aom_path_format("CTYPE%d", i + 2).text, names[i], NULL, &status);
        fits_write_key_lng(fits, aom_path_format("CRVAL%d", i + 2).text, -5, NULL, &status);
        fits_write_key_lng(fits, aom_path_format("CDELT%d", i + 2).text, -1, NULL, &status);
    }
    fits_write_img_flt(fits, 1, 3 * products * channels, 1, &(float){0}, &status);
    assert_int_equal(fits_close_file(fits, &status), 0);
}

static void sizes_are_limited(void **state)
{
    specimen *self = *state;
    fitsfile *fits;
    int status = 0;
    fits_open_diskfile(&fits, self->path.text, READWRITE, &status);
    fits_movabs_hdu(fits, 2, NULL, &status);
    fits_insert_rows(fits, 5, AOM_MAX_ANTENNAS + 1 - 5, &status);
    assert_int_equal(fits_close_file(fits, &status), 0);
    assert_refused(self, "has 2048 antennas; the limit is 2047");
    write_outline(self, 5, 1, AOM_MAX_CHANNELS + 1);
    assert_refused(self, "has 65537 channels; the limit is 65536");
    write_outline(self, 5, 4, AOM_MAX_CHANNELS + 1);
    assert_refused(self, "more than the limit of 65536 channels");
    write_outline(self, 129, 1, 1);
    assert_refused(self, "129 parameters; the limits are 2147483647 and 128");
}

#define specimen_test(test) cmocka_unit_test_setup_teardown(test, setup, teardown)

int main(void)
{
    const struct CMUnitTest tests[] = {
        specimen_test(other_headers_are_followed),
        specimen_test(axes_may_come_in_another_order),
        specimen_test(geocentric_antennas_give_the_site),
        specimen_test(headers_that_cannot_be_followed_are_named),
        specimen_test(a_garbled_table_is_kept_from_cfitsio),
        specimen_test(sizes_are_limited),
        specimen_test(a_bad_row_is_named),
        specimen_test(a_file_that_is_not_whole_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
