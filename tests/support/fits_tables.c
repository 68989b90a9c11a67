#include "support/fits_tables.h"

#include <fitsio.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MOST_COLUMNS 100

static void begin_table(fitsfile *fits, char *line, int *status)
{
    char *names[MOST_COLUMNS], *forms[MOST_COLUMNS], *units[MOST_COLUMNS];
    char *title = strsep(&line, " ") + 1;
    int count = 0;
    for (char *word; count < MOST_COLUMNS && (word = strtok_r(line, " ", &line)); count++) {
        names[count] = strsep(&word, ":");
        forms[count] = strsep(&word, ":");
        units[count] = word ? word : "";
    }
    fits_create_tbl(fits, BINARY_TBL, 0, count, names, forms, units, title, status);
}

static void add_row(fitsfile *fits, char *line, long row, int *status)
{
    int column = 1;
    for (char *word; (word = strtok_r(line, " ", &line)); column++) {
        int type = 0;
        fits_get_coltype(fits, column, &type, NULL, NULL, status);
        word += strcmp(word, "-") == 0;
        for (char *at = word; (at = strchr(at, '~'));)
            *at = ' ';
        double number = *word ? strtod(word, NULL) : NAN;
        if (type == TSTRING)
            fits_write_col_str(fits, column, row, 1, 1, &word, status);
        else if (type == TLOGICAL && !*word)
            fits_write_col_null(fits, column, row, 1, 1, status);
        else if (type == TLOGICAL)
            fits_write_col_log(fits, column, row, 1, 1, &(char){(char)(*word == 'T')}, status);
        else if (type == TBIT)
            fits_write_col_bit(fits, column, row, 1, 1, &(char){(char)(*word == 'T')}, status);
        else
            fits_write_col_dbl(fits, column, row, 1, 1, &number, status);
    }
}

int fits_tables_write(const char *path, const char *text)
{
    char *copy = strdup(text), *rest = copy;
    int status = copy ? 0 : MEMORY_ALLOCATION;
    fitsfile *fits = NULL;
    unlink(path);
    fits_create_diskfile(&fits, path, &status);
    fits_create_img(fits, BYTE_IMG, 0, NULL, &status);
    long row = 0;
    for (char *line; status == 0 && (line = strtok_r(rest, "\n", &rest));) {
        row = *line == '=' ? 0 : row + 1;
        if (row == 0)
            begin_table(fits, line, &status);
        else
            add_row(fits, line, row, &status);
    }
    free(copy);
    return fits_close_file(fits, &status);
}
