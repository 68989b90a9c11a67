/* Gains from a FITS table. */
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/memory.h"
#include "fringe/files/table.h"
#include "fringe/gains/load.h"
#include "fringe/gains/save.h"
#include "fringe/numbers.h"

enum {
    TIME,
    INTERVAL,
    FREQ,
    BANDWIDTH,
    ANTENNA,
    DIRECTION,
    WEIGHT,
    ITERATIONS,
    GROUP,
    REFERENCE,
    AMPLITUDE, /* these two may be NaN where the weight is 0 */
    PHASE,
    NUMBERS
};

enum {
    POL,
    STATE,
    NAME,
    TEXTS
};

enum {
    PIECE = 256
};

typedef struct unit {
    const char *name;
    double factor;
} unit;

static const unit days[] = {{"d", 1}, {"day", 1}, {"days", 1}, {"MJD", 1}, {0}};
static const unit seconds[] = {{"s", 1},    {"ms", 1e-3},   {"min", 60},
                               {"h", 3600}, {"d", AOM_DAY}, {0}};
static const unit hertz[] = {{"Hz", 1},    {"kHz", 1e3},  {"MHz", 1e6},
                             {"GHz", 1e9}, {"THz", 1e12}, {0}};
static const unit radians[] = {{"rad", 1},
                               {"radian", 1},
                               {"radians", 1},
                               {"deg", AOM_DEGREE},
                               {"degree", AOM_DEGREE},
                               {"degrees", AOM_DEGREE},
                               {0}};

static const struct rule {
    const char *name;
    double absent, least, most;
    bool whole;
    const unit *units;
} rules[NUMBERS] = {
    {"TIME", 0, -1e6, 1e6, .units = days},
    {"INTERVAL", 0, 0, 1e30, .units = seconds},
    {"FREQ", 0, 0, 1e30, .units = hertz},
    {"BANDWIDTH", 0, 0, 1e30, .units = hertz},
    {"ANTENNA", 1, 1, AOM_MAX_ANTENNAS, .whole = true},
    {"DIRECTION", 1, 1, AOM_MAX_DIRECTIONS, .whole = true},
    {"WEIGHT", 1, 0, 1e308, .whole = false},
    {"ITERATIONS", 0, 0, INT32_MAX, .whole = true},
    {"GROUP", 0, 0, INT16_MAX, .whole = true},
    {"REFERENCE", 0, 0, INT16_MAX, .whole = true},
    {"AMPLITUDE", 1, 0, 1e150, .whole = false},
    {"PHASE", 0, -1e15, 1e15, .units = radians},
};

typedef struct reader {
    aom_gain_table *gains;
    aom_table table;
    aom_column numbers[NUMBERS], texts[TEXTS];
    double factors[NUMBERS];
    int converged; /* that column's number; or 0 */
    aom_column flag;
    int flag_type; /* cfitsio's */

    double cells[NUMBERS][PIECE];
    aom_cell_text words[TEXTS][PIECE];
    char convergences[PIECE], flags[PIECE];
} reader;

static int open_table(reader *self, const aom_array_file *file, aom_error *error)
{
    int hdu = 1;
    if (file->count < 2)
        return aom_fail(error, EINVAL, "holds no table");
    if (aom_tables_named(file, "GAINS", &hdu) > 1)
        return aom_fail(error, EINVAL, "several tables are named GAINS; keep one");
    double version = AOM_GAIN_FORMAT;
    int code = aom_table_open(file, hdu, &self->table, error);
    if (code == 0)
        code = aom_keyword_number(self->table.fits, AOM_GAIN_FORMAT_KEY, &version, error);
    if (code == 0 && version != AOM_GAIN_FORMAT)
        return aom_fail(error, ENOTSUP, "its %s is %g, and this aomatmul reads only version %d",
                        AOM_GAIN_FORMAT_KEY, version, AOM_GAIN_FORMAT);
    return code;
}

static int find_factor(const aom_column *column, const unit *units, double *factor,
                       aom_error *error)
{
    *factor = 1;
    if (!units || !*column->unit.text)
        return 0;
    for (const unit *each = units; each->name; each++) {
        if (strcasecmp(each->name, column->unit.text) == 0) {
            *factor = each->factor;
            return 0;
        }
    }
    return aom_fail(error, EINVAL, "column %s has the unit \"%s\"; give it in %s%s",
                    column->name.text, column->unit.text, units->name,
                    units == days ? ", as a modified Julian date" : "");
}

/* A column that is absent counts as 1 or 0, so one such as AMP or PHASE_DEG would be lost. */
static int check_misnamed(const reader *self, size_t which, aom_error *error)
{
    for (int i = 1; !self->numbers[which].number && i <= self->table.columns; i++) {
        aom_keyword name = aom_keyword_indexed(self->table.fits, "TTYPE", i);
        if (strcasestr(name.text, which == PHASE ? "PHAS" : "AMP") &&
            !strcasestr(name.text, "SAMP") && !strcasestr(name.text, "STAMP"))
            return aom_fail(error, EINVAL, "column %s is not read; name it %s%s", name.text,
                            rules[which].name,
                            which == PHASE ? ", with the unit deg if it is not in radians" : "");
    }
    return 0;
}

static int find_flag(reader *self, aom_error *error)
{
    self->flag.length = 1;
    for (int i = 1; i <= self->table.columns; i++) {
        aom_keyword name = aom_keyword_indexed(self->table.fits, "TTYPE", i);
        if (strcasecmp(name.text, "FLAG") != 0 && strcasecmp(name.text, "FLAGS") != 0 &&
            strcasecmp(name.text, "FLAGGED") != 0)
            continue;
        if (self->flag.number)
            return aom_fail(error, EINVAL, "columns %d and %d both hold flags; keep one",
                            self->flag.number, i);
        LONGLONG repeat = 0;
        fits_get_coltypell(self->table.fits, i, &self->flag_type, &repeat, NULL, &(int){0});
        bool logical = (self->flag_type == TLOGICAL || self->flag_type == TBIT) && repeat == 1;
        if (!logical && aom_column_at(&self->table, i, 1, &self->flag, NULL) != 0)
            return aom_fail(error, EINVAL, "column %s must hold one logical value or number a row",
                            name.text);
        self->flag.number = i;
    }
    return 0;
}

static int find_columns(reader *self, aom_error *error)
{
    static const char *const names[TEXTS] = {"POL", "STATE", "NAME"};
    int code = 0;
    for (size_t i = 0; code == 0 && i < TEXTS; i++)
        code = aom_column_find(&self->table, names[i], AOM_COLUMN_TEXT, &self->texts[i], error);
    for (size_t i = 0; code == 0 && i < NUMBERS; i++) {
        aom_column *column = &self->numbers[i];
        code = aom_column_find(&self->table, rules[i].name, 1, column, error);
        if (code != 0 && i == ANTENNA &&
            aom_column_find(&self->table, "ANTENNA", AOM_COLUMN_TEXT, &self->texts[NAME], NULL) ==
                0)
            code = column->number = 0;
        if (code == 0)
            code = find_factor(column, rules[i].units, &self->factors[i], error);
    }
    for (size_t i = AMPLITUDE; code == 0 && i <= PHASE; i++)
        code = check_misnamed(self, i, error);
    if (code != 0)
        return code;
    if (!self->numbers[AMPLITUDE].number && !self->numbers[PHASE].number)
        return aom_fail(error, EINVAL, "the table in HDU %d has no column AMPLITUDE or PHASE",
                        self->table.hdu);
    if (!self->numbers[ANTENNA].number && !self->texts[NAME].number)
        return aom_fail(error, EINVAL, "the table in HDU %d has no column ANTENNA",
                        self->table.hdu);
    for (int i = 1; i <= self->table.columns; i++) {
        int type = 0;
        LONGLONG repeat = 0;
        fits_get_coltypell(self->table.fits, i, &type, &repeat, NULL, &(int){0});
        if (type == TLOGICAL && repeat == 1 &&
            strcasecmp(aom_keyword_indexed(self->table.fits, "TTYPE", i).text, "CONVERGED") == 0)
            self->converged = i;
    }
    return find_flag(self, error);
}

/* An empty cell is no flag. */
static int read_flags(reader *self, size_t first, size_t rows, aom_error *error)
{
    int status = 0, number = self->flag.number;
    if (self->flag_type == TLOGICAL) {
        fits_read_col_log(self->table.fits, number, (LONGLONG)first + 1, 1, (LONGLONG)rows, 0,
                          self->flags, &(int){0}, &status);
    } else if (self->flag_type == TBIT) {
        for (size_t i = 0; i < rows; i++)
            fits_read_col_bit(self->table.fits, number, (LONGLONG)(first + i) + 1, 1, 1,
                              &self->flags[i], &status);
    } else {
        double cells[PIECE];
        int code = aom_column_numbers(&self->table, &self->flag, first, rows, cells, error);
        for (size_t i = 0; code == 0 && i < rows; i++)
            self->flags[i] = (char)(fabs(cells[i]) > 0);
        return code;
    }
    return status != 0 ? aom_fits_fail(status, self->table.hdu, error) : 0;
}

static int read_piece(reader *self, size_t first, size_t rows, aom_error *error)
{
    int code = 0, status = 0;
    for (size_t i = 0; code == 0 && i < NUMBERS; i++)
        code =
            aom_column_numbers(&self->table, &self->numbers[i], first, rows, self->cells[i], error);
    for (size_t i = 0; code == 0 && i < TEXTS; i++)
        code = aom_column_texts(&self->table, &self->texts[i], first, rows, self->words[i], error);
    memset(self->convergences, 1, rows);
    if (code == 0 && self->converged &&
        fits_read_col_log(self->table.fits, self->converged, (LONGLONG)first + 1, 1, (LONGLONG)rows,
                          0, self->convergences, &(int){0}, &status) != 0)
        return aom_fits_fail(status, self->table.hdu, error);
    return code != 0 ? code : read_flags(self, first, rows, error);
}

static int take_numbers(const reader *self, size_t row, double values[NUMBERS], aom_error *error)
{
    for (size_t i = 0; i < NUMBERS; i++) {
        const struct rule *rule = &rules[i];
        double cell = self->numbers[i].number ? self->cells[i][row] : rule->absent;
        values[i] = cell * self->factors[i];
        if (self->flags[row] && (i == WEIGHT || i >= AMPLITUDE))
            values[i] = i == WEIGHT ? 0 : NAN;
        else if (isnan(cell) && i >= AMPLITUDE &&
                 (values[WEIGHT] == 0 || !self->numbers[WEIGHT].number))
            values[WEIGHT] = 0;
        else if (!(values[i] >= rule->least && values[i] <= rule->most) ||
                 (rule->whole && cell != floor(cell)))
            return aom_fail(error, EINVAL, "column %s: %.13g is not a %snumber from %g to %g",
                            self->numbers[i].name.text, values[i], rule->whole ? "whole " : "",
                            rule->least, rule->most);
    }
    return 0;
}

static int take_state(const char *word, aom_gain *gain, aom_error *error)
{
    gain->state = gain->weight > 0 ? AOM_GAIN_SOLVED : AOM_GAIN_DEAD;
    for (int state = 0; *word && state < AOM_GAIN_STATES; state++) {
        if (strcasecmp(word, aom_gain_state_name(state)) == 0) {
            gain->state = state;
            return 0;
        }
    }
    return *word ? aom_fail(error, EINVAL, "column STATE: \"%s\" is not a state", word) : 0;
}

static int take_antenna(reader *self, const char *name, aom_gain *gain, aom_error *error)
{
    int code = 0;
    if (!self->numbers[ANTENNA].number)
        code = aom_gain_table_enrol(self->gains, name, &gain->antenna, error);
    else if (*name)
        code = aom_gain_table_name(self->gains, gain->antenna, name, error);
    return code != 0 ? aom_fail_within(error, code, "column %s", self->texts[NAME].name.text) : 0;
}

static int take_row(reader *self, size_t row, aom_error *error)
{
    double values[NUMBERS];
    int code = take_numbers(self, row, values, error);
    if (code != 0)
        return code;
    aom_gain gain = {
        .time = values[TIME],
        .interval = values[INTERVAL],
        .frequency = values[FREQ],
        .bandwidth = values[BANDWIDTH],
        .value = aom_polar(values[AMPLITUDE], values[PHASE]),
        .weight = values[WEIGHT],
        .antenna = (uint32_t)values[ANTENNA] - 1,
        .direction = (uint32_t)values[DIRECTION] - 1,
        .iterations = (uint32_t)values[ITERATIONS],
        .group = (uint16_t)values[GROUP],
        .reference = (uint16_t)values[REFERENCE],
        .converged = self->convergences[row],
    };
    const char *pol = self->words[POL][row].text;
    bool x = !self->texts[POL].number || !strcasecmp(pol, "X") || !strcasecmp(pol, "XX");
    bool y = !self->texts[POL].number || !strcasecmp(pol, "Y") || !strcasecmp(pol, "YY");
    if (!x && !y)
        return aom_fail(error, EINVAL, "column %s: \"%s\" is neither X nor Y",
                        self->texts[POL].name.text, pol);
    code = take_state(self->words[STATE][row].text, &gain, error);
    if (self->flags[row] && gain.state != AOM_GAIN_DIVERGED)
        gain.state = AOM_GAIN_DEAD;
    if (code == 0)
        code = take_antenna(self, self->words[NAME][row].text, &gain, error);
    for (gain.polarisation = !x; code == 0 && gain.polarisation <= y; gain.polarisation++)
        code = aom_gain_table_add(self->gains, &gain, error);
    return code;
}

static int read_rows(reader *self, aom_error *error)
{
    size_t rows = self->table.rows;
    int code = aom_gain_table_reserve(self->gains, rows * (self->texts[POL].number ? 1 : 2), error);
    for (size_t row = 0; code == 0 && row < rows; row++) {
        if (row % PIECE == 0)
            code = read_piece(self, row, aom_min_size(PIECE, rows - row), error);
        if (code == 0 && (code = take_row(self, row % PIECE, error)) != 0)
            return aom_fail_within(error, code, "row %zu", row + 1);
    }
    return code;
}

int aom_gain_table_read_fits(aom_gain_table *table, const aom_array_file *file, aom_error *error)
{
    reader *self = calloc(1, sizeof *self);
    if (!self)
        return aom_fail_memory(error);
    self->gains = table;
    int code = open_table(self, file, error);
    if (code == 0)
        code = find_columns(self, error);
    if (code == 0)
        code = read_rows(self, error);
    free(self);
    return code;
}
