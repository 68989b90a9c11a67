#include "fringe/files/sky_columns.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "array/text_number.h"
#include "fringe/numbers.h"

#define LISTED "INT_FLX"

typedef enum quantity {
    PLAIN,
    FRACTION,
    ROTATION,
    DEGREES,
    RADIANS,
    FLUX
} quantity;

static const char *const word_names[AOM_SKY_WORDS] = {"NAME", "COMP_TYPE", "MOD_TYPE", "V_MOD_TYPE",
                                                      "LIN_MOD_TYPE"};

static const struct {
    const char *name;
    quantity kind;
} number_names[AOM_SKY_REFERENCE] = {
    [AOM_SKY_RA] = {"RA", DEGREES},
    [AOM_SKY_DEC] = {"DEC", DEGREES},
    [AOM_SKY_MAJOR] = {"MAJOR_DC", DEGREES},
    [AOM_SKY_MINOR] = {"MINOR_DC", DEGREES},
    [AOM_SKY_PA] = {"PA_DC", DEGREES},
    [AOM_SKY_NORM_PL] = {"NORM_COMP_PL", FLUX},
    [AOM_SKY_ALPHA_PL] = {"ALPHA_PL", PLAIN},
    [AOM_SKY_NORM_CPL] = {"NORM_COMP_CPL", FLUX},
    [AOM_SKY_ALPHA_CPL] = {"ALPHA_CPL", PLAIN},
    [AOM_SKY_CURVE_CPL] = {"CURVE_CPL", PLAIN},
    [AOM_SKY_V_FRACTION] = {"V_POL_FRAC", FRACTION},
    [AOM_SKY_LIN_FRACTION] = {"LIN_POL_FRAC", FRACTION},
    [AOM_SKY_RM] = {"RM", ROTATION},
    [AOM_SKY_POL_ANGLE] = {"INTR_POL_ANGLE", RADIANS},
};

/* A unit that the table states prevails over the format's. */
static int find_scale(aom_sky_column *self, quantity kind, aom_error *error)
{
    static const struct {
        const char *start;
        bool flux;
        double scale;
    } units[] = {
        {"deg", false, AOM_DEGREE},
        {"rad", false, 1},
        {"arcmin", false, AOM_DEGREE / 60},
        {"arcsec", false, AOM_DEGREE / 3600},
        {"mas", false, AOM_DEGREE / 3600e3},
        {"Jy", true, 1},
        {"Jansky", true, 1},
        {"mJy", true, 1e-3},
        {"uJy", true, 1e-6},
    };
    const char *unit = self->column.unit.text;
    self->scale = kind == DEGREES ? AOM_DEGREE : 1;
    /* astropy writes a per cent as a power of ten. */
    if (kind == FRACTION &&
        (*unit == '%' || strncasecmp(unit, "perc", 4) == 0 || strcmp(unit, "10**-2") == 0))
        self->scale = 0.01;
    if (kind == ROTATION && strncasecmp(unit, "deg", 3) == 0)
        self->scale = AOM_DEGREE;
    if (kind == PLAIN || kind == FRACTION || kind == ROTATION || !*unit)
        return 0;
    bool brightness =
        kind == FLUX && (strstr(unit, "sr") || strstr(unit, "arc") || strstr(unit, "deg"));
    /* Here alone the case matters: M is mega. */
    bool foreign = brightness || strncmp(unit, "MJy", 3) == 0;
    for (size_t i = 0; i < sizeof units / sizeof *units && !foreign; i++)
        if (units[i].flux == (kind == FLUX) &&
            strncasecmp(unit, units[i].start, strlen(units[i].start)) == 0) {
            self->scale = units[i].scale;
            return 0;
        }
    return aom_fail(error, EINVAL, "column %s has the unit \"%s\"; give it in %s",
                    self->column.name.text, unit,
                    kind == FLUX ? "Jy, mJy or uJy" : "deg, rad, arcmin, arcsec or mas");
}

static int find_named(aom_sky_columns *self, aom_error *error)
{
    int code = 0;
    for (int i = 0; i < AOM_SKY_REFERENCE && code == 0; i++) {
        aom_sky_column *each = &self->numbers[self->number_count++];
        code = (i <= AOM_SKY_DEC ? aom_column_require : aom_column_find)(
            &self->table, number_names[i].name, 1, &each->column, error);
        if (code == 0)
            code = find_scale(each, number_names[i].kind, error);
    }
    for (int i = 0; i < AOM_SKY_WORDS && code == 0; i++)
        code =
            aom_column_find(&self->table, word_names[i], AOM_COLUMN_TEXT, &self->words[i], error);
    return code;
}

/* 0 if it is no unit of frequency. */
static double hertz_in(const char *unit)
{
    static const char *const names[] = {"Hz", "kHz", "MHz", "GHz", "THz"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (strcasecmp(unit, names[i]) == 0)
            return pow(1e3, (double)i);
    return 0;
}

/* *scale is that of a unit at the name's end, as in "Ref_Freq (MHz)"; or 0. */
static bool is_reference(const char *name, double *scale)
{
    static const char *const stems[] = {
        "REFFREQ", "REFFREQUENCY", "REFERENCEFREQ", "REFERENCEFREQUENCY",
        "FREQREF", "FREQ0",        "NUREF",         "REFNU",
        "NU0"};
    char bare[FLEN_VALUE] = "";
    for (char *to = bare; *name; name++)
        if (isalnum((unsigned char)*name))
            *to++ = *name;
    for (size_t i = 0; i < sizeof stems / sizeof *stems; i++) {
        size_t length = strlen(stems[i]);
        if (strncasecmp(bare, stems[i], length) != 0)
            continue;
        *scale = hertz_in(bare + length);
        if (*scale > 0 || bare[length] == '\0')
            return true;
    }
    return false;
}

static int find_reference(aom_sky_columns *self, aom_error *error)
{
    aom_sky_column *found = &self->numbers[self->number_count++];
    found->column.length = 1;
    bool laws = self->numbers[AOM_SKY_NORM_PL].column.number != 0 ||
                self->numbers[AOM_SKY_NORM_CPL].column.number != 0;
    for (int number = 1; laws && number <= self->table.columns; number++) {
        aom_keyword name = aom_keyword_indexed(self->table.fits, "TTYPE", number);
        double scale;
        if (!is_reference(name.text, &scale))
            continue;
        if (found->column.number != 0)
            return aom_fail(error, EINVAL, "columns %s and %s both give the reference frequency",
                            found->column.name.text, name.text);
        int code = aom_column_at(&self->table, number, 1, &found->column, error);
        if (code != 0)
            return code;
        const char *unit = found->column.unit.text;
        found->scale = *unit ? hertz_in(unit) : scale;
        if (*unit && found->scale == 0)
            return aom_fail(error, EINVAL,
                            "column %s has the unit \"%s\"; give it in Hz, kHz, MHz, GHz or THz",
                            name.text, unit);
    }
    return 0;
}

/* With a column of types, each row that asks for these is refused. Without it, they would be lost.
 */
static int check_polarised(const aom_sky_columns *self, const char *name, aom_error *error)
{
    const char *rest = strchr(name, '_');
    aom_span whole = {name, name + strlen(name)};
    bool circular = aom_span_starts(whole, "V_");
    bool linear = aom_span_starts(whole, "LIN_") || (rest == name + 1 && strchr("QUPqup", *name));
    if (!(circular || linear) ||
        self->words[circular ? AOM_SKY_V_MOD_TYPE : AOM_SKY_LIN_MOD_TYPE].number != 0)
        return 0;
    whole.at = rest + 1;
    if (!aom_span_starts(whole, LISTED) && !aom_span_starts(whole, "NORM_COMP"))
        return 0;
    return aom_fail(error, EINVAL,
                    "column %s: polarised fluxes with a law or a list of their own are not "
                    "modelled; give %s instead, or remove the column",
                    name, circular ? "V_POL_FRAC" : "LIN_POL_FRAC");
}

/* False for any other column, such as a catalogue's INT_FLX_WIDE. */
static bool is_listed(const char *name, locale_t plain, double *megahertz)
{
    aom_span rest = {name, name + strlen(name)};
    if (!aom_span_starts(rest, LISTED))
        return false;
    rest.at += strlen(LISTED);
    rest.at += *rest.at == '_';
    return aom_is_digit(*rest.at) && aom_numeral_scan(rest, &(aom_numeral){0}) &&
           aom_numeral_value(rest, plain, megahertz);
}

static int find_listed(aom_sky_columns *self, locale_t plain, aom_error *error)
{
    int code = 0;
    for (int number = 1; number <= self->table.columns && code == 0; number++) {
        aom_keyword name = aom_keyword_indexed(self->table.fits, "TTYPE", number);
        double megahertz;
        code = check_polarised(self, name.text, error);
        if (code != 0 || !is_listed(name.text, plain, &megahertz))
            continue;
        aom_sky_column *each = &self->numbers[self->number_count++];
        each->frequency = megahertz * 1e6;
        if (each->frequency == 0 || isinf(each->frequency))
            return aom_fail(error, EINVAL, "column %s is for %g MHz, which is no frequency",
                            name.text, megahertz);
        code = aom_column_at(&self->table, number, 1, &each->column, error);
        if (code == 0)
            code = find_scale(each, FLUX, error);
    }
    return code;
}

static int by_frequency(const void *first, const void *second)
{
    const aom_sky_column *a = first, *b = second;
    return (a->frequency > b->frequency) - (a->frequency < b->frequency);
}

static int order_listed(aom_sky_columns *self, aom_error *error)
{
    aom_sky_column *listed = self->numbers + AOM_SKY_NUMBERS;
    size_t count = self->number_count - AOM_SKY_NUMBERS;
    qsort(listed, count, sizeof *listed, by_frequency);
    for (size_t i = 1; i < count; i++)
        if (listed[i].frequency == listed[i - 1].frequency)
            return aom_fail(error, EINVAL, "columns %s and %s are for the same frequency",
                            listed[i - 1].column.name.text, listed[i].column.name.text);
    return 0;
}

int aom_sky_columns_find(aom_sky_columns *self, const aom_array_file *file, int hdu,
                         aom_error *error)
{
    int code = aom_table_open(file, hdu, &self->table, error);
    if (code != 0)
        return code;
    size_t most = AOM_SKY_NUMBERS + (size_t)self->table.columns;
    self->numbers = calloc(most, sizeof *self->numbers);
    self->points = calloc(most, sizeof *self->points);
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    code =
        self->numbers && self->points && plain ? find_named(self, error) : aom_fail_memory(error);
    if (code == 0)
        code = find_reference(self, error);
    if (code == 0)
        code = find_listed(self, plain, error);
    if (plain)
        freelocale(plain);
    return code != 0 ? code : order_listed(self, error);
}

void aom_sky_columns_free(aom_sky_columns *self)
{
    free(self->numbers);
    free(self->points);
}

int aom_sky_columns_load(aom_sky_columns *self, size_t first, size_t rows, aom_error *error)
{
    int code = 0;
    self->first = first;
    for (int i = 0; i < AOM_SKY_WORDS && code == 0; i++)
        code = aom_column_texts(&self->table, &self->words[i], first, rows, self->texts[i], error);
    for (size_t i = 0; i < self->number_count && code == 0; i++)
        code = aom_column_numbers(&self->table, &self->numbers[i].column, first, rows,
                                  self->numbers[i].cells, error);
    return code;
}
