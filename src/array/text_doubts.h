/* What only the whole of a table can tell: which mark is the decimal one, and whether its first row
 * or column holds labels. */
#ifndef AOM_ARRAY_TEXT_DOUBTS_H
#define AOM_ARRAY_TEXT_DOUBTS_H

#include <aomatmul/error.h>

#include "array/text_layout.h"
#include "array/text_number.h"

typedef struct aom_cell {
    size_t line;
    size_t row, column; /* from 0 */
    aom_span text;
    aom_numeral numeral;
} aom_cell;

typedef struct aom_mark_use {
    size_t line; /* of the first value with this mark; 0 if there is none */
    aom_span_text value;
    bool decimal; /* in some value it cannot separate thousands */
} aom_mark_use;

/* Cells that have so far counted up from 0 or 1. */
typedef struct aom_tally {
    size_t first, length;
    bool broken;
} aom_tally;

/* Starts as zeros. */
typedef struct aom_doubts {
    aom_mark_use point, comma;
    size_t tight_line; /* the first with a digit straight after a comma that separates; or 0 */
    bool spaced;       /* some value has a blank before it */
    aom_tally top, left;
    size_t first_line;
    size_t inner, fractions; /* cells in neither the first row nor column; those not whole */
} aom_doubts;

void aom_doubts_note(aom_doubts *doubts, const aom_cell *cell);
/* Fails if the table could mean two things. */
int aom_doubts_settle(const aom_doubts *doubts, const aom_text_layout *layout, aom_error *error);

#endif
