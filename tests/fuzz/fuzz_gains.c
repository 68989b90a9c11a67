/* Tables of gains, as FITS and as text. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "array/fits.h"
#include "fringe/gains/table.h"
#include "fuzz/cards.h"
#include "support/fits_tables.h"

static bool is_fits(const char *data, size_t size)
{
    return size >= AOM_FITS_CARD && memcmp(data, "SIMPLE  =", 9) == 0;
}

static aom_gain_table *load(const char *data, size_t size)
{
    aom_error error = {0};
    aom_gain_table *table;
    aom_path_text path = fuzz_path("gains");
    fuzz_write(path.text, data, size);
    int code = aom_gain_table_load(path.text, &table, &error);
    if (code != 0)
        require_refusal(code, &error, path.text);
    require(!table == (code != 0));
    return table;
}

/* Frees the other. */
static void require_same(const aom_gain_table *one, aom_gain_table *other)
{
    require(other && one->count == other->count);
    for (const aom_gain *a = one->gains, *b = other->gains; a < one->gains + one->count; a++, b++) {
        require(a->time == b->time && a->interval == b->interval && a->frequency == b->frequency &&
                a->bandwidth == b->bandwidth && a->weight == b->weight);
        require(a->antenna == b->antenna && a->direction == b->direction &&
                a->polarisation == b->polarisation);
        require(a->state == b->state && a->converged == b->converged &&
                a->iterations == b->iterations && a->group == b->group &&
                a->reference == b->reference);
        require(a->weight == 0 || hypot(a->value.re - b->value.re, a->value.im - b->value.im) <=
                                      1e-14 * hypot(a->value.re, a->value.im) + 1e-300);
    }
    aom_gain_table_free(other);
}

/* A look-up relies on a whole grid, whose order is that of the gains. */
static void check_grid(const aom_gain_table *table)
{
    for (size_t i = 0; i < table->count; i++) {
        const aom_gain *gain = &table->gains[i];
        require(gain->polarisation == i % 2 && gain->antenna == i / 2 % table->antennas);
        require(gain->weight == 0 || isfinite(hypot(gain->value.re, gain->value.im)));
        const aom_gain *found =
            aom_gain_table_find(table, gain->direction, gain->antenna, gain->time, gain->frequency);
        require(found && found[1].direction == gain->direction &&
                found[1].antenna == gain->antenna);
    }
}

static bool attempt(const char *data, size_t size)
{
    aom_gain_table *table = load(data, size);
    if (!table)
        return false;
    check_grid(table);
    if (!is_fits(data, size) && data[0] != '\x1f') {
        fuzz_bytes windows = fuzz_as_windows(data, size);
        if (windows.size < 4096) /* beyond which comments are not read as a header */
            require_same(table, load(windows.data, windows.size));
        free(windows.data);
    }
    aom_error error;
    aom_path_text path = fuzz_path("saved.fits");
    require_ok(aom_gain_table_save(table, path.text, &error));
    fuzz_bytes saved = fuzz_read(path.text);
    require_same(table, load(saved.data, saved.size));
    free(saved.data);
    aom_gain_table_free(table);
    return true;
}

static const char *const keys[] = {"GAINVER", "EXTNAME", "TUNIT1", "TUNIT2",  "TUNIT3",
                                   "TSCAL1",  "TSCAL2",  "TSCAL7", "TZERO1",  "TZERO5",
                                   "TNULL1",  "TNULL5",  "TFORM1", "TFORM13", "TTYPE1",
                                   "TTYPE2",  "TDIM14",  "NAXIS2", NULL};
static const char *const values[] = {
    "0",           "1",           "2",       "-1",      "2047",    "2147483648",
    "1E150",       "1E308",       "1E-320",  "T",       "",        "''",
    "'D'",         "'2E'",        "'L'",     "'8L'",    "'8A'",    "'0A'",
    "'1PD(3)'",    "'deg'",       "'h'",     "'THz'",   "'GAINS'", "'TIME'",
    "'FREQ'",      "'ANTENNA'",   "'NAME'",  "'POL'",   "'STATE'", "'WEIGHT'",
    "'DIRECTION'", "'CONVERGED'", "'TABLE'", "'IMAGE'", NULL};

static size_t mutate(char *data, size_t size, size_t room, unsigned *seed)
{
    if (is_fits(data, size))
        return mutate_cards_or_data(&(card_words){keys, values}, data, size, room, seed);
    return fuzz_mutate(data, size, room);
}

static void sow(fuzz_bed *bed)
{
    static const char *const tables[] = {
        "= ANTENNA:8A PHASE:E:deg POL:2A\nb 10 X\nb - YY\n",
        "=GAINS TIME:D INTERVAL:E:min FREQ:J:MHz ANTENNA:I AMPLITUDE:D DIRECTION:I\n"
        "1 1 100 1 2 1\n1 1 200 1 3 1\n2 1 100 1 4 1\n2 1 200 1 5 1\n1 0 150 1 6 2\n",
    };
    aom_error error;
    aom_path_text path = fuzz_path("seed.fits");
    for (size_t i = 0; i < COUNT(tables); i++) {
        aom_gain_table *table;
        require(fits_tables_write(path.text, tables[i]) == 0);
        fuzz_sow_file(bed, path.text);
        require_ok(aom_gain_table_load(path.text, &table, &error));
        require_ok(aom_gain_table_save(table, path.text, &error));
        fuzz_sow_file(bed, path.text);
        aom_gain_table_free(table);
    }
    fuzz_sow_texts(bed,
                   (const char *[]){"1.5 0\n2 -1\n", "2 1 0 2 1 # a comment\n1\tnan\tnan\t4\t-1\n",
                                    "name,amplitude,phase (deg)\n\"T 1\",2,90\nT2,3,-45\n",
                                    "# phase_x;phase_y;amp_x;amp_y\n0,5;1;1,5;2\n", NULL});
    fuzz_sow_words(
        bed, (const char *[]){"amp", "pha", "deg", "rad", "nan", "1e150", "\r\n", "\"\"", NULL});
}

const fuzz_target target = {.most_bytes = (size_t)5 * AOM_FITS_BLOCK,
                            .brief_runs = 6000,
                            .sow = sow,
                            .mutate = mutate,
                            .attempt = attempt};
