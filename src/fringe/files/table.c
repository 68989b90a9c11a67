#include "fringe/files/table.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "array/text_fields.h"
#include "base/memory.h"
#include "base/text.h"

int aom_tables_open(const char *path, aom_array_file *file, aom_error *error)
{
    *file = (aom_array_file){.source.fd = -1};
    char start[16] = "";
    size_t size = strlen(aom_format_fits.magic);
    int code = aom_source_open(path, &file->source, error);
    if (code == 0)
        code = aom_source_expand(&file->source, size, error);
    if (code == 0)
        code =
            aom_source_read(&file->source, 0, start, aom_min_size(size, file->source.size), error);
    if (code != 0)
        return code;
    if (strcmp(start, aom_format_fits.magic) != 0)
        return aom_fail(error, EINVAL, "is not a FITS file");
    file->format = &aom_format_fits;
    return file->format->open(file, error);
}

size_t aom_tables_named(const aom_array_file *file, const char *name, int *hdu)
{
    size_t count = 0;
    for (size_t i = 1; i < file->count; i++)
        if (strcasecmp(file->images[i].name, name) == 0 && count++ == 0)
            *hdu = (int)i;
    return count;
}

static void tidy(char *text)
{
    aom_span kept = aom_span_trim((aom_span){text, text + strlen(text)});
    memmove(text, kept.at, aom_span_length(kept));
    text[aom_span_length(kept)] = '\0';
    aom_text_defuse(text);
}

int aom_keyword_number(fitsfile *fits, const char *key, double *value, aom_error *error)
{
    int status = 0;
    double number = NAN;
    if (fits_read_key_dbl(fits, key, &number, NULL, &status) != 0)
        fits_clear_errmsg();
    if (status == KEY_NO_EXIST || status == VALUE_UNDEFINED)
        return 0;
    if (status != 0 || !isfinite(number))
        return aom_fail(error, EINVAL, "the keyword %s is \"%s\", which is no number", key,
                        aom_keyword_text(fits, key).text);
    *value = number;
    return 0;
}

aom_keyword aom_keyword_text(fitsfile *fits, const char *key)
{
    aom_keyword value = {""};
    if (fits_read_key_str(fits, key, value.text, NULL, &(int){0}) != 0) {
        fits_clear_errmsg();
        return (aom_keyword){""};
    }
    tidy(value.text);
    return value;
}

aom_keyword aom_keyword_indexed(fitsfile *fits, const char *root, int index)
{
    char key[FLEN_KEYWORD];
    snprintf(key, sizeof key, "%s%d", root, index);
    return aom_keyword_text(fits, key);
}

int aom_table_open(const aom_array_file *file, int hdu, aom_table *table, aom_error *error)
{
    *table = (aom_table){.fits = file->state, .hdu = hdu};
    int status = 0, kind = 0;
    if (fits_movabs_hdu(table->fits, hdu + 1, &kind, &status) != 0)
        return aom_fits_fail(status, hdu, error);
    if (kind != BINARY_TBL)
        return aom_fail(error, EINVAL, "HDU %d is %s, and must be a binary table", hdu,
                        kind == ASCII_TBL ? "an ASCII table" : "an image");
    LONGLONG rows = 0, width = 0;
    fits_get_num_rowsll(table->fits, &rows, &status);
    fits_get_num_cols(table->fits, &table->columns, &status);
    if (fits_read_key_lnglng(table->fits, "NAXIS1", &width, NULL, &status) != 0)
        return aom_fits_fail(status, hdu, error);
    /* cfitsio's own product of the two may have overflowed. */
    if (rows < 0 || (double)rows * fmax((double)width, 1) > (double)file->source.size)
        return aom_fail(error, EINVAL, "HDU %d is damaged: it has more rows than the file holds",
                        hdu);
    table->rows = (size_t)rows;
    return 0;
}

int aom_column_at(const aom_table *table, int number, size_t length, aom_column *column,
                  aom_error *error)
{
    int status = 0, type = 0;
    LONGLONG repeat = 0, width = 0;
    if (fits_get_coltypell(table->fits, number, &type, &repeat, &width, &status) != 0)
        return aom_fits_fail(status, table->hdu, error);
    *column = (aom_column){
        .number = number,
        .whole = type == TBYTE || type == TSHORT || type == TLONG || type == TLONGLONG,
        .length = length,
        .name = aom_keyword_indexed(table->fits, "TTYPE", number),
        .unit = aom_keyword_indexed(table->fits, "TUNIT", number),
    };
    aom_keyword form = aom_keyword_indexed(table->fits, "TFORM", number);
    if (length == AOM_COLUMN_TEXT) {
        if (type == TSTRING && repeat == width && width >= 1 && width <= AOM_LONGEST_CELL)
            return 0;
        return aom_fail(error, EINVAL,
                        "column %s has the format %s, and must hold text of up to %d characters",
                        column->name.text, form.text, AOM_LONGEST_CELL);
    }
    if ((column->whole || type == TFLOAT || type == TDOUBLE) && (size_t)repeat == length)
        return 0;
    return aom_fail(error, EINVAL, "column %s has the format %s, and must hold %zu number%s a row",
                    column->name.text, form.text, length, length == 1 ? "" : "s");
}

int aom_column_find(const aom_table *table, const char *name, size_t length, aom_column *column,
                    aom_error *error)
{
    *column = (aom_column){.length = length};
    snprintf(column->name.text, sizeof column->name.text, "%s", name);
    int found = 0;
    for (int number = 1; number <= table->columns; number++) {
        if (strcasecmp(aom_keyword_indexed(table->fits, "TTYPE", number).text, name) != 0)
            continue;
        if (found)
            return aom_fail(error, EINVAL, "columns %d and %d of HDU %d are both named %s", found,
                            number, table->hdu, name);
        found = number;
    }
    return found ? aom_column_at(table, found, length, column, error) : 0;
}

int aom_column_require(const aom_table *table, const char *name, size_t length, aom_column *column,
                       aom_error *error)
{
    int code = aom_column_find(table, name, length, column, error);
    if (code == 0 && column->number == 0)
        return aom_fail(error, EINVAL, "the table in HDU %d has no column %s", table->hdu, name);
    return code;
}

int aom_column_numbers(const aom_table *table, const aom_column *column, size_t first, size_t rows,
                       double *numbers, aom_error *error)
{
    size_t count = rows * column->length;
    if (column->number == 0) {
        for (size_t i = 0; i < count; i++)
            numbers[i] = NAN;
        return 0;
    }
    /* Asked to look for empty floats, cfitsio would take infinity for one. */
    double empty = column->whole ? NAN : 0;
    int status = 0;
    fits_movabs_hdu(table->fits, table->hdu + 1, NULL, &status);
    fits_read_col_dbl(table->fits, column->number, (LONGLONG)first + 1, 1, (LONGLONG)count, empty,
                      numbers, &(int){0}, &status);
    return status != 0 ? aom_fits_fail(status, table->hdu, error) : 0;
}

int aom_column_texts(const aom_table *table, const aom_column *column, size_t first, size_t rows,
                     aom_cell_text *texts, aom_error *error)
{
    enum {
        PIECE = 64
    };
    int status = 0;
    for (size_t i = 0; i < rows; i++)
        texts[i].text[0] = '\0';
    if (column->number == 0)
        return 0;
    fits_movabs_hdu(table->fits, table->hdu + 1, NULL, &status);
    for (size_t done = 0; done < rows && status == 0; done += PIECE) {
        size_t now = aom_min_size(PIECE, rows - done);
        char *places[PIECE];
        for (size_t i = 0; i < now; i++)
            places[i] = texts[done + i].text;
        fits_read_col_str(table->fits, column->number, (LONGLONG)(first + done) + 1, 1,
                          (LONGLONG)now, "", places, &(int){0}, &status);
    }
    if (status != 0)
        return aom_fits_fail(status, table->hdu, error);
    for (size_t i = 0; i < rows; i++)
        tidy(texts[i].text);
    return 0;
}
