/* What a layout's rows alone tell: which column is which, and where they begin. */
#include <stdlib.h>
#include <string.h>

#include "fringe/files/layout.h"

typedef struct column_look {
    size_t rows, words, marked;
    bool rising, counting; /* whole numbers without a sign; and by steps of one */
} column_look;

static column_look look_at(const aom_layout_line *rows, size_t count, size_t width, size_t column)
{
    column_look look = {.rising = true, .counting = true};
    unsigned long before = 0;
    for (size_t i = 0; i < count; i++) {
        if (rows[i].count != width)
            continue;
        aom_span field = aom_layout_field(&rows[i], column);
        aom_numeral numeral;
        bool number = aom_numeral_scan(field, &numeral);
        bool natural = number && numeral.whole && aom_is_digit(*field.at);
        unsigned long value = natural ? strtoul(field.at, NULL, 10) : 0;
        look.words += !number;
        look.marked += number && !numeral.whole;
        look.rising &= natural && (look.rows == 0 || value > before);
        look.counting &= natural && (look.rows == 0 || value == before + 1);
        before = value;
        look.rows++;
    }
    return look;
}

/* Of four columns from `start`: 0 if the names come first, 3 if last, and -1 if nothing tells. */
static int find_names(const aom_layout_line *rows, size_t count, size_t start)
{
    column_look first = look_at(rows, count, start + 4, start);
    column_look second = look_at(rows, count, start + 4, start + 1);
    column_look last = look_at(rows, count, start + 4, start + 3);
    /* One word among numbers is a typing error, and no name. */
    bool named_first = 2 * first.words >= first.rows, named_last = 2 * last.words >= last.rows;
    if (named_first || named_last)
        return first.words >= last.words ? 0 : 3;
    if (first.rows > 1 && first.counting != last.counting)
        return first.counting ? 0 : 3;
    if (first.rising && !last.rising && second.marked == second.rows)
        return 0;
    return -1;
}

int aom_layout_infer(const aom_layout_line *rows, size_t count, aom_layout_plan *plan,
                     aom_error *error)
{
    const aom_layout_line *typical = rows;
    while (typical->count != plan->count)
        typical++;
    /* A spreadsheet's table need not begin in its first column. */
    size_t start = 0;
    for (bool empty = true; empty && start + 3 < plan->count; start += empty)
        for (size_t i = 0; i < count; i++)
            empty &= aom_span_length(aom_layout_field(&rows[i], start)) == 0;
    size_t width = plan->count - start;
    if (width < 3)
        return aom_fail(error, EINVAL,
                        "line %zu, column %zu: is missing; a row has east, north and height",
                        typical->number, plan->count + 1);
    if (width > 4)
        return aom_fail(
            error, EINVAL,
            "line %zu has %zu columns, where east, north, height and a name make 4; name "
            "the columns in a header, and put quotes around a name with spaces",
            typical->number, width);
    int names = width == 4 ? find_names(rows, count, start) : -1;
    if (width == 4 && names < 0)
        return aom_fail(
            error, EINVAL,
            "line %zu has 4 numbers, and nothing tells which are east, north and height; "
            "name the columns in a header, such as \"id east north height\"",
            typical->number);
    for (int role = 0; role <= AOM_LAYOUT_HEIGHT; role++)
        plan->columns[role] = (int)start + (names == 0) + role;
    plan->columns[AOM_LAYOUT_NAME] = names < 0 ? -1 : (int)start + names;
    return 0;
}

/* The length of "UT" in "UT1"; 0 unless the field is such a name with a number. */
static size_t stem_length(aom_span field)
{
    const char *end = field.end;
    while (end > field.at && aom_is_digit(end[-1]))
        end--;
    return end < field.end ? (size_t)(end - field.at) : 0;
}

int aom_layout_check_title(const aom_layout_line *title, const aom_layout_line *first,
                           aom_error *error)
{
    aom_span word = aom_layout_field(title, 0), name = aom_layout_field(first, 0);
    size_t stem = stem_length(word);
    if (stem == 0 || stem != stem_length(name) || memcmp(word.at, name.at, stem) != 0 ||
        aom_span_starts(name, "-") || aom_is_digit(*name.at))
        return 0;
    return aom_fail(error, EINVAL,
                    "line %zu, column 2: \"%s\" seems to be an antenna, and lacks its east, north "
                    "and height; give them, or begin the line with #",
                    title->number, aom_span_format(word).text);
}
