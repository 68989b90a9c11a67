/* The two readers. Each adds gains to a table, and names no file in its messages. */
#ifndef AOM_FRINGE_GAINS_LOAD_H
#define AOM_FRINGE_GAINS_LOAD_H

#include "array/file.h"
#include "fringe/gains/table.h"

int aom_gain_table_read_fits(aom_gain_table *table, const aom_array_file *file, aom_error *error);
int aom_gain_table_read_text(aom_gain_table *table, aom_source *source, aom_error *error);

#endif
