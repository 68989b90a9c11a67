/* Reading back what aomatmul-ctl wrote. Every call fails the test instead of returning an error. */
#ifndef TESTS_SUPPORT_FITS_CHECK_H
#define TESTS_SUPPORT_FITS_CHECK_H

#include <fitsio.h>

#include "support/testing.h"

typedef struct card_text {
    char text[FLEN_VALUE];
} card_text;

/* Opens the file at its last HDU, whose data must all be there. */
fitsfile *written_open(const char *path);
void written_close(fitsfile *file);
card_text written_text(fitsfile *file, const char *key);
double written_number(fitsfile *file, const char *key);
/* One cell of a table, which must hold `count` values. Rows count from 0. */
void written_cell(fitsfile *file, const char *column, long long row, double *values, size_t count);
double written_value(fitsfile *file, const char *column, long long row);

#endif
