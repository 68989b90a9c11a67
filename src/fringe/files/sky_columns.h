/* The columns of a table of components, and a block of their cells. */
#ifndef AOM_FRINGE_FILES_SKY_COLUMNS_H
#define AOM_FRINGE_FILES_SKY_COLUMNS_H

#include <aomatmul/sky.h>

#include "fringe/files/table.h"

typedef enum aom_sky_word {
    AOM_SKY_NAME,
    AOM_SKY_COMP_TYPE,
    AOM_SKY_MOD_TYPE,
    AOM_SKY_V_MOD_TYPE,
    AOM_SKY_LIN_MOD_TYPE,
    AOM_SKY_WORDS
} aom_sky_word;

/* The listed fluxes follow these, in order of rising frequency. */
typedef enum aom_sky_number {
    AOM_SKY_RA,
    AOM_SKY_DEC,
    AOM_SKY_MAJOR,
    AOM_SKY_MINOR,
    AOM_SKY_PA,
    AOM_SKY_NORM_PL,
    AOM_SKY_ALPHA_PL,
    AOM_SKY_NORM_CPL,
    AOM_SKY_ALPHA_CPL,
    AOM_SKY_CURVE_CPL,
    AOM_SKY_V_FRACTION,
    AOM_SKY_LIN_FRACTION,
    AOM_SKY_RM,
    AOM_SKY_POL_ANGLE,
    AOM_SKY_REFERENCE, /* the frequency of a law's flux; it has no one name */
    AOM_SKY_NUMBERS
} aom_sky_number;

enum {
    AOM_SKY_BLOCK = 128 /* rows; few enough to stay in cfitsio's buffers from column to column */
};

typedef struct aom_sky_column {
    aom_column column;
    double scale;     /* to radians, Jy or Hz; 0 for a frequency without a unit */
    double frequency; /* of a listed flux */
    double cells[AOM_SKY_BLOCK];
} aom_sky_column;

typedef struct aom_sky_columns {
    aom_table table;
    aom_column words[AOM_SKY_WORDS];
    aom_cell_text texts[AOM_SKY_WORDS][AOM_SKY_BLOCK];
    aom_sky_column *numbers;
    size_t number_count;
    size_t first;           /* the block's first row */
    aom_flux_point *points; /* of the component that was last taken */
} aom_sky_columns;

/* Of all zeros. Whatever the result, end with aom_sky_columns_free. */
int aom_sky_columns_find(aom_sky_columns *self, const aom_array_file *file, int hdu,
                         aom_error *error);
void aom_sky_columns_free(aom_sky_columns *self);
int aom_sky_columns_load(aom_sky_columns *self, size_t first, size_t rows, aom_error *error);

/* Checks a row of the block, counted from the block's start. A shapelet comes without its terms. */
int aom_sky_row_take(aom_sky_columns *self, size_t row, aom_component *component, aom_error *error);

#endif
