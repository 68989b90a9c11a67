/* Writing gains as they come, for a table that is never whole in memory. */
#ifndef AOM_FRINGE_GAINS_SAVE_H
#define AOM_FRINGE_GAINS_SAVE_H

#include "array/draft.h"
#include "fringe/gains/table.h"

#define AOM_GAIN_FORMAT_KEY "GAINVER"
#define AOM_GAIN_FORMAT 1

/* Of a table of so many gains, with its header. */
double aom_gain_draft_bytes(double count);
/* Adds the table's HDU to a draft that has begun, and has room. */
void aom_gain_draft_table(aom_draft *draft);
/* Adds rows. `antennas` gives their names, and may be NULL. */
int aom_gain_draft_rows(aom_draft *draft, const aom_gain_table *table, const aom_antenna *antennas,
                        aom_error *error);

#endif
