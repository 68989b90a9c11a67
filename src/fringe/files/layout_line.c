/* One line of a layout as fields. */
#include <string.h>

#include "fringe/files/layout.h"

static aom_span whole(const char *text)
{
    return (aom_span){text, text + strlen(text)};
}

/* Text that was pasted from a paper or a web page has a minus sign and a space of its own. */
static void copy_plainly(aom_span from, char *to)
{
    while (from.at < from.end) {
        bool minus = aom_span_starts(from, "\xe2\x88\x92"),
             space = aom_span_starts(from, "\xc2\xa0");
        *to++ = (char)(minus ? '-' : space ? ' ' : *from.at);
        from.at += minus ? 3 : space ? 2 : 1;
    }
    *to = '\0';
}

/* Ends the text at its comment. Returns that comment if there is nothing else. */
static const char *cut_comment(char *text)
{
    char *start = text + strspn(text, " \t");
    size_t kept = aom_span_length(aom_span_uncomment(whole(start)));
    if (kept == 0 || *start == '!' || strncmp(start, "//", 2) == 0)
        return start + strspn(start, "#%!/");
    start[kept] = '\0';
    size_t gaps = 0;
    bool quoted = false;
    for (char *at = start + 1; *at; at++) {
        quoted ^= at[-1] == '"';
        gaps += strchr(" \t,;|", at[-1]) != NULL;
        /* Not in a name such as "pad#3", nor in "1.#INF". */
        bool hash = *at == '#' && gaps >= 2 && (aom_is_digit(at[-1]) || strchr(" \t,;", at[-1]));
        if (!quoted && (hash || strncmp(at, "//", 2) == 0)) {
            *at = '\0';
            break;
        }
    }
    return NULL;
}

static size_t count_fields(aom_span rest, char separator, size_t *numbers)
{
    size_t count = 0;
    *numbers = 0;
    for (aom_span field; aom_span_next_field(&rest, separator, &field); count++)
        *numbers += aom_numeral_scan(aom_span_unquote(field), &(aom_numeral){0});
    return count;
}

static char find_separator(aom_span text)
{
    size_t numbers, by_commas;
    if (count_fields(text, ';', &numbers) > 2)
        return ';';
    if (count_fields(text, '|', &numbers) > 2)
        return '|';
    /* Between tabs a name may have spaces. Commas there are decimal ones. */
    size_t tabs = count_fields(text, '\t', &numbers);
    if (numbers >= 3)
        return '\t';
    size_t commas = count_fields(text, ',', &by_commas);
    count_fields(text, ' ', &numbers);
    if (commas > 1 && (numbers < 2 || numbers < by_commas))
        return ',';
    return tabs > 2 && numbers == 0 ? '\t' : ' ';
}

static bool is_unit(aom_span field)
{
    return aom_span_starts(field, "(") || aom_span_starts(field, "[");
}

static void take_fields(aom_span rest, aom_layout_line *line)
{
    size_t count = 0;
    /* A table in Markdown has a bar before its first column. */
    if (line->separator == '|' && aom_span_starts(rest, "|"))
        rest.at++;
    for (aom_span field; aom_span_next_field(&rest, line->separator, &field);) {
        field = aom_span_unquote(field);
        bool empty = aom_span_length(field) == 0, kept = count < AOM_LAYOUT_COLUMNS;
        /* Tabs are repeated to line columns up. */
        if (empty && line->separator == '\t')
            continue;
        if (kept && count > 0 && line->separator == ' ' && is_unit(field) &&
            !is_unit(line->fields[count - 1])) {
            line->fields[count - 1].end = field.end;
            continue;
        }
        if (kept)
            line->fields[count] = field;
        count++;
        if (!empty)
            line->count = count;
    }
}

static void part_name(aom_layout_line *line)
{
    aom_span *fields = line->fields, first = aom_layout_field(line, 0),
             number = {first.end, first.end};
    while (number.at > first.at && !aom_is_blank(number.at[-1]))
        number.at--;
    line->parted = line->separator == ',' && line->count == 3 && number.at > first.at &&
                   !aom_is_digit(*first.at) && aom_numeral_scan(number, &(aom_numeral){0});
    if (!line->parted)
        return;
    memmove(fields + 2, fields + 1, 2 * sizeof *fields);
    fields[0] = aom_span_unquote((aom_span){first.at, number.at});
    fields[0].end -= fields[0].at < fields[0].end && fields[0].end[-1] == ':';
    fields[1] = number;
    line->count++;
}

bool aom_layout_split(aom_span text, size_t number, aom_layout_line *line)
{
    *line = (aom_layout_line){.number = number};
    text = aom_span_trim(text);
    bool cut = aom_span_length(text) > AOM_LAYOUT_LINE;
    if (cut)
        text.end = text.at + AOM_LAYOUT_LINE;
    copy_plainly(text, line->text);
    size_t length = strlen(line->text);
    const char *comment = cut_comment(line->text);
    line->comment = comment != NULL;
    aom_span content = aom_span_trim(whole(comment ? comment : line->text));
    if (content.at < content.end && content.end[-1] == ';')
        content.end--;
    line->separator = find_separator(content);
    /* With one semicolon, the row has lost a column. */
    if (memchr(content.at, ';', aom_span_length(content)) && line->separator == ' ' &&
        !memchr(content.at, '"', aom_span_length(content)))
        line->separator = ';';
    take_fields(content, line);
    part_name(line);
    return !cut || line->comment || strlen(line->text) < length;
}

aom_span aom_layout_field(const aom_layout_line *line, size_t column)
{
    return column < line->count && column < AOM_LAYOUT_COLUMNS ? line->fields[column] : whole("");
}

/* A mistyped number counts; a date or a time does not. */
static bool is_like_number(aom_span field)
{
    if (aom_numeral_scan(field, &(aom_numeral){0}))
        return true;
    while (field.at < field.end && strchr("+-.(", *field.at))
        field.at++;
    for (const char *at = field.at; at < field.end; at++)
        if (strchr("-/:", *at))
            return false;
    return field.at < field.end && aom_is_digit(*field.at);
}

bool aom_layout_is_row(const aom_layout_line *line)
{
    size_t numbers = 0, words = 0;
    bool fraction = false;
    for (size_t i = 0; i < line->count && i < AOM_LAYOUT_COLUMNS; i++) {
        aom_numeral numeral;
        bool number = is_like_number(line->fields[i]);
        numbers += number;
        words += !number && aom_span_length(line->fields[i]) > 0;
        fraction |= aom_numeral_scan(line->fields[i], &numeral) && !numeral.whole;
    }
    /* A quote that is never closed hides the fields after it. */
    const char *quote = strchr(line->text, '"');
    if (quote && !strchr(quote + 1, '"') && strpbrk(quote, "0123456789"))
        return true;
    /* "Table 2" is a title, and "A1 2.5" a row that was cut short. */
    return numbers >= 3 || (numbers == 2 && words <= 2) || (fraction && words <= 1);
}
