/* FITS tables from text, for tests and fuzzers. */
#ifndef TESTS_SUPPORT_FITS_TABLES_H
#define TESTS_SUPPORT_FITS_TABLES_H

/* Each line is a row, with blanks between its cells. "-" is an empty cell, and "~" a blank in text.
 * A line that starts with "=" begins a table: "=EXTNAME NAME:8A RA:D:deg ...", where the name and
 * the units may be left out. A logical cell or a bit is T or F. Replaces the file, and returns
 * cfitsio's status. */
int fits_tables_write(const char *path, const char *text);

#endif
