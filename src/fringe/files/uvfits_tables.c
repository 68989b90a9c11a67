/* Reading the tables of UVFITS: antennas, spectral windows and sources. */
#include <erfa.h>
#include <erfam.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "fringe/files/uvfits.h"
#include "fringe/numbers.h"

/* Leaves the table without rows or a handle if the file has none of that name. */
static int open_named(const aom_uvfits *self, const char *name, aom_table *table, aom_error *error)
{
    int hdu = 0;
    size_t count = aom_tables_named(&self->file, name, &hdu);
    *table = (aom_table){0};
    if (count > 1)
        return aom_fail(error, ENOTSUP,
                        "has %zu tables named %s, as for several subarrays; split it", count, name);
    return count > 0 ? aom_table_open(&self->file, hdu, table, error) : 0;
}

static int read_cell(const aom_table *table, const char *name, size_t row, size_t length,
                     double *numbers, aom_error *error)
{
    aom_column column;
    int code = aom_column_require(table, name, length, &column, error);
    return code != 0 ? code : aom_column_numbers(table, &column, row, 1, numbers, error);
}

static int by_number(const void *first, const void *second)
{
    const aom_uvfits_station *a = first, *b = second;
    return (a->number > b->number) - (a->number < b->number);
}

bool aom_uvfits_find_station(const aom_uvfits *self, double number, uint32_t *index)
{
    const aom_uvfits_station *found =
        bsearch(&(aom_uvfits_station){.number = number}, self->stations,
                self->observation.antenna_count, sizeof *found, by_number);
    if (!found || found->number != number)
        return false;
    *index = found->index;
    return true;
}

/* Leaves each antenna's X, Y and Z in its east, north and height. */
static int read_stations(aom_uvfits *self, const aom_table *table, aom_error *error)
{
    aom_column names, numbers, places;
    int code = aom_column_find(table, "ANNAME", AOM_COLUMN_TEXT, &names, error);
    if (code == 0)
        code = aom_column_require(table, "NOSTA", 1, &numbers, error);
    if (code == 0)
        code = aom_column_require(table, "STABXYZ", 3, &places, error);
    for (size_t i = 0; i < table->rows && code == 0; i++) {
        aom_cell_text name;
        double number = NAN, xyz[3] = {0};
        code = aom_column_texts(table, &names, i, 1, &name, error);
        if (code == 0)
            code = aom_column_numbers(table, &numbers, i, 1, &number, error);
        if (code == 0)
            code = aom_column_numbers(table, &places, i, 1, xyz, error);
        if (code == 0 && !isfinite(number + xyz[0] + xyz[1] + xyz[2]))
            code = aom_fail(error, EINVAL, "AIPS AN, row %zu, column %s: is empty or not finite",
                            i + 1, isfinite(number) ? "STABXYZ" : "NOSTA");
        aom_antenna *each = &self->antennas[i];
        *each = (aom_antenna){.east = xyz[0], .north = xyz[1], .height = xyz[2]};
        if (*name.text)
            snprintf(each->name, sizeof each->name, "%.31s", name.text);
        else
            snprintf(each->name, sizeof each->name, "A%zu", i + 1);
        self->stations[i] = (aom_uvfits_station){number, (uint32_t)i};
    }
    if (code != 0)
        return code;
    qsort(self->stations, table->rows, sizeof *self->stations, by_number);
    for (size_t i = 1; i < table->rows; i++)
        if (self->stations[i].number == self->stations[i - 1].number)
            return aom_fail(error, EINVAL, "AIPS AN, rows %u and %u, column NOSTA: both are %g",
                            self->stations[i - 1].index + 1, self->stations[i].index + 1,
                            self->stations[i].number);
    return 0;
}

/* Positions count from the site, with X in its meridian. Without a site they are geocentric. */
static int take_site(aom_uvfits *self, aom_error *error)
{
    static const char *const keys[] = {"ARRAYX", "ARRAYY", "ARRAYZ"};
    aom_observation *observation = &self->observation;
    size_t count = observation->antenna_count;
    double site[3] = {0}, mean[3] = {0};
    for (int i = 0; i < 3; i++) {
        int code = aom_keyword_number(self->fits, keys[i], &site[i], error);
        if (code != 0)
            return code;
    }
    bool geocentric = eraPm(site) == 0;
    for (size_t i = 0; geocentric && i < count; i++) {
        const aom_antenna *each = &self->antennas[i];
        eraPpsp(mean, 1.0 / (double)count, (double[]){each->east, each->north, each->height}, mean);
    }
    eraGc2gd(ERFA_WGS84, geocentric ? mean : site, &observation->longitude, &observation->latitude,
             &observation->altitude);
    double turn[3][3];
    eraIr(turn);
    eraRz(geocentric ? observation->longitude : 0, turn);
    eraRy(-observation->latitude, turn);
    for (size_t i = 0; i < count; i++) {
        aom_antenna *each = &self->antennas[i];
        double offset[3], local[3];
        eraPmp((double[]){each->east, each->north, each->height}, mean, offset);
        eraRxp(turn, offset, local);
        each->height = local[0];
        each->east = local[1];
        each->north = local[2];
    }
    return 0;
}

/* By the first antenna's feed: its angle counts from north. */
static int take_orientation(aom_uvfits *self, const aom_table *table, aom_error *error)
{
    if (self->oriented || *aom_keyword_text(self->fits, "HASFEED").text == 'F')
        return 0;
    aom_column kinds, angles;
    aom_cell_text kind;
    double angle = NAN;
    int code = aom_column_find(table, "POLTYA", AOM_COLUMN_TEXT, &kinds, error);
    if (code == 0)
        code = aom_column_find(table, "POLAA", 1, &angles, error);
    if (code == 0)
        code = aom_column_texts(table, &kinds, 0, 1, &kind, error);
    if (code == 0)
        code = aom_column_numbers(table, &angles, 0, 1, &angle, error);
    if (code == 0 && (strcasecmp(kind.text, "X") == 0 || strcasecmp(kind.text, "Y") == 0))
        self->grid.east_west =
            (fabs(cos(angle * AOM_DEGREE)) < 0.01) == (strcasecmp(kind.text, "X") == 0);
    return code;
}

static int take_frames(aom_uvfits *self, aom_error *error)
{
    if (strcasecmp(aom_keyword_text(self->fits, "FRAME").text, "MCMF") == 0)
        return aom_fail(error, ENOTSUP, "its array is on the Moon, and only the Earth is modelled");
    /* The keyword has two spellings. */
    if (strcasecmp(aom_keyword_text(self->fits, "TIMESYS").text, "IAT") != 0 &&
        strcasecmp(aom_keyword_text(self->fits, "TIMSYS").text, "IAT") != 0)
        return 0;
    double lag = 0;
    int code = aom_keyword_number(self->fits, "IATUTC", &lag, error);
    self->day -= lag / AOM_DAY;
    return code;
}

int aom_uvfits_take_antennas(aom_uvfits *self, aom_error *error)
{
    aom_table table;
    int code = open_named(self, "AIPS AN", &table, error);
    if (code != 0)
        return code;
    if (table.rows == 0)
        return aom_fail(error, EINVAL, "has no table of antennas (AIPS AN); it may be truncated");
    if (table.rows > AOM_MAX_ANTENNAS)
        return aom_fail(error, EFBIG, "has %zu antennas; the limit is %d", table.rows,
                        AOM_MAX_ANTENNAS);
    self->observation.antennas = self->antennas = calloc(table.rows, sizeof *self->antennas);
    self->observation.antenna_count = table.rows;
    self->stations = calloc(table.rows, sizeof *self->stations);
    code = self->antennas && self->stations ? read_stations(self, &table, error)
                                            : aom_fail_memory(error);
    if (code == 0)
        code = take_site(self, error);
    if (code == 0)
        code = take_orientation(self, &table, error);
    return code != 0 ? code : take_frames(self, error);
}

int aom_uvfits_take_windows(aom_uvfits *self, aom_error *error)
{
    const aom_uvfits_grid *grid = &self->grid;
    const aom_uvfits_axis *axis = &self->spectrum;
    aom_table table;
    int code = open_named(self, "AIPS FQ", &table, error);
    if (code == 0 && table.rows == 0 && grid->windows > 1)
        code = aom_fail(error, EINVAL, "has %zu spectral windows, and no table of them (AIPS FQ)",
                        grid->windows);
    if (code == 0 && table.rows > 1)
        code = aom_fail(error, ENOTSUP, "has %zu frequency setups; split it", table.rows);
    /* A row has at least three numbers for each window, and they are still zero. */
    double *offsets = self->numbers, *widths = offsets + grid->windows;
    if (code == 0 && table.rows > 0)
        code = read_cell(&table, "IF FREQ", 0, grid->windows, offsets, error);
    if (code == 0 && table.rows > 0)
        code = read_cell(&table, "CH WIDTH", 0, grid->windows, widths, error);
    for (size_t i = 0; i < self->observation.channels && code == 0; i++) {
        size_t window = i / grid->window_channels;
        /* The table's are float32, so the header's serves where they agree. */
        bool same = table.rows == 0 || (float)widths[window] == (float)axis->increment;
        double pixel = (double)(i % grid->window_channels) - axis->pixel;
        self->frequencies[i] =
            axis->value + offsets[window] + pixel * (same ? axis->increment : widths[window]);
    }
    return code;
}

int aom_uvfits_take_source(aom_uvfits *self, aom_error *error)
{
    aom_table table = {0};
    aom_column numbers;
    int code = self->has[AOM_UVFITS_SOURCE] ? open_named(self, "AIPS SU", &table, error) : 0;
    if (code != 0 || table.rows == 0)
        return code;
    code = aom_column_require(&table, "ID. NO.", 1, &numbers, error);
    for (size_t row = 0; row < table.rows && code == 0; row++) {
        double number = NAN, ra = NAN, dec = NAN;
        code = aom_column_numbers(&table, &numbers, row, 1, &number, error);
        if (code != 0 || number != self->source)
            continue;
        code = read_cell(&table, "RAEPO", row, 1, &ra, error);
        if (code == 0)
            code = read_cell(&table, "DECEPO", row, 1, &dec, error);
        self->observation.ra = ra * AOM_DEGREE;
        self->observation.dec = dec * AOM_DEGREE;
        return code;
    }
    return code != 0
               ? code
               : aom_fail(error, EINVAL, "its rows are of source %g, which AIPS SU does not list",
                          self->source);
}
