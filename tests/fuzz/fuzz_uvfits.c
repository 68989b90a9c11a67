/* UVFITS, read and then copied as `solve` does. */
#include <fcntl.h>
#include <math.h>
#include <string.h>
#include <sys/stat.h>

#include <aomatmul/uvfits.h>

#include "array/fits.h"
#include "fuzz/cards.h"

static void read_all(aom_uvfits *file, aom_visibilities *block)
{
    aom_error error;
    const aom_observation *observation = aom_uvfits_observation(file);
    require_ok(
        aom_visibilities_create(aom_uvfits_rows(file), observation->channels, block, &error));
    require_ok(aom_uvfits_read(file, 0, block, &error));
    for (const aom_baseline *row = block->baselines; row < block->baselines + block->rows; row++) {
        require(row->first < observation->antenna_count &&
                row->second < observation->antenna_count);
        require(isfinite(row->uvw[0]) && isfinite(row->uvw[1]) && isfinite(row->uvw[2]));
        require(isfinite(row->time) && row->time > -1e-3);
        require(isfinite(row->duration) && row->duration >= 0);
    }
}

static bool is_same(double one, double other)
{
    return one == other || (isnan(one) && isnan(other));
}

static void require_reads_as(const char *path, const aom_visibilities *block)
{
    aom_error error;
    aom_uvfits *file;
    aom_visibilities again;
    require(utimensat(AT_FDCWD, path, (struct timespec[2]){{0}}, 0) == 0);
    require_ok(aom_uvfits_open(path, &file, &error));
    read_all(file, &again);
    require(again.rows == block->rows && again.channels == block->channels);
    require(memcmp(again.baselines, block->baselines, again.rows * sizeof(aom_baseline)) == 0);
    for (size_t i = 0; i < again.rows * again.channels * AOM_PRODUCTS; i++)
        require(is_same(again.values[i].re, block->values[i].re) &&
                is_same(again.values[i].im, block->values[i].im) &&
                is_same(again.weights[i], block->weights[i]));
    aom_visibilities_free(&again);
    aom_uvfits_close(file);
}

/* cfitsio is stricter about what it writes than about what it reads, so a copy may be refused. */
static void check_copy(aom_uvfits *file, const aom_visibilities *block)
{
    aom_error error = {0};
    aom_uvfits_writer *writer;
    aom_path_text path = fuzz_path("copy.uvfits");
    int code =
        aom_uvfits_create_copy(path.text, file, (const char *[]){"copied", NULL}, &writer, &error);
    if (code == 0)
        code = aom_uvfits_write(writer, 0, block, &error);
    if (code == 0)
        code = aom_uvfits_finish(writer, &error);
    aom_uvfits_writer_free(writer);
    if (code == 0)
        require_reads_as(path.text, block);
    else
        require_refusal(code, &error, path.text);
}

/* In a copy, cfitsio turns what is not printable into blanks, which may give a card a meaning. */
static bool has_garbled_card(const char *data, size_t size)
{
    for (const char *card = data; card + AOM_FITS_CARD <= data + size; card += AOM_FITS_CARD) {
        size_t unprintable = 0;
        for (size_t i = 0; i < AOM_FITS_CARD; i++)
            unprintable += card[i] < ' ' || card[i] > '~';
        /* Data have more. */
        if (unprintable > 0 && unprintable <= 32)
            return true;
    }
    return false;
}

static bool attempt(const char *data, size_t size)
{
    aom_error error = {0};
    aom_uvfits *file;
    aom_visibilities block;
    aom_path_text path = fuzz_path("data.uvfits");
    fuzz_write(path.text, data, size);
    int code = aom_uvfits_open(path.text, &file, &error);
    if (code != 0) {
        require_refusal(code, &error, path.text);
        return false;
    }
    read_all(file, &block);
    if (!has_garbled_card(data, size))
        check_copy(file, &block);
    aom_visibilities_free(&block);
    aom_uvfits_close(file);
    return true;
}

static const char *const keys[] = {"BSCALE",  "BZERO",  "INTTIME", "CHANWID",  "LSTSHIFT",
                                   "XORIENT", "PTYPE4", "PTYPE7",  "PTYPE10",  "NAXIS",
                                   "NAXIS7",  "PCOUNT", "GCOUNT",  "EXTNAME",  "TSCAL2",
                                   "TNULL3",  "TDIM2",  "HASFEED", "CHECKSUM", NULL};
static const char *const values[] = {"0",          "1",
                                     "2",          "3",
                                     "4",          "-1",
                                     "-5",         "-8",
                                     "-64",        "0.1",
                                     "129",        "65537",
                                     "2147483648", "9223372036854775807",
                                     "1E30",       "-1E308",
                                     "1E-320",     "T",
                                     "F",          "",
                                     "''",         "'IF'",
                                     "'FREQ'",     "'STOKES'",
                                     "'COMPLEX'",  "'DATE'",
                                     "'ANTENNA1'", "'ANTENNA2'",
                                     "'SUBARRAY'", "'SOURCE'",
                                     "'FREQSEL'",  "'IAT'",
                                     "'east'",     "'AIPS AN'",
                                     "'AIPS FQ'",  "'AIPS SU'",
                                     "'ID. NO.'",  "'RAEPO'",
                                     "'6E'",       "'4A'",
                                     "'1PD(3)'",   "'IMAGE'",
                                     NULL};

static size_t mutate(char *data, size_t size, size_t room, unsigned *seed)
{
    return mutate_cards_or_data(&(card_words){keys, values}, data, size, room, seed);
}

/* The writer makes no table of sources. The last part of WW serves as the source's number, 0. */
static void add_source(const char *path)
{
    int status = 0;
    fitsfile *fits = NULL;
    fits_open_diskfile(&fits, path, READWRITE, &status);
    fits_update_key_str(fits, "PTYPE9", "SOURCE", NULL, &status);
    fits_create_tbl(fits, BINARY_TBL, 0, 3, (char *[]){"ID. NO.", "RAEPO", "DECEPO"},
                    (char *[]){"J", "D", "D"}, NULL, "AIPS SU", &status);
    for (int column = 1; column <= 3; column++)
        fits_write_col_dbl(fits, column, 1, 1, 1, &(double){column - 1}, &status);
    require(fits_close_file(fits, &status) == 0);
}

static void write_seed(const char *path, const double *frequencies)
{
    static const aom_antenna antennas[] = {{"A", 0, 0, 0}, {"B", 10, 20, 1}, {"C", -30, 5, 2}};
    aom_observation observation = {.antennas = antennas,
                                   .antenna_count = 3,
                                   .latitude = -0.5,
                                   .date = 60000.5,
                                   .frequencies = frequencies,
                                   .channels = 3,
                                   .channel_width = 1e6};
    aom_error error;
    aom_visibilities block;
    aom_uvfits_writer *writer;
    require_ok(aom_visibilities_create(4, 3, &block, &error));
    for (uint32_t i = 0; i < block.rows; i++)
        block.baselines[i] = (aom_baseline){i % 2, 2, {40, 15, 0}, 1 + (i & 2), 2};
    for (size_t i = 0; i < block.rows * block.channels * AOM_PRODUCTS; i++) {
        block.values[i] = (aom_complex){(double)i, -0.25};
        block.weights[i] = 1;
    }
    require_ok(aom_uvfits_create(path, &observation, block.rows, NULL, &writer, &error));
    require_ok(aom_uvfits_write(writer, 0, &block, &error));
    require_ok(aom_uvfits_finish(writer, &error));
    aom_uvfits_writer_free(writer);
    aom_visibilities_free(&block);
}

static void sow(fuzz_bed *bed)
{
    aom_path_text path = fuzz_path("seed.uvfits");
    write_seed(path.text, (double[]){150e6, 160e6, 200e6});
    fuzz_sow_file(bed, path.text);
    write_seed(path.text, (double[]){150e6, 151e6, 152e6});
    fuzz_sow_file(bed, path.text);
    add_source(path.text);
    fuzz_sow_file(bed, path.text);
    fuzz_sow_words(bed, keys);
}

const fuzz_target target = {.most_bytes = (size_t)10 * AOM_FITS_BLOCK,
                            .brief_runs = 1000,
                            .sow = sow,
                            .mutate = mutate,
                            .attempt = attempt};
