/* Gains from text: a line an antenna. */
#include <stdio.h>
#include <string.h>

#include "array/limits.h"
#include "array/text_lines.h"
#include "array/text_number.h"
#include "base/memory.h"
#include "base/text.h"
#include "fringe/gains/load.h"
#include "fringe/numbers.h"

enum {
    MOST_VALUES = 4,
    HEAD = 4096 /* bytes in which a comment may describe the columns */
};

typedef struct fields {
    aom_span at[MOST_VALUES + 1];
    size_t count, numerals; /* also of those for which there is no room */
} fields;

typedef struct reader {
    aom_gain_table *table;
    locale_t plain;
    bool degrees;
    char order[MOST_VALUES + 1]; /* 'a' for each amplitude that a header names, and 'p' */
    size_t titles;               /* how many fields that was, if it was a comment */
    size_t width, first_line;
} reader;

static bool is_numeral(aom_span text)
{
    return aom_span_length(text) <= AOM_MAX_TEXT_NUMBER &&
           aom_numeral_scan(text, &(aom_numeral){0});
}

/* One separator a line, so that a decimal comma is never taken for one. */
static fields split(aom_span line)
{
    line = aom_span_trim(line);
    size_t length = aom_span_length(line);
    char separator = (char)(memchr(line.at, ';', length)   ? ';'
                            : memchr(line.at, ',', length) ? ','
                                                           : ' ');
    while (line.end > line.at && (line.end[-1] == separator || aom_is_blank(line.end[-1])))
        line.end--;
    fields found = {0};
    for (aom_span field; aom_span_next_field(&line, separator, &field); found.count++) {
        found.numerals += is_numeral(aom_span_unquote(field));
        if (found.count <= MOST_VALUES)
            found.at[found.count] = aom_span_unquote(field);
    }
    return found;
}

static void read_header(reader *self, aom_span line, bool comment)
{
    char order[MOST_VALUES + 2] = "";
    bool degrees = false, radians = false;
    for (aom_span rest = line; rest.at < rest.end; rest.at++) {
        degrees |= aom_span_starts(rest, "deg");
        radians |= aom_span_starts(rest, "rad");
        if (strlen(order) <= MOST_VALUES && aom_span_starts(rest, "amp"))
            order[strlen(order)] = 'a';
        if (strlen(order) <= MOST_VALUES && aom_span_starts(rest, "pha"))
            order[strlen(order)] = 'p';
    }
    if (!strchr(order, 'p'))
        return;
    if (degrees != radians)
        self->degrees = degrees;
    if (!strcmp(order, "pa") || !strcmp(order, "papa") || !strcmp(order, "aapp") ||
        !strcmp(order, "ppaa")) {
        memcpy(self->order, order, sizeof self->order);
        self->titles = comment ? split(line).count : 0;
    }
}

/* numpy.savetxt writes its header as a comment. */
static int read_comments(reader *self, const aom_source *source, aom_error *error)
{
    char head[HEAD + 1] = "";
    int code = aom_source_read(source, 0, head, aom_min_size(HEAD, source->size), error);
    for (const char *at = head + strspn(head, "\xef\xbb\xbf \t\r\n"); code == 0 && *at == '#';) {
        const char *end = at + strcspn(at, "\r\n");
        read_header(self, (aom_span){at + 1, end}, true);
        at = end + strspn(end, " \t\r\n");
    }
    return code;
}

static int check_width(reader *self, size_t line, size_t count, aom_error *error)
{
    if (count < 2 || count > MOST_VALUES + 1)
        return aom_fail(error, EINVAL,
                        "line %zu has %zu value%s; give an amplitude and a phase, or those for X "
                        "and then for Y, after the antenna's name if you like",
                        line, count, count == 1 ? "" : "s");
    if (self->width == 0) {
        self->width = count;
        self->first_line = line;
        /* A comment that is prose says nothing of the order. */
        if (strlen(self->order) != count / 2 * 2 || (self->titles && self->titles != count))
            strcpy(self->order, "apap");
    }
    if (count != self->width)
        return aom_fail(error, EINVAL, "line %zu has %zu values, but line %zu has %zu", line, count,
                        self->first_line, self->width);
    return 0;
}

static int read_value(const reader *self, aom_span text, bool phase, double *value,
                      aom_error *error)
{
    const char *fault = NULL;
    if (!is_numeral(text) || !aom_numeral_value(text, self->plain, value) || fabs(*value) > 1e150)
        fault = "is not a finite number";
    else if (!phase && *value < 0)
        fault = "is a negative amplitude";
    else if (phase && !self->degrees && fabs(*value) > 6.3)
        fault = "is more than a turn in radians; for degrees, begin with a line such as "
                "\"amplitude phase_deg\"";
    if (fault)
        return aom_fail(error, EINVAL, "\"%s\" %s", aom_span_format(text).text, fault);
    *value *= phase && self->degrees ? AOM_DEGREE : 1;
    return 0;
}

static int read_antenna(reader *self, const fields *found, uint32_t *antenna, aom_error *error)
{
    *antenna = (uint32_t)self->table->antennas;
    if (found->count % 2 == 0)
        return *antenna < AOM_MAX_ANTENNAS
                   ? 0
                   : aom_fail(error, EFBIG, "there may be only %d antennas", AOM_MAX_ANTENNAS);
    char name[2 * sizeof(aom_antenna_name)];
    snprintf(name, sizeof name, "%.*s", (int)aom_span_length(found->at[0]), found->at[0].at);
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
    if ((code = read_antenna(self, found, &gain.antenna, error)) != 0)
        return aom_fail_within(error, code, "line %zu, column 1", line);
    double values[2][2] = {{0}}; /* amplitudes, and phases */
    size_t filled[2] = {0}, first = found->count % 2;
    for (size_t i = first; i < found->count; i++) {
        bool phase = self->order[i - first] == 'p';
        code = read_value(self, found->at[i], phase, &values[phase][filled[phase]++], error);
        if (code != 0)
            return aom_fail_within(error, code, "line %zu, column %zu", line, i + 1);
    }
    for (; code == 0 && gain.polarisation < 2; gain.polarisation++) {
        size_t which = filled[0] == 2 ? gain.polarisation : 0;
        gain.value = aom_polar(values[0][which], values[1][which]);
        gain.weight = !isnan(gain.value.re);
        gain.state = gain.weight > 0 ? AOM_GAIN_SOLVED : AOM_GAIN_DEAD;
        code = aom_gain_table_add(self->table, &gain, error);
    }
    return code;
}

int aom_gain_table_read_text(aom_gain_table *table, aom_source *source, aom_error *error)
{
    reader self = {.table = table, .plain = newlocale(LC_ALL_MASK, "C", (locale_t)0)};
    if (!self.plain)
        return aom_fail_memory(error);
    aom_lines lines = {.source = source};
    int code = read_comments(&self, source, error);
    for (bool first = true; code == 0 && aom_lines_next(&lines, error); first = false) {
        fields found = split(lines.line);
        if (first && found.numerals == 0)
            read_header(&self, lines.line, false);
        else if (found.count > 1 || aom_span_length(found.at[0]) > 0)
            code = read_line(&self, lines.number, &found, error);
    }
    code = code != 0 ? code : lines.code;
    aom_lines_free(&lines);
    freelocale(self.plain);
    return code;
}
