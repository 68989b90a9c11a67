/* Gains from text: a line an antenna. */
#include <stdio.h>
#include <string.h>

#include "array/limits.h"
#include "array/text_lines.h"
#include "array/text_number.h"
#include "base/text.h"
#include "fringe/gains/headings.h"
#include "fringe/gains/load.h"
#include "fringe/numbers.h"

typedef struct fields {
    aom_span at[AOM_GAIN_COLUMNS];
    size_t count, numerals; /* also of those for which there is no room */
} fields;

typedef struct reader {
    aom_gain_table *table;
    locale_t plain;
    aom_gain_headings headings;
    size_t width, first_line;
} reader;

static bool is_numeral(aom_span text)
{
    return aom_span_length(text) <= AOM_MAX_TEXT_NUMBER &&
           aom_numeral_scan(text, &(aom_numeral){0});
}

/* One separator a line, so that a decimal comma is never taken for one. */
static char separator_of(aom_span line)
{
    size_t length = aom_span_length(line);
    return (char)(memchr(line.at, ';', length) ? ';' : memchr(line.at, ',', length) ? ',' : ' ');
}

static aom_span trim(aom_span line, char separator)
{
    line = aom_span_trim(line);
    while (line.end > line.at && (line.end[-1] == separator || aom_is_blank(line.end[-1])))
        line.end--;
    return line;
}

static fields split(aom_span line)
{
    char separator = separator_of(line);
    line = trim(line, separator);
    fields found = {0};
    for (aom_span field; aom_span_next_field(&line, separator, &field); found.count++) {
        found.numerals += is_numeral(aom_span_unquote(field));
        if (found.count < AOM_GAIN_COLUMNS)
            found.at[found.count] = aom_span_unquote(field);
    }
    return found;
}

static int read_header(reader *self, aom_span text, size_t line, bool comment, aom_error *error)
{
    char separator = separator_of(text);
    return aom_gain_headings_read(&self->headings, trim(text, separator), separator, line, comment,
                                  error);
}

static int check_width(reader *self, size_t line, size_t count, aom_error *error)
{
    if (self->width != 0 && count != self->width)
        return aom_fail(error, EINVAL, "line %zu has %zu value%s, but line %zu has %zu", line,
                        count, count == 1 ? "" : "s", self->first_line, self->width);
    if (count > AOM_GAIN_COLUMNS || (count < 2 && strlen(self->headings.roles) != count))
        return aom_fail(error, EINVAL,
                        "line %zu has %zu value%s; give an amplitude and a phase, or those for X "
                        "and then for Y, after the antenna's name if you like",
                        line, count, count == 1 ? "" : "s");
    if (self->width != 0)
        return 0;
    self->width = count;
    self->first_line = line;
    return aom_gain_headings_settle(&self->headings, count, error);
}

static int read_value(const reader *self, aom_span text, bool phase, double *value,
                      aom_error *error)
{
    const char *fault = NULL;
    if (!is_numeral(text) || !aom_numeral_value(text, self->plain, value) || fabs(*value) > 1e150)
        fault = "is not a finite number";
    else if (!phase && *value < 0)
        fault = "is a negative amplitude";
    else if (phase && !self->headings.degrees && fabs(*value) > 6.3)
        fault = "is more than a turn in radians; for degrees, begin with a line such as "
                "\"amplitude phase_deg\"";
    if (fault)
        return aom_fail(error, EINVAL, "\"%s\" %s", aom_span_format(text).text, fault);
    *value *= phase && self->headings.degrees ? AOM_DEGREE : 1;
    return 0;
}

static int read_antenna(reader *self, const aom_span *field, uint32_t *antenna, aom_error *error)
{
    *antenna = (uint32_t)self->table->antennas;
    if (!field)
        return *antenna < AOM_MAX_ANTENNAS
                   ? 0
                   : aom_fail(error, EFBIG, "there may be only %d antennas", AOM_MAX_ANTENNAS);
    char name[2 * sizeof(aom_antenna_name)];
    snprintf(name, sizeof name, "%.*s", (int)aom_span_length(*field), field->at);
    aom_text_defuse(name);
    int code = aom_gain_table_enrol(self->table, name, antenna, error);
    if (code == 0 && *antenna < self->table->antennas)
        return aom_fail(error, EINVAL, "\"%s\" has a line already", name);
    return code;
}

static int read_line(reader *self, size_t line, const fields *found, aom_error *error)
{
    aom_gain gain = {.converged = true};
    int code = check_width(self, line, found->count, error);
    if (code != 0)
        return code;
    const char *roles = self->headings.roles, *name = strchr(roles, 'n');
    const char *side = self->headings.sides;
    size_t column = name ? (size_t)(name - roles) : 0;
    if ((code = read_antenna(self, name ? &found->at[column] : NULL, &gain.antenna, error)) != 0)
        return aom_fail_within(error, code, "line %zu, column %zu", line, column + 1);
    double values[2][2] = {{1, 1}, {0, 0}}; /* amplitudes, and phases */
    bool filled[2] = {false};
    for (size_t i = 0; i < found->count; i++) {
        if (roles[i] == 'n')
            continue;
        bool phase = roles[i] == 'p', y = *side++ == 'y';
        if ((code = read_value(self, found->at[i], phase, &values[phase][y], error)) != 0)
            return aom_fail_within(error, code, "line %zu, column %zu", line, i + 1);
        /* One that stays alone serves both. */
        if (!filled[phase])
            values[phase][!y] = values[phase][y];
        filled[phase] = true;
    }
    for (; code == 0 && gain.polarisation < 2; gain.polarisation++) {
        gain.value = aom_polar(values[0][gain.polarisation], values[1][gain.polarisation]);
        gain.weight = !isnan(gain.value.re);
        gain.state = gain.weight > 0 ? AOM_GAIN_SOLVED : AOM_GAIN_DEAD;
        code = aom_gain_table_add(self->table, &gain, error);
    }
    return code;
}

static aom_span uncover(aom_span comment)
{
    while (comment.at < comment.end && strchr("#% \t", *comment.at))
        comment.at++;
    return comment;
}

/* numpy.savetxt writes its header as a comment. */
static int take_line(reader *self, aom_span whole, size_t line, aom_error *error)
{
    aom_span text = aom_span_trim(aom_span_uncomment(whole));
    if (aom_span_length(text) == 0)
        return self->width == 0 ? read_header(self, uncover(whole), line, true, error) : 0;
    fields found = split(text);
    if (found.count <= 1 && aom_span_length(found.at[0]) == 0)
        return 0;
    /* Under a header, a line is more likely a bad row than a title. */
    bool headed = self->headings.line != 0 && !self->headings.comment;
    return self->width == 0 && found.numerals == 0 && !headed
               ? read_header(self, text, line, false, error)
               : read_line(self, line, &found, error);
}

int aom_gain_table_read_text(aom_gain_table *table, aom_source *source, aom_error *error)
{
    reader self = {.table = table, .plain = newlocale(LC_ALL_MASK, "C", (locale_t)0)};
    if (!self.plain)
        return aom_fail_memory(error);
    aom_lines lines = {.source = source};
    int code = 0;
    while (code == 0 && aom_lines_next_raw(&lines, error))
        code = take_line(&self, lines.line, lines.number, error);
    code = code != 0 ? code : lines.code;
    aom_lines_free(&lines);
    freelocale(self.plain);
    return code;
}
