/* Tables of antennas' gains, by time, frequency, direction and polarisation. */
#ifndef AOMATMUL_GAINS_H
#define AOMATMUL_GAINS_H

#include "visibility.h"

typedef struct aom_gain_table aom_gain_table;

/* A FITS table as `solve` writes it, or text. docs/solving.md describes both. */
AOM_API int aom_gain_table_load(const char *path, aom_gain_table **table, aom_error *error);
/* Accepts NULL. */
AOM_API void aom_gain_table_free(aom_gain_table *table);
AOM_API size_t aom_gain_table_directions(const aom_gain_table *table);

/* V = g_first V conj(g_second). A sample whose gain is unsolved becomes zero, and is flagged. A
 * table that does not cover the antennas, times and channels is an error. */
AOM_API int aom_gain_table_apply(const aom_gain_table *table, size_t direction,
                                 const aom_observation *observation, aom_visibilities *visibilities,
                                 aom_error *error);

#endif
