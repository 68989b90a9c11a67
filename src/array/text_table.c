#include "array/text_table.h"

#include "array/limits.h"
#include "array/shape.h"
#include "array/text_doubts.h"
#include "base/error.h"

typedef struct table {
    const aom_text_layout *layout;
    size_t rows, columns;
    size_t margin;     /* empty columns before the first value */
    size_t empty_line; /* the first since the last row with only empty cells; or 0 */
    aom_doubts doubts;

    double *values; /* NULL while the table is only checked */
    size_t count, room;
    locale_t plain;
} table;

static int changed(aom_error *error)
{
    return aom_fail(error, EBUSY, "the file changed while it was being read; try again");
}

static int refuse_cell(const aom_cell *cell, const char *fault, aom_error *error)
{
    return aom_fail(error, EINVAL, "line %zu, value %zu: \"%s\" %s", cell->line, cell->column + 1,
                    aom_span_format(cell->text).text, fault);
}

static int read_cell(table *self, aom_cell *cell, aom_error *error)
{
    if (aom_span_length(cell->text) > AOM_MAX_TEXT_NUMBER)
        return refuse_cell(cell, "is longer than the limit for a number", error);
    if (!aom_numeral_scan(cell->text, &cell->numeral))
        return refuse_cell(cell,
                           "is not a number; write one such as -1234.5 or 1.2e-3, without units or "
                           "thousands separators, or start the line with # if it is no row",
                           error);
    if (self->layout->separator == ',' && !self->layout->stated && cell->column > 0 &&
        cell->numeral.padded && *cell->text.at == '0' && cell->text.at[-1] == ',')
        return refuse_cell(cell,
                           "starts with a zero, so the comma before it could be part of a number; "
                           "separate the values with semicolons, or add the first line \"sep=,\" "
                           "if it is not",
                           error);
    aom_doubts_note(&self->doubts, cell);
    if (!self->values)
        return 0;
    if (self->count == self->room)
        return changed(error);
    if (!aom_numeral_value(cell->text, self->plain, &self->values[self->count++]))
        return refuse_cell(cell, "is too large for float64", error);
    return 0;
}

static int refuse_gap(size_t line, size_t column, aom_error *error)
{
    return aom_fail(error, EINVAL,
                    "line %zu: column %zu is empty; fill it in, or remove the labels if the file "
                    "has any (header=False, index=False in pandas)",
                    line, column + 1);
}

static int add_row(table *self, size_t line, size_t margin, size_t columns, aom_error *error)
{
    if (self->rows++ == 0) {
        self->margin = margin;
        self->columns = columns;
    } else if (self->empty_line) {
        return aom_fail(error, EINVAL, "line %zu has only empty cells; fill them in, or remove it",
                        self->empty_line);
    }
    self->empty_line = 0;
    if (margin < self->margin)
        return refuse_gap(self->layout->first_line, margin, error);
    if (margin > self->margin)
        return refuse_gap(line, self->margin, error);
    if (columns != self->columns)
        return aom_fail(error, EINVAL,
                        "line %zu has %zu value%s, but line %zu has %zu; give every row as many, "
                        "and start a line that is no row with #",
                        line, columns, columns == 1 ? "" : "s", self->layout->first_line,
                        self->columns);
    if (self->rows * columns > AOM_MAX_ARRAY_BYTES / sizeof(double))
        return aom_fail(error, EFBIG, "as float64, it is larger than the limit of %zu GiB",
                        AOM_MAX_ARRAY_BYTES >> 30);
    return 0;
}

/* Empty cells may stand around the values, as they do around a table on a spreadsheet. */
static int read_row(table *self, const aom_lines *lines, aom_error *error)
{
    aom_cell cell = {.line = lines->number, .row = self->rows};
    size_t margin = 0, empty = 0;
    aom_span rest = lines->line;
    for (aom_span field; aom_span_next_field(&rest, self->layout->separator, &field);) {
        if (aom_span_length(field) == 0) {
            ++*(cell.column == 0 ? &margin : &empty);
            continue;
        }
        if (empty > 0)
            return refuse_gap(cell.line, margin + cell.column, error);
        cell.text = aom_span_unquote(field);
        int code = read_cell(self, &cell, error);
        if (code)
            return code;
        cell.column++;
    }
    /* A spreadsheet writes an empty cell of a single column as a blank line. */
    if (cell.column == 1 && self->columns == 1 && lines->blank > self->layout->first_line)
        return aom_fail(error, EINVAL,
                        "line %zu is blank, so a value could be missing; fill it in, or remove it",
                        lines->blank);
    if (cell.column > 0)
        return add_row(self, cell.line, margin, cell.column, error);
    if (self->empty_line == 0)
        self->empty_line = cell.line;
    return 0;
}

/* Nothing else tells 0.25 from what a cut has left of 0.2575. */
static int refuse_open_end(const aom_lines *lines, aom_error *error)
{
    aom_span tail = lines->line;
    if (aom_span_length(tail) > 24)
        tail.at = tail.end - 24;
    return aom_fail(error, EINVAL,
                    "line %zu stops at \"%s\" without a line break, so the file may be truncated, "
                    "or still being written; if it is complete, add a line break at its end",
                    lines->number, aom_span_format(tail).text);
}

static int read_rows(table *self, aom_lines *lines, aom_error *error)
{
    aom_lines_rewind(lines);
    while (aom_lines_next(lines, error)) {
        if (lines->number < self->layout->first_line)
            continue;
        int code = lines->ended ? read_row(self, lines, error) : refuse_open_end(lines, error);
        if (code)
            return code;
    }
    return lines->code ? lines->code : aom_doubts_settle(&self->doubts, self->layout, error);
}

int aom_text_read_table(aom_lines *lines, const aom_text_layout *layout, aom_shape *shape,
                        aom_array *array, aom_error *error)
{
    table self = {.layout = layout,
                  .values = array ? array->data : NULL,
                  .room = array ? aom_shape_count(&array->shape) : 0,
                  .plain = newlocale(LC_ALL_MASK, "C", (locale_t)0)};
    if (!self.plain)
        return aom_fail_memory(error);
    int code = read_rows(&self, lines, error);
    freelocale(self.plain);
    if (code)
        return code;
    *shape = self.rows > 1 && self.columns > 1 ? (aom_shape){2, {self.rows, self.columns}}
                                               : (aom_shape){1, {self.rows * self.columns}};
    if (self.rows == 0 || (array && !aom_shape_equal(shape, &array->shape)))
        return changed(error);
    return 0;
}
