/* Writing all of UVFITS but its rows. */
#include <erfa.h>
#include <erfam.h>
#include <float.h>
#include <stdio.h>
#include <string.h>

#include "array/draft_cards.h"
#include "fringe/files/uvfits.h"
#include "fringe/numbers.h"
#include "fringe/visibility.h"

/* In degrees: a quarter of a millisecond, which is far less than UT1 differs from UTC. */
#define LEAST_LST_SHIFT 1e-6

const aom_uvfits_meaning aom_uvfits_written[AOM_UVFITS_WRITTEN_PARAMETERS] = {
    AOM_UVFITS_UU,   AOM_UVFITS_VV, AOM_UVFITS_WW, AOM_UVFITS_BASELINE, AOM_UVFITS_DATE,
    AOM_UVFITS_DATE, AOM_UVFITS_UU, AOM_UVFITS_VV, AOM_UVFITS_WW,       AOM_UVFITS_INTTIM};

static double even_spacing(const aom_observation *observation)
{
    size_t last = observation->channels - 1;
    const double *frequencies = observation->frequencies;
    double spacing = last > 0 ? (frequencies[last] - frequencies[0]) / (double)last : 0;
    double slack = 4 * DBL_EPSILON * fmax(frequencies[0], frequencies[last]);
    for (size_t i = 1; i < last; i++)
        if (fabs(frequencies[0] + (double)i * spacing - frequencies[i]) > slack)
            return 0;
    return spacing;
}

/* An axis is evenly spaced, so each of channels that are not is a spectral window of its own. */
aom_uvfits_grid aom_uvfits_plan_grid(const aom_observation *observation, bool east_west)
{
    size_t channels = observation->channels, step = (size_t)3 * AOM_PRODUCTS;
    bool even = even_spacing(observation) != 0;
    return (aom_uvfits_grid){
        .products = AOM_PRODUCTS,
        .windows = even ? 1 : channels,
        .window_channels = even ? channels : 1,
        .product_step = 3,
        .window_step = step,
        .channel_step = step,
        .length = step * channels,
        .codes = {AOM_UVFITS_XX, AOM_UVFITS_XX - 1, AOM_UVFITS_XX - 2, AOM_UVFITS_XX - 3},
        .east_west = east_west,
    };
}

/* Never 0, which other readers divide by. */
static double channel_step(const aom_observation *observation)
{
    double spacing = even_spacing(observation), width = fabs(observation->channel_width);
    return spacing != 0 ? spacing : width > 0 ? width : 1;
}

/* With every digit: a phase of 1e8 turns depends on them. */
static void put_exact(aom_draft *draft, const char *key, double value, const char *comment)
{
    fits_write_key_dbl(draft->fits, key, value, -DBL_DECIMAL_DIG, comment, &draft->status);
}

static aom_keyword indexed(const char *root, int index)
{
    aom_keyword key;
    snprintf(key.text, sizeof key.text, "%s%d", root, index);
    return key;
}

static aom_keyword calendar_date(double date)
{
    int year = 0, month = 0, day = 0;
    aom_keyword text;
    eraJd2cal(ERFA_DJM0, floor(date), &year, &month, &day, &(double){0});
    snprintf(text.text, sizeof text.text, "%04d-%02d-%02d", year, month, day);
    return text;
}

static void put_axes(aom_draft *draft, const aom_observation *observation,
                     const aom_uvfits_grid *grid, size_t rows)
{
    const struct {
        const char *name;
        size_t length;
        double value, increment;
    } all[] = {
        {"COMPLEX", 3, 1, 1},
        {"STOKES", AOM_PRODUCTS, AOM_UVFITS_XX, -1},
        {"FREQ", grid->window_channels, observation->frequencies[0], channel_step(observation)},
        {grid->windows > 1 ? "IF" : NULL, grid->windows, 1, 1},
        {"RA", 1, eraAnp(observation->ra) / AOM_DEGREE, 1},
        {"DEC", 1, observation->dec / AOM_DEGREE, 1},
    };
    LONGLONG lengths[1 + sizeof all / sizeof *all] = {0};
    int count = 1;
    for (size_t i = 0; i < sizeof all / sizeof *all; i++)
        if (all[i].name)
            lengths[count++] = (LONGLONG)all[i].length;
    ffphprll(draft->fits, true, FLOAT_IMG, count, lengths, AOM_UVFITS_WRITTEN_PARAMETERS,
             (LONGLONG)rows, true, &draft->status);
    for (int i = 0, number = 2; number <= count; i++) {
        if (!all[i].name)
            continue;
        aom_draft_text(draft, indexed("CTYPE", number).text, all[i].name, NULL);
        put_exact(draft, indexed("CRVAL", number).text, all[i].value, NULL);
        put_exact(draft, indexed("CRPIX", number).text, 1, NULL);
        put_exact(draft, indexed("CDELT", number++).text, all[i].increment, NULL);
    }
}

static void put_parameters(aom_draft *draft, double date)
{
    double midnight = ERFA_DJM0 + floor(date);
    for (int i = 0; i < AOM_UVFITS_WRITTEN_PARAMETERS; i++) {
        aom_uvfits_meaning meaning = aom_uvfits_written[i];
        bool zeroed = meaning == AOM_UVFITS_DATE && aom_uvfits_written[i - 1] != meaning;
        aom_draft_text(draft, indexed("PTYPE", i + 1).text, aom_uvfits_parameter_names[meaning],
                       NULL);
        put_exact(draft, indexed("PSCAL", i + 1).text, 1, NULL);
        put_exact(draft, indexed("PZERO", i + 1).text, zeroed ? midnight : 0, NULL);
    }
}

void aom_uvfits_put_header(aom_draft *draft, const aom_observation *observation,
                           const aom_uvfits_grid *grid, size_t rows,
                           const aom_uvfits_options *options)
{
    put_axes(draft, observation, grid, rows);
    put_parameters(draft, observation->date);
    aom_draft_text(draft, "OBJECT", options->object, NULL);
    aom_draft_text(draft, "TELESCOP", options->telescope, NULL);
    aom_draft_text(draft, "INSTRUME", options->telescope, NULL);
    aom_draft_text(draft, "DATE-OBS", calendar_date(observation->date).text, NULL);
    aom_draft_text(draft, "BUNIT", "Jy", NULL);
    /* Nothing is precessed, so the uvw are right only for coordinates of the date. */
    aom_draft_text(draft, "RADESYS", "fk5", NULL);
    aom_draft_number(draft, "EPOCH", round(100 * eraEpj(ERFA_DJM0, observation->date)) / 100,
                     "coordinates are of the date");
    aom_draft_flag(draft, "IAUORDER", !grid->east_west, "T: X is north-south. F: it is east-west");
    if (fabs(fabs(channel_step(observation)) - observation->channel_width) >
        1e-9 * observation->channel_width)
        put_exact(draft, "CHANWID", observation->channel_width, "Hz; not the channels' spacing");
    double shift =
        eraAnpm(observation->lst - aom_sidereal_time(observation->date, observation->longitude)) /
        AOM_DEGREE;
    if (fabs(shift) > LEAST_LST_SHIFT)
        put_exact(draft, "LSTSHIFT", shift, "deg; sidereal time used, less that of DATE");
}

typedef struct column_form {
    char *name, *form, *unit;
} column_form;

static void begin_table(aom_draft *draft, const char *name, const column_form *columns, int count)
{
    fits_create_tbl(draft->fits, BINARY_TBL, 0, 0, NULL, NULL, NULL, name, &draft->status);
    for (int i = 0; i < count; i++) {
        fits_insert_col(draft->fits, i + 1, columns[i].name, columns[i].form, &draft->status);
        if (columns[i].unit)
            aom_draft_text(draft, indexed("TUNIT", i + 1).text, columns[i].unit, NULL);
    }
    aom_draft_count(draft, "EXTVER", 1, NULL);
}

static void put_site(aom_draft *draft, const aom_observation *observation,
                     const aom_uvfits_grid *grid, const char *telescope)
{
    double site[3] = {0}, midnight = floor(observation->date), leap = 0;
    int year = 0, month = 0, day = 0;
    eraGd2gc(ERFA_WGS84, observation->longitude, observation->latitude, observation->altitude,
             site);
    eraJd2cal(ERFA_DJM0, midnight, &year, &month, &day, &(double){0});
    eraDat(year, month, day, 0, &leap);
    const struct {
        const char *key;
        double value;
    } numbers[] = {
        {"ARRAYX", site[0]},
        {"ARRAYY", site[1]},
        {"ARRAYZ", site[2]},
        {"FREQ", observation->frequencies[0]},
        {"GSTIA0", aom_sidereal_time(midnight, 0) / AOM_DEGREE},
        {"DEGPDY", AOM_SIDEREAL_RATE * AOM_DAY / AOM_DEGREE},
        {"POLARX", 0},
        {"POLARY", 0},
        {"UT1UTC", 0},
        {"DATUTC", 0},
        {"IATUTC", leap},
    };
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
        put_exact(draft, numbers[i].key, numbers[i].value, NULL);
    aom_draft_text(draft, "RDATE", calendar_date(midnight).text, NULL);
    aom_draft_text(draft, "TIMSYS", "UTC", NULL);
    aom_draft_text(draft, "TIMESYS", "UTC", NULL);
    aom_draft_text(draft, "ARRNAM", telescope, NULL);
    aom_draft_text(draft, "FRAME", "ITRF", NULL);
    aom_draft_text(draft, "XYZHAND", "RIGHT", NULL);
    aom_draft_text(draft, "POLTYPE", "X-Y LIN", NULL);
    aom_draft_count(draft, "NO_IF", (long long)grid->windows, NULL);
    aom_draft_count(draft, "NUMORB", 0, NULL);
    aom_draft_count(draft, "NOPCAL", 0, NULL);
    aom_draft_count(draft, "FREQID", 1, NULL);
}

static void put_numbers(aom_draft *draft, int column, size_t row, size_t first, size_t count,
                        double *values)
{
    fits_write_col_dbl(draft->fits, column, (LONGLONG)row + 1, (LONGLONG)first + 1, (LONGLONG)count,
                       values, &draft->status);
}

static void put_word(aom_draft *draft, int column, size_t row, char *text)
{
    fits_write_col_str(draft->fits, column, (LONGLONG)row + 1, 1, 1, &text, &draft->status);
}

/* FITS has only ASCII, and a name with other letters left out might be another antenna's. */
static void put_name(aom_draft *draft, const aom_antenna *antenna, size_t row, size_t width)
{
    char name[sizeof antenna->name] = "";
    bool plain = *antenna->name;
    for (size_t i = 0; i < sizeof name - 1 && antenna->name[i]; i++) {
        name[i] = antenna->name[i];
        plain &= name[i] >= ' ' && name[i] <= '~';
    }
    if (!plain) {
        memset(name, 0, sizeof name);
        snprintf(name, sizeof name, "A%zu", row + 1);
    }
    /* cfitsio would pad it with blanks, which pyuvdata takes as part of the name. */
    fits_write_tblbytes(draft->fits, (LONGLONG)row + 1, 1, (LONGLONG)width, (unsigned char *)name,
                        &draft->status);
}

static void put_antenna(aom_draft *draft, const aom_observation *observation, size_t row,
                        bool east_west)
{
    const aom_antenna *each = &observation->antennas[row];
    double sine = sin(observation->latitude), cosine = cos(observation->latitude);
    put_numbers(draft, 2, row, 0, 3,
                (double[]){each->height * cosine - each->north * sine, each->east,
                           each->north * cosine + each->height * sine});
    put_numbers(draft, 3, row, 0, 1, &(double){(double)row + 1});
    put_word(draft, 6, row, "X");
    put_numbers(draft, 7, row, 0, 1, &(double){east_west ? 90 : 0});
    put_word(draft, 8, row, "Y");
    put_numbers(draft, 9, row, 0, 1, &(double){east_west ? 0 : 90});
}

static void put_antennas(aom_draft *draft, const aom_observation *observation,
                         const aom_uvfits_grid *grid, const char *telescope)
{
    size_t longest = 8; /* as AIPS has it, where that is enough */
    for (size_t i = 0; i < observation->antenna_count; i++) {
        const aom_antenna *each = &observation->antennas[i];
        size_t length = strnlen(each->name, sizeof each->name - 1);
        longest = length > longest ? length : longest;
    }
    char form[32];
    snprintf(form, sizeof form, "%zuA", longest);
    const column_form columns[] = {
        {"ANNAME", form, NULL},     {"STABXYZ", "3D", "METERS"}, {"NOSTA", "1J", NULL},
        {"MNTSTA", "1J", NULL},     {"STAXOF", "1E", "METERS"},  {"POLTYA", "1A", NULL},
        {"POLAA", "1E", "DEGREES"}, {"POLTYB", "1A", NULL},      {"POLAB", "1E", "DEGREES"},
    };
    begin_table(draft, "AIPS AN", columns, sizeof columns / sizeof *columns);
    put_site(draft, observation, grid, telescope);
    for (size_t i = 0; i < observation->antenna_count; i++) {
        put_antenna(draft, observation, i, grid->east_west);
        put_name(draft, &observation->antennas[i], i, longest);
    }
}

static void put_windows(aom_draft *draft, const aom_observation *observation)
{
    char doubles[32], floats[32], integers[32];
    snprintf(doubles, sizeof doubles, "%zuD", observation->channels);
    snprintf(floats, sizeof floats, "%zuE", observation->channels);
    snprintf(integers, sizeof integers, "%zuJ", observation->channels);
    const column_form columns[] = {{"FRQSEL", "1J", NULL},
                                   {"IF FREQ", doubles, "HZ"},
                                   {"CH WIDTH", floats, "HZ"},
                                   {"TOTAL BANDWIDTH", floats, "HZ"},
                                   {"SIDEBAND", integers, NULL}};
    begin_table(draft, "AIPS FQ", columns, sizeof columns / sizeof *columns);
    aom_draft_count(draft, "NO_IF", (long long)observation->channels, NULL);
    put_numbers(draft, 1, 0, 0, 1, &(double){1});
    double width = channel_step(observation);
    for (size_t i = 0; i < observation->channels; i++) {
        double cells[] = {observation->frequencies[i] - observation->frequencies[0], width, width,
                          1};
        for (int k = 0; k < 4; k++)
            put_numbers(draft, k + 2, 0, i, 1, &cells[k]);
    }
}

void aom_uvfits_put_tables(aom_draft *draft, const aom_observation *observation,
                           const aom_uvfits_grid *grid, const char *telescope)
{
    put_antennas(draft, observation, grid, telescope);
    if (grid->windows > 1)
        put_windows(draft, observation);
}
