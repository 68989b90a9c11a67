#include "fringe/gains/save.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "array/draft_cards.h"
#include "base/memory.h"

enum {
    TIME,
    INTERVAL,
    FREQ,
    BANDWIDTH,
    ANTENNA,
    DIRECTION,
    AMPLITUDE,
    PHASE,
    WEIGHT,
    ITERATIONS,
    GROUP,
    REFERENCE,
    CONVERGED,
    POL,
    STATE,
    NAME,
    COLUMNS
};

enum {
    ROW_BYTES = 110,
    HEADER_BYTES = 5 * 2880,
    PIECE = 256 /* rows; cfitsio's buffers hold so many */
};

static const char *const columns[COLUMNS][3] = {
    {"TIME", "D", "d"},       {"INTERVAL", "D", "s"}, {"FREQ", "D", "Hz"},
    {"BANDWIDTH", "D", "Hz"}, {"ANTENNA", "I", ""},   {"DIRECTION", "I", ""},
    {"AMPLITUDE", "D", ""},   {"PHASE", "D", "rad"},  {"WEIGHT", "D", ""},
    {"ITERATIONS", "J", ""},  {"GROUP", "I", ""},     {"REFERENCE", "I", ""},
    {"CONVERGED", "L", ""},   {"POL", "1A", ""},      {"STATE", "9A", ""},
    {"NAME", "31A", ""},
};

typedef struct piece {
    double numbers[CONVERGED][PIECE];
    char converged[PIECE];
    const char *texts[COLUMNS - POL][PIECE];
    aom_antenna_name names[PIECE];
} piece;

double aom_gain_draft_bytes(double count)
{
    return count * ROW_BYTES + HEADER_BYTES;
}

void aom_gain_draft_table(aom_draft *draft)
{
    char *fields[3][COLUMNS];
    for (size_t i = 0; i < COLUMNS; i++)
        for (size_t j = 0; j < 3; j++)
            fields[j][i] = (char *)columns[i][j];
    fits_create_tbl(draft->fits, BINARY_TBL, 0, COLUMNS, fields[0], fields[1], fields[2], "GAINS",
                    &draft->status);
    aom_draft_count(draft, AOM_GAIN_FORMAT_KEY, AOM_GAIN_FORMAT, "version of this table's format");
    aom_draft_text(draft, "TIMESYS", "UTC", "TIME is a modified Julian date");
}

static void fill(piece *self, size_t row, const aom_gain *gain, const char *name)
{
    const double numbers[CONVERGED] = {
        [TIME] = gain->time,
        [INTERVAL] = gain->interval,
        [FREQ] = gain->frequency,
        [BANDWIDTH] = gain->bandwidth,
        [ANTENNA] = gain->antenna + 1,
        [DIRECTION] = gain->direction + 1,
        [AMPLITUDE] = hypot(gain->value.re, gain->value.im),
        [PHASE] = atan2(gain->value.im, gain->value.re),
        [WEIGHT] = gain->weight,
        [ITERATIONS] = fmin(gain->iterations, INT32_MAX),
        [GROUP] = fmin(gain->group, INT16_MAX),
        [REFERENCE] = fmin(gain->reference, INT16_MAX),
    };
    for (size_t i = 0; i < CONVERGED; i++)
        self->numbers[i][row] = numbers[i];
    self->converged[row] = (char)gain->converged;
    /* FITS has only ASCII. */
    size_t length = strnlen(name, sizeof *self->names - 1);
    for (size_t i = 0; i < length; i++)
        self->names[row][i] = (char)(name[i] >= ' ' && name[i] <= '~' ? name[i] : '?');
    self->names[row][length] = '\0';
    self->texts[0][row] = gain->polarisation ? "Y" : "X";
    self->texts[STATE - POL][row] = aom_gain_state_name(gain->state);
    self->texts[NAME - POL][row] = self->names[row];
}

static void write_piece(aom_draft *draft, piece *self, LONGLONG first, LONGLONG count)
{
    for (int i = 0; i < COLUMNS; i++) {
        int type = i < CONVERGED ? TDOUBLE : i == CONVERGED ? TLOGICAL : TSTRING;
        void *cells = i < CONVERGED    ? (void *)self->numbers[i]
                      : i == CONVERGED ? (void *)self->converged
                                       : (void *)self->texts[i - POL];
        fits_write_col(draft->fits, type, i + 1, first + 1, 1, count, cells, &draft->status);
    }
}

int aom_gain_draft_rows(aom_draft *draft, const aom_gain_table *table, const aom_antenna *antennas,
                        aom_error *error)
{
    piece *self = malloc(sizeof *self);
    if (!self)
        return aom_fail_memory(error);
    LONGLONG before = 0;
    fits_get_num_rowsll(draft->fits, &before, &draft->status);
    for (size_t done = 0; done < table->count; done += PIECE) {
        size_t now = aom_min_size(PIECE, table->count - done);
        for (size_t i = 0; i < now; i++) {
            const aom_gain *gain = &table->gains[done + i];
            fill(self, i, gain,
                 antennas       ? antennas[gain->antenna].name
                 : table->names ? table->names[gain->antenna]
                                : "");
        }
        write_piece(draft, self, before + (LONGLONG)done, (LONGLONG)now);
    }
    free(self);
    return aom_draft_check(draft, error);
}

int aom_gain_table_save(const aom_gain_table *table, const char *path, aom_error *error)
{
    aom_draft draft;
    int code =
        aom_draft_open(&draft, path, (int64_t)aom_gain_draft_bytes((double)table->count), error);
    if (code == 0)
        code = aom_draft_begin(&draft, error);
    if (code == 0) {
        aom_gain_draft_table(&draft);
        code = aom_gain_draft_rows(&draft, table, NULL, error);
    }
    if (code == 0)
        code = aom_draft_keep(&draft, error);
    aom_draft_drop(&draft);
    return code;
}
