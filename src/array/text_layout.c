#include "array/text_layout.h"

#include <string.h>

#include "array/limits.h"
#include "array/text_number.h"
#include "base/error.h"

static bool is_separator(char c)
{
    return aom_is_blank(c) || c == ',' || c == ';' || c == '|';
}

/* Neither a number, however damaged, nor what programs write in the place of one. */
static bool is_word(aom_span token)
{
    static const char *const values[] = {"nan",  "inf",  "infinity", "na",   "n/a",
                                         "<na>", "null", "none",     "true", "false"};
    token = aom_span_unquote(token);
    if (token.at < token.end && (*token.at == '-' || *token.at == '+'))
        token.at++;
    for (size_t i = 0; i < sizeof values / sizeof values[0]; i++)
        if (aom_span_is(token, values[i]))
            return false;
    /* Windows prints "-nan(ind)", and LibreOffice "Err:502". */
    if (aom_span_starts(token, "nan(") || aom_span_starts(token, "Err:"))
        return false;
    bool foreign = false;
    for (const char *at = token.at; at < token.end; at++) {
        bool wide_digit = token.end - at > 2 && memcmp(at, "\xef\xbc", 2) == 0 &&
                          (unsigned char)at[2] >= 0x90 && (unsigned char)at[2] <= 0x99;
        if (aom_is_digit(*at) || wide_digit || *at == '#')
            return false;
        if ((*at | ' ') >= 'a' && (*at | ' ') <= 'z')
            return true;
        foreign |= (unsigned char)*at > '~';
    }
    return foreign;
}

/* Whether the line has a word, or nothing but empty cells. *word is the first. */
static bool is_title(aom_span line, aom_span *word)
{
    bool empty = true;
    for (const char *at = line.at; at < line.end; at += at < line.end) {
        *word = (aom_span){at, at};
        while (at < line.end && !is_separator(*at))
            word->end = ++at;
        if (is_word(*word))
            return true;
        empty &= aom_span_length(aom_span_unquote(*word)) == 0;
    }
    return empty;
}

/* A comma comes last, since beside any other separator it is a decimal comma. */
static char separator_of(aom_span row)
{
    row = aom_span_trim(row);
    char found = ',';
    bool quoted = false;
    for (const char *at = row.at; at < row.end; at++) {
        quoted ^= *at == '"';
        if (!quoted && (*at == ';' || *at == '|'))
            return *at;
        if (quoted || !aom_is_blank(*at))
            continue;
        const char *after = aom_span_trim((aom_span){at, row.end}).at;
        if (at[-1] != ',' && *after != ',' && found != '\t')
            found = memchr(at, '\t', (size_t)(after - at)) ? '\t' : ' ';
        at = after - 1;
    }
    return found;
}

typedef struct census {
    size_t fields, numbers; /* that are not empty */
} census;

static census count_fields(aom_span line, char separator)
{
    census found = {0};
    aom_numeral numeral;
    for (aom_span field; aom_span_next_field(&line, separator, &field);) {
        found.fields += aom_span_length(field) > 0;
        found.numbers += aom_numeral_scan(aom_span_unquote(field), &numeral);
    }
    return found;
}

/* Stops on the first row. *headed: the line above it has two names, with a comma between. */
static int pass_titles(aom_lines *lines, aom_text_layout *layout, bool *headed, aom_error *error)
{
    aom_span_text last = {""};
    size_t last_line = 0;
    for (int titles = 0; titles <= AOM_MAX_TEXT_TITLES && aom_lines_next(lines, error); titles++) {
        aom_span line = lines->line, word = {0};
        if (aom_span_length(line) == 5 && aom_span_starts(line, "sep=") &&
            is_separator(line.at[4])) {
            *layout = (aom_text_layout){.separator = line.at[4], .stated = true};
        } else if (!is_title(line, &word)) {
            layout->first_line = lines->number;
            return 0;
        } else if (aom_span_length(word) > 0) {
            /* "Flat, in microns" is a title. */
            *headed = count_fields(line, ',').fields == 2 &&
                      !memmem(line.at, aom_span_length(line), ", ", 2);
            last = aom_span_format(word);
            last_line = lines->number;
        }
    }
    if (lines->code)
        return lines->code;
    if (last_line == 0)
        return aom_fail(error, EINVAL, "holds no numbers, only comments or empty lines");
    return aom_fail(error, EINVAL,
                    "is neither FITS, .npy nor a table of numbers: every line up to %zu has a "
                    "word, such as \"%s\"; remove any labels, and keep titles to %d lines",
                    last_line, last.text, AOM_MAX_TEXT_TITLES);
}

/* Lines such as "1,5" are one column with decimal commas, or two of whole numbers. From the first
 * row on, this looks for a line that can only be one of those. */
static int tell_column_from_pairs(aom_lines *lines, aom_text_layout *layout, aom_error *error)
{
    aom_span_text doubt = {""};
    size_t doubt_line = 0;
    bool decimal = false;
    do {
        aom_span line = aom_span_trim(lines->line);
        aom_numeral whole, left, right;
        if (!aom_numeral_scan(line, &whole) || whole.mark == '.')
            return 0;
        const char *comma = memchr(line.at, ',', aom_span_length(line));
        if (!comma)
            continue;
        aom_numeral_scan((aom_span){line.at, comma}, &left);
        aom_numeral_scan((aom_span){comma + 1, line.end}, &right);
        decimal |= left.padded || right.padded;
        if (doubt_line == 0) {
            doubt = aom_span_format(line);
            doubt_line = lines->number;
        }
    } while (aom_lines_next(lines, error));
    if (decimal)
        layout->separator = ';';
    if (lines->code || decimal || doubt_line == 0)
        return lines->code;
    return aom_fail(error, EINVAL,
                    "line %zu: \"%s\" could be one number or two; add the first line \"sep=;\" if "
                    "that is a decimal comma, or \"sep=,\" if it separates columns",
                    doubt_line, doubt.text);
}

/* "5 nm" or "about 0.5", but not "Flat 2024". */
static bool is_value_with_word(aom_span line)
{
    aom_span first, second, third;
    aom_numeral numeral;
    return aom_span_next_field(&line, ' ', &first) && aom_span_next_field(&line, ' ', &second) &&
           !aom_span_next_field(&line, ' ', &third) &&
           (aom_numeral_scan(first, &numeral) ||
            (aom_numeral_scan(second, &numeral) && !numeral.whole));
}

static bool is_like_a_row(aom_span line, char separator, size_t columns)
{
    census found = count_fields(line, separator);
    return (found.numbers > 0 && (found.fields == columns || 2 * found.numbers > found.fields)) ||
           (columns == 1 && is_value_with_word(line));
}

/* A row with a slip in it must not be dropped as a title. */
static int check_titles(aom_lines *lines, const aom_text_layout *layout, size_t columns,
                        aom_error *error)
{
    aom_lines_rewind(lines);
    while (aom_lines_next(lines, error) && lines->number < layout->first_line) {
        aom_span word = {0};
        if (is_like_a_row(lines->line, layout->separator, columns) && is_title(lines->line, &word))
            return aom_fail(error, EINVAL,
                            "line %zu has \"%s\" among numbers, so it could be a header or a "
                            "damaged row; start the line with # if it is a header, or else mend "
                            "the value",
                            lines->number, aom_span_format(word).text);
    }
    return lines->code;
}

int aom_text_find_layout(aom_lines *lines, aom_text_layout *layout, aom_error *error)
{
    *layout = (aom_text_layout){0};
    bool headed = false;
    int code = pass_titles(lines, layout, &headed, error);
    if (code)
        return code;
    if (!layout->stated)
        layout->separator = separator_of(lines->line);
    size_t columns = count_fields(lines->line, layout->separator).fields;
    if (!layout->stated && layout->separator == ',' && !(headed && columns == 2)) {
        code = tell_column_from_pairs(lines, layout, error);
        columns = layout->separator == ',' ? columns : 1;
    }
    return code ? code : check_titles(lines, layout, columns, error);
}
