/* Reading a FITS file's keywords and binary tables. No message from here names the file. */
#ifndef AOM_FRINGE_FILES_TABLE_H
#define AOM_FRINGE_FILES_TABLE_H

#include "array/fits.h"
#include "base/error.h"

/* Lists and checks every HDU; `state` is then cfitsio's handle. Whatever the result, end with
 * aom_array_file_close. */
int aom_tables_open(const char *path, aom_array_file *file, aom_error *error);
/* How many extensions have this name, in either case. *hdu is the first of them. */
size_t aom_tables_named(const aom_array_file *file, const char *name, int *hdu);

/* Of the current HDU. A keyword that is absent, or without a value, leaves *value alone. */
int aom_keyword_number(fitsfile *fits, const char *key, double *value, aom_error *error);

typedef struct aom_keyword {
    char text[FLEN_VALUE];
} aom_keyword;

/* Without blanks around it, and empty if it is absent. */
aom_keyword aom_keyword_text(fitsfile *fits, const char *key);
/* The same for a key such as TTYPE3. */
aom_keyword aom_keyword_indexed(fitsfile *fits, const char *root, int index);

typedef struct aom_table {
    fitsfile *fits;
    int hdu, columns;
    size_t rows;
} aom_table;

/* Makes that HDU the current one. */
int aom_table_open(const aom_array_file *file, int hdu, aom_table *table, aom_error *error);

enum {
    AOM_COLUMN_TEXT = 0, /* instead of how many numbers a cell holds */
    AOM_LONGEST_CELL = 255,
};

typedef struct aom_column {
    int number; /* from 1; 0 if the table has no such column */
    bool whole;
    size_t length;
    aom_keyword name, unit;
} aom_column;

typedef struct aom_cell_text {
    char text[AOM_LONGEST_CELL + 1];
} aom_cell_text;

/* Each fails unless a cell holds `length` numbers, or text. The table must be the current HDU. */
int aom_column_at(const aom_table *table, int number, size_t length, aom_column *column,
                  aom_error *error);
/* In either case. A column that is absent is no failure. */
int aom_column_find(const aom_table *table, const char *name, size_t length, aom_column *column,
                    aom_error *error);
int aom_column_require(const aom_table *table, const char *name, size_t length, aom_column *column,
                       aom_error *error);

/* An empty cell is NaN, and so is each of a column that is absent. */
int aom_column_numbers(const aom_table *table, const aom_column *column, size_t first, size_t rows,
                       double *numbers, aom_error *error);
/* Without blanks around them, and safe to print. Those of a column that is absent are empty. */
int aom_column_texts(const aom_table *table, const aom_column *column, size_t first, size_t rows,
                     aom_cell_text *texts, aom_error *error);

#endif
