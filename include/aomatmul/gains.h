/* Tables of antennas' gains, by time, frequency, direction and polarisation. */
#ifndef AOMATMUL_GAINS_H
#define AOMATMUL_GAINS_H

#include <stdbool.h>

#include "visibility.h"

#define AOM_MAX_DIRECTIONS 64
#define AOM_MAX_GAINS ((size_t)1 << 26) /* in one table in memory */

/* What the solver found. From AOM_GAIN_MIXED on, the weight is 0. */
typedef enum aom_gain_state {
    AOM_GAIN_SOLVED,
    AOM_GAIN_FAINT,     /* within three deviations of zero, so it may be only noise */
    AOM_GAIN_AMBIGUOUS, /* the baselines fix only products of amplitudes, as for a lone pair */
    AOM_GAIN_MIXED,     /* the data fix only the sum over several directions */
    AOM_GAIN_DEAD,      /* no data, or no model */
    AOM_GAIN_DIVERGED,
    AOM_GAIN_STATES
} aom_gain_state;

typedef struct aom_gain {
    double time, interval;       /* the middle, as a modified Julian date; the length, in seconds */
    double frequency, bandwidth; /* likewise, in Hz. A length of 0 reaches to the next solution. */
    aom_complex value;           /* NaN if there is none */
    double weight;               /* 0 if unsolved */
    uint32_t antenna, direction, polarisation; /* indices; X is 0 */

    /* The rest may be left zero. */
    aom_gain_state state;
    uint32_t iterations;
    uint16_t group;     /* from 1. Phases of different groups cannot be compared. */
    uint16_t reference; /* the number, from 1, of the antenna whose phase was made zero */
    bool converged;
} aom_gain;

typedef struct aom_gain_table aom_gain_table;

/* Copies the gains, which may come in any order. Each time of a direction must have the same
 * frequencies, and each of those all antennas and both polarisations. */
AOM_API int aom_gain_table_create(const aom_gain *gains, size_t count, aom_gain_table **table,
                                  aom_error *error);
/* A FITS table as `solve` writes it, or text. docs/solving.md describes both. */
AOM_API int aom_gain_table_load(const char *path, aom_gain_table **table, aom_error *error);
/* As FITS. The file takes its name only once it is whole. */
AOM_API int aom_gain_table_save(const aom_gain_table *table, const char *path, aom_error *error);
/* Accepts NULL. */
AOM_API void aom_gain_table_free(aom_gain_table *table);
AOM_API size_t aom_gain_table_directions(const aom_gain_table *table);
/* In order of direction, time, frequency, antenna and polarisation. */
AOM_API const aom_gain *aom_gain_table_gains(const aom_gain_table *table, size_t *count);
/* The nearest solution, however far it is: X, and Y after it. NULL if the table has no such
 * direction or antenna. */
AOM_API const aom_gain *aom_gain_table_find(const aom_gain_table *table, size_t direction,
                                            size_t antenna, double time, double frequency);

/* V = g_first V conj(g_second). A sample whose gain is unsolved becomes zero, and is flagged. A
 * table that does not cover the antennas, times and channels is an error. */
AOM_API int aom_gain_table_apply(const aom_gain_table *table, size_t direction,
                                 const aom_observation *observation, aom_visibilities *visibilities,
                                 aom_error *error);
/* Undoes that, and multiplies weights by |g_first g_second|^2. Samples between two groups are
 * flagged too. */
AOM_API int aom_gain_table_correct(const aom_gain_table *table, size_t direction,
                                   const aom_observation *observation,
                                   aom_visibilities *visibilities, aom_error *error);
/* V -= g_first M conj(g_second), for a model with the same rows, whose weights may be NULL. Mixed
 * gains are used, since their sum is right. A sample becomes zero, and is flagged, if its model is
 * flagged, or is not zero and lacks gains of one group. */
AOM_API int aom_gain_table_subtract(const aom_gain_table *table, size_t direction,
                                    const aom_observation *observation,
                                    const aom_visibilities *model, aom_visibilities *visibilities,
                                    aom_error *error);

#endif
