/* Vectors and matrices as text or CSV. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "array/text.h"
#include "fuzz/arrays.h"

/* A comment is overwritten with \v, which ends a value but is no part of a mere row. */
#define BREAKS " \t\v\r\n;|\""

enum {
    MOST_BYTES = 1024,
    READ_AT_ONCE = 1 << 16
};

static bool is_same_number(char *token, double value)
{
    for (char *at = token; (at = strpbrk(at, ",dD"));)
        *at = *at == ',' ? '.' : 'e';
    char *end;
    double expected = strtod(token, &end);
    return !*end && (isnan(value) ? isnan(expected) : expected == value);
}

/* Cut at each of `breaks`, the text must end in the array's values, and no line of mere numbers
 * may come before them. This knows nothing of rows, quotes or layouts. */
static bool is_reading(const char *text, const char *breaks, const aom_array *array)
{
    char copy[MOST_BYTES + 1], *tokens[MOST_BYTES] = {0}, *rest = copy;
    size_t found = 0, count = aom_shape_count(&array->shape);
    snprintf(copy, sizeof copy, "%s", text);
    for (char *token; (token = strtok_r(rest, breaks, &rest));)
        tokens[found++] = token;
    if (found < count)
        return false;
    for (size_t i = 0; i + count < found; i++) {
        const char *line = text + (tokens[i] - copy);
        while (line > text && !strchr("\r\n", line[-1]))
            line--;
        size_t length = strcspn(line, "\r\n");
        if (strcspn(line, "0123456789") < length && strspn(line, "0123456789+-.,;|\" \t") >= length)
            return false;
    }
    for (size_t i = 0; i < count; i++)
        if (!is_same_number(tokens[found - count + i], ((const double *)array->data)[i]))
            return false;
    return true;
}

static void check_values(const char *data, size_t size, const aom_array *array)
{
    char text[MOST_BYTES + 1] = "";
    size_t mark = size >= 3 && memcmp(data, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    memcpy(text, data + mark, size - mark);
    for (char *line = text; *line; line += line[0] != '\0') {
        char *end = line + strcspn(line, "\r\n"), *start = line + strspn(line, " \t");
        char *comment = *start == '%' ? start : memchr(line, '#', (size_t)(end - line));
        if (comment && (comment == start || strchr(" \t", comment[-1])))
            memset(comment, '\v', (size_t)(end - comment));
        line = end;
    }
    bool quoted = false;
    for (char *at = text; *at; at++) {
        quoted = quoted != (*at == '"') && !strchr("\r\n", *at);
        *at = (char)(quoted && *at == ',' ? '.' : *at);
    }
    require(is_reading(text, BREAKS, array) || is_reading(text, BREAKS ",", array));
}

static void require_parses_as(fuzz_bytes text, const aom_array *array)
{
    aom_array again;
    aom_text_parse(text.data, text.size, &again, NULL);
    require_same_array(array, &again);
    aom_array_free(&again);
    free(text.data);
}

static fuzz_bytes print(const aom_array *array)
{
    fuzz_bytes text;
    FILE *out = open_memstream(&text.data, &text.size);
    size_t columns = array->shape.length[array->shape.axes - 1];
    for (size_t i = 0; i < aom_shape_count(&array->shape); i++)
        fprintf(out, "%.17e%c", ((const double *)array->data)[i], (i + 1) % columns ? ' ' : '\n');
    require(fclose(out) == 0);
    return text;
}

/* Behind a comment so long that the reader's first piece ends at `cut` in the text. */
static fuzz_bytes straddle(const char *data, size_t size, size_t cut)
{
    size_t lead = READ_AT_ONCE - cut;
    fuzz_bytes text = {malloc(lead + size), lead + size};
    require(text.data);
    memset(text.data, '#', lead - 1);
    text.data[lead - 1] = '\n';
    memcpy(text.data + lead, data, size);
    return text;
}

static bool attempt(const char *data, size_t size)
{
    if (size > MOST_BYTES)
        return false;
    aom_error error = {0};
    aom_array array;
    int code = aom_text_parse(data, size, &array, &error);
    if (code != 0) {
        require_refusal(code, &error, "");
        require(code == EINVAL && !array.data);
        for (const char *at = error.message; *at; at++)
            require(*at >= ' ' && *at <= '~');
    } else {
        require(array.type == AOM_FLOAT64 && array.shape.axes <= 2);
        check_values(data, size, &array);
        require_parses_as(print(&array), &array);
        if (data[0] != '\xef' && size % 16 == 0)
            require_parses_as(straddle(data, size, (unsigned char)data[size / 2] % size), &array);
    }
    require_parses_as(fuzz_as_windows(data, size), &array);
    aom_array_free(&array);
    return code == 0;
}

static void sow(fuzz_bed *bed)
{
    fuzz_sow_texts(bed, (const char *[]){
                            "1.5 -2.25 3e-3\n4 5.0D+2 nan\n",
                            "0.5\n-0.25\n+.125\n",
                            "x,y\n7,2\n3,4\n",
                            "\xef\xbb\xbfGains of the loop\r\n0,5;1,25\r\n-2,5;3\r\n",
                            "sep=;\n1,5\n2,5\n",
                            "1,05\n2,5\n",
                            "# a comment\n% another\n1.0\t2.0 # a third\n\n3.0\tinf\n",
                            "\"1,5\",\"2,25\"\r\r\n\"3,5\",\"4\"\r\r\n",
                            ",,,\n,1.5,2.5,\n,3.5,4.5,\n,,,\n",
                            "| 5 | 1.0 | 2.5 |\r| 1 | 0.5 | 1.5 |\r| 2 | 1.5 | 0.5 |\r",
                            "1.000;2.5\n",
                            NULL,
                        });
    fuzz_sow_words(bed, (const char *[]){"sep=,\n", "sep=\t\n", "\r\n", "#N/A", "1.#INF", "NA",
                                         "-Infinity", "1e999", "4.9e-324", "1,000", "0 1 2\n",
                                         "\xef\xbc\x91", "\xc2\xa0", " nm", "0x1p3", "\"\"", NULL});
}

const fuzz_target target = {
    .most_bytes = MOST_BYTES, .brief_runs = 30000, .sow = sow, .attempt = attempt};
