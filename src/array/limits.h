/* How large an array and its file may be. docs/limits.md lists these. */
#ifndef AOM_ARRAY_LIMITS_H
#define AOM_ARRAY_LIMITS_H

enum {
    AOM_MAX_SIDE = 1 << 24, /* a matrix's inputs or outputs; a text file's lines */
    AOM_MAX_HDUS = 1 << 16,
    AOM_MAX_FITS_HEADER = 16 << 20, /* bytes, in one HDU */
    AOM_MAX_FITS_PADDING = 1 << 20, /* bytes after the last HDU of a gzipped file */
    AOM_MAX_NPY_HEADER = 1 << 20,
    AOM_MAX_TEXT_LINE = 32 << 20,
    AOM_MAX_TEXT_TITLES = 100, /* lines above the numbers, apart from comments */
    AOM_MAX_TEXT_NUMBER = 500, /* characters */
};

#endif
