/* The inside of a gain table, and how its readers build one. */
#ifndef AOM_FRINGE_GAINS_TABLE_H
#define AOM_FRINGE_GAINS_TABLE_H

#include <aomatmul/gains.h>

#include "base/error.h"
#include "fringe/numbers.h"

typedef char aom_antenna_name[sizeof((aom_antenna *)0)->name];

/* One direction's gains: [time][frequency][antenna][polarisation]. */
typedef struct aom_gain_grid {
    const aom_gain *at;
    size_t times, frequencies;
} aom_gain_grid;

struct aom_gain_table {
    aom_gain *gains;
    size_t count, room;
    size_t antennas, directions;
    aom_gain_grid grids[AOM_MAX_DIRECTIONS];

    /* Names, if there are any, are tried first; unless `only_named`, indices serve otherwise. */
    aom_antenna_name *names; /* room for AOM_MAX_ANTENNAS */
    bool only_named;
};

/* A reader starts from zeros, adds every gain, and completes the table. */
int aom_gain_table_reserve(aom_gain_table *table, size_t count, aom_error *error);
int aom_gain_table_add(aom_gain_table *table, const aom_gain *gain, aom_error *error);
/* Gives an antenna that has a number its name too. */
int aom_gain_table_name(aom_gain_table *table, size_t antenna, const char *name, aom_error *error);
/* The index of an antenna that has only a name, which is added if it is new. */
int aom_gain_table_enrol(aom_gain_table *table, const char *name, uint32_t *antenna,
                         aom_error *error);
int aom_gain_table_complete(aom_gain_table *table, aom_error *error);

/* Indices of the nearest solution. *covered says whether that reaches so far. */
size_t aom_gain_grid_time(const aom_gain_table *table, size_t direction, double time,
                          bool *covered);
size_t aom_gain_grid_frequency(const aom_gain_table *table, size_t direction, double frequency,
                               bool *covered);
/* For each of the observation's antennas, its index in the table. */
int aom_gain_table_match(const aom_gain_table *table, const aom_observation *observation,
                         uint32_t *indices, aom_error *error);

/* In lower case, as files and reports have it. */
const char *aom_gain_state_name(aom_gain_state state);

#endif
