/* Reading a layout: all its rows first, since only together do they show what each column is. */
#include "fringe/files/layout.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <aomatmul/visibility.h>

#include "array/text_lines.h"
#include "base/memory.h"
#include "base/text.h"
#include "fringe/files/words.h"

typedef struct layout {
    aom_layout_line header, units, title; /* numbered 0 while there is none */
    aom_layout_line rows[AOM_MAX_ANTENNAS + 1];
    size_t count;
    size_t remark; /* a line above the rows that speaks of another unit; or 0 */
    aom_layout_plan plan;
    locale_t plain;
} layout;

static const char *const role_names[] = {"east", "north", "height", "name"};

static int check_kind(aom_source *source, aom_error *error)
{
    char start[10] = "";
    int code = aom_source_expand(source, sizeof start, error);
    if (code == 0)
        code =
            aom_source_read(source, 0, start, aom_min_size(sizeof start - 1, source->size), error);
    if (code == 0 && strcmp(start, "SIMPLE  =") == 0)
        return aom_fail(error, EINVAL, "is a FITS file, and a layout is text");
    if (code == 0 && (strncmp(start, "\xff\xfe", 2) == 0 || strncmp(start, "\xfe\xff", 2) == 0))
        return aom_fail(error, EINVAL, "is UTF-16 text; save it as UTF-8");
    return code;
}

/* Such as a rule under a header, or a spreadsheet's empty row. */
static bool is_decoration(const aom_layout_line *line)
{
    return line->text[strspn(line->text, " \t,;|\"-=_+*:")] == '\0' ||
           strncmp(line->text, "```", 3) == 0;
}

/* Notes a header on the way. Under that, a line is more likely a bad row than a title. */
static bool is_preamble(layout *self, const aom_layout_line *line, aom_span text)
{
    bool headed = self->header.number != 0 && !self->header.comment;
    if (!aom_layout_is_row(line) && aom_layout_speaks_of_units(line))
        self->remark = line->number;
    if (self->header.number != 0 && aom_layout_is_units(line))
        return aom_layout_split(text, line->number, &self->units);
    if (aom_layout_is_header(line) && !(headed && line->comment)) {
        self->units.number = 0;
        return aom_layout_split(text, line->number, &self->header);
    }
    bool fits = headed && self->header.count == line->count;
    if (aom_layout_is_row(line) || fits || aom_layout_is_sure_header(&self->header))
        return false;
    return line->comment || aom_layout_split(text, line->number, &self->title);
}

/* CASA's layouts say so in a comment, and head the columns x, y and z whatever they are. */
static int check_system(aom_span text, size_t number, aom_error *error)
{
    for (aom_span word, before = {text.at, text.at}; aom_span_next_word(&text, &word);
         before = word)
        if (aom_span_is(before, "coordsys") &&
            aom_span_is_among(word, "xyz utm itrf ecef geo geocentric wgs"))
            return aom_fail(error, EINVAL,
                            "line %zu: positions with coordsys=%s are not read; convert them to "
                            "east, north and height from the site, which is coordsys=LOC",
                            number, aom_span_format(word).text);
    return 0;
}

static int gather(layout *self, aom_lines *lines, aom_error *error)
{
    while (aom_lines_next_raw(lines, error)) {
        aom_layout_line *line = &self->rows[self->count];
        if (!aom_layout_split(lines->line, lines->number, line))
            return aom_fail(error, EFBIG, "line %zu is longer than the limit of %d bytes",
                            lines->number, AOM_LAYOUT_LINE);
        int code = line->comment ? check_system(lines->line, lines->number, error) : 0;
        if (code != 0)
            return code;
        if (is_decoration(line) || (self->count == 0 && is_preamble(self, line, lines->line)) ||
            line->comment)
            continue;
        if (self->count++ == AOM_MAX_ANTENNAS)
            return aom_fail(error, EFBIG, "line %zu: there are more than the limit of %d antennas",
                            lines->number, AOM_MAX_ANTENNAS);
    }
    /* The reader of lines would speak of arrays. */
    if (lines->code == EINVAL && !lines->source->gzipped)
        return aom_fail(error, EINVAL, "is not text in UTF-8: line %zu has a control character",
                        lines->number);
    if (lines->code == 0 && self->count == 0)
        return aom_fail(error, EINVAL,
                        "has no antennas; give each a line of east, north and height in metres");
    return lines->code;
}

/* The rows that differ from most are the ones to blame. */
static size_t usual_width(const layout *self)
{
    size_t votes[AOM_LAYOUT_COLUMNS + 2] = {0}, best = self->rows[0].count, most = 0;
    for (size_t i = 0; i < self->count; i++)
        votes[aom_min_size(self->rows[i].count, AOM_LAYOUT_COLUMNS + 1)]++;
    for (size_t i = 0; i < self->count; i++) {
        size_t width = self->rows[i].count;
        bool likely =
            self->header.number != 0 ? width == self->header.count : width == 3 || width == 4;
        size_t score = 2 * votes[aom_min_size(width, AOM_LAYOUT_COLUMNS + 1)] + likely;
        if (score > most) {
            most = score;
            best = width;
        }
    }
    return best;
}

static int make_plan(layout *self, aom_error *error)
{
    aom_layout_plan *plan = &self->plan;
    *plan = (aom_layout_plan){usual_width(self), {-1, -1, -1, -1}, {1, 1, 1}, 0};
    int code = self->header.number == 0
                   ? 0
                   : aom_layout_follow_header(
                         &self->header, self->units.number ? &self->units : NULL, plan, error);
    if (code == 0 && self->remark != 0 && plan->units == 0)
        return aom_fail(error, EINVAL,
                        "line %zu seems to give another unit than metres; put the units in a "
                        "header, such as \"east(km) north(km) height(m)\"",
                        self->remark);
    if (code != 0 || plan->columns[AOM_LAYOUT_EAST] >= 0)
        return code;
    return aom_layout_infer(self->rows, self->count, plan, error);
}

/* The cause is already in the error. */
static int blame(const layout *self, const aom_layout_line *row, int role, aom_error *error)
{
    return aom_fail_within(error, EINVAL, "line %zu, column %d (%s)", row->number,
                           self->plan.columns[role] + 1, role_names[role]);
}

static aom_span field_of(const layout *self, const aom_layout_line *row, int role)
{
    return aom_layout_field(row, (size_t)self->plan.columns[role]);
}

static int take_coordinate(const layout *self, const aom_layout_line *row, int role, double *value,
                           aom_error *error)
{
    if (self->plan.columns[role] < 0)
        return 0;
    aom_span field = field_of(self, row, role);
    if (aom_numeral_scan(field, &(aom_numeral){0}) &&
        aom_numeral_value(field, self->plain, value) && isfinite(*value *= self->plan.scales[role]))
        return 0;
    if (aom_span_length(field) == 0)
        aom_error_set(error, EINVAL, "is missing");
    else
        aom_error_set(error, EINVAL, "\"%s\" is not a finite number", aom_span_format(field).text);
    return blame(self, row, role, error);
}

static int take_name(const layout *self, size_t index, aom_antenna *all, aom_error *error)
{
    const aom_layout_line *row = &self->rows[index];
    char *name = all[index].name;
    aom_span field = field_of(self, row, AOM_LAYOUT_NAME);
    if (aom_span_length(field) >= sizeof all->name) {
        aom_error_set(error, EINVAL, "\"%s\" is longer than the limit of %zu bytes",
                      aom_span_format(field).text, sizeof all->name - 1);
        return blame(self, row, AOM_LAYOUT_NAME, error);
    }
    if (index + 1 == self->count && (aom_span_is(field, "total") || aom_span_is(field, "sum") ||
                                     aom_span_is(field, "mean") || aom_span_is(field, "average"))) {
        aom_error_set(error, EINVAL,
                      "\"%s\" seems to sum the table up; remove the row, or rename it",
                      aom_span_format(field).text);
        return blame(self, row, AOM_LAYOUT_NAME, error);
    }
    if (aom_span_length(field) == 0)
        snprintf(name, sizeof all->name, "A%zu", index + 1);
    else
        memcpy(name, field.at, aom_span_length(field));
    aom_text_defuse(name);
    for (size_t i = 0; i < index; i++)
        if (strcmp(all[i].name, name) == 0) {
            aom_error_set(error, EINVAL, "\"%s\" already names the antenna in line %zu", name,
                          self->rows[i].number);
            return blame(self, row, AOM_LAYOUT_NAME, error);
        }
    return 0;
}

/* Among names with spaces, "Tile 1, 10, 20" has lost a column. */
static bool is_wrongly_parted(const layout *self, const aom_layout_line *row)
{
    for (size_t i = 0; row->parted && i < self->count; i++) {
        aom_span first = self->rows[i].fields[0];
        if (!self->rows[i].parted && memchr(first.at, ' ', aom_span_length(first)))
            return true;
    }
    return false;
}

/* Without empty cells to hold the places, any column may be the one that was left out. */
static int check_width(const layout *self, const aom_layout_line *row, aom_error *error)
{
    size_t usual = self->plan.count, count = row->count - is_wrongly_parted(self, row);
    bool placed = !row->parted && row->separator != ' ' && row->separator != '\t' &&
                  self->header.count == usual;
    if (count == usual || (count < usual && placed))
        return 0;
    if (count < usual)
        return aom_fail(error, EINVAL,
                        "line %zu, column %zu: is missing; the row has %zu of %zu columns",
                        row->number, count + 1, count, usual);
    return aom_fail(
        error, EINVAL, "line %zu, column %zu: \"%s\" is beyond the %zu columns of the other rows",
        row->number, usual + 1, aom_span_format(aom_layout_field(row, usual)).text, usual);
}

static int take_row(const layout *self, size_t index, aom_antenna *all, aom_error *error)
{
    const aom_layout_line *row = &self->rows[index];
    double *places[] = {&all[index].east, &all[index].north, &all[index].height};
    int code = check_width(self, row, error);
    for (int role = 0; role <= AOM_LAYOUT_HEIGHT && code == 0; role++)
        code = take_coordinate(self, row, role, places[role], error);
    return code != 0 ? code : take_name(self, index, all, error);
}

/* A comma in a number is decimal only if no number has a point, and something shows that it does
 * not separate thousands. */
static int check_commas(const layout *self, aom_error *error)
{
    const aom_layout_line *first = NULL;
    int first_role = 0;
    bool points = false, decimal = false;
    for (size_t i = 0; i < self->count; i++)
        for (int role = 0; role <= AOM_LAYOUT_HEIGHT; role++) {
            aom_numeral numeral;
            aom_numeral_scan(field_of(self, &self->rows[i], role), &numeral);
            points |= numeral.mark == '.';
            decimal |= numeral.mark == ',' && (!numeral.grouped || self->rows[i].separator == ';');
            if (numeral.mark == ',' && !first) {
                first = &self->rows[i];
                first_role = role;
            }
        }
    if (!first || (decimal && !points))
        return 0;
    aom_error_set(error, EINVAL, "%s \"%s\"; write numbers with a decimal point and no commas",
                  points ? "other numbers have a decimal point, unlike"
                         : "the comma may be decimal or separate thousands in",
                  aom_span_format(field_of(self, first, first_role)).text);
    return blame(self, first, first_role, error);
}

/* Most decide, since a few may be placeholders at the origin, or lie on the equator. */
static int check_local(const aom_antenna *all, size_t count, aom_error *error)
{
    size_t geocentric = 0;
    for (size_t i = 0; i < count; i++) {
        double radius = hypot(hypot(all[i].east, all[i].north), all[i].height);
        geocentric += radius >= 6.35e6 && radius <= 6.39e6 && fabs(all[i].height) >= 1e4;
    }
    if (2 * geocentric <= count)
        return 0;
    return aom_fail(
        error, EINVAL,
        "the positions are an Earth's radius from their origin, and so geocentric; give "
        "east, north and height from the site");
}

static int read_layout(layout *self, aom_source *source, aom_antennas *antennas, aom_error *error)
{
    aom_lines lines = {.source = source};
    int code = check_kind(source, error);
    if (code == 0)
        code = gather(self, &lines, error);
    aom_lines_free(&lines);
    if (code == 0)
        code = aom_source_check_unchanged(source, error);
    if (code == 0)
        code = aom_layout_check_title(&self->title, self->rows, error);
    if (code == 0)
        code = make_plan(self, error);
    if (code != 0)
        return code;
    *antennas = (aom_antennas){calloc(self->count, sizeof(aom_antenna)), self->count};
    if (!antennas->at)
        return aom_fail_memory(error);
    for (size_t i = 0; i < self->count && code == 0; i++)
        code = take_row(self, i, antennas->at, error);
    if (code == 0)
        code = check_commas(self, error);
    return code != 0 ? code : check_local(antennas->at, self->count, error);
}

int aom_antennas_load(const char *path, aom_antennas *antennas, aom_error *error)
{
    *antennas = (aom_antennas){0};
    aom_source source;
    int code = aom_source_open(path, &source, error);
    if (code != 0)
        return aom_fail_within(error, code, "%s", path);
    layout *self = calloc(1, sizeof *self);
    if (self && (self->plain = newlocale(LC_ALL_MASK, "C", (locale_t)0))) {
        code = read_layout(self, &source, antennas, error);
        freelocale(self->plain);
    } else {
        code = aom_fail_memory(error);
    }
    free(self);
    aom_source_close(&source);
    if (code == 0)
        return 0;
    aom_antennas_free(antennas);
    return aom_fail_within(error, code, "%s", path);
}

void aom_antennas_free(aom_antennas *antennas)
{
    free(antennas->at);
    *antennas = (aom_antennas){0};
}
