/* Which column of gains as text is which, by the lines above them. */
#ifndef AOM_FRINGE_GAINS_HEADINGS_H
#define AOM_FRINGE_GAINS_HEADINGS_H

#include "array/text_fields.h"
#include "base/error.h"

enum {
    AOM_GAIN_COLUMNS = 5
};

/* Starts as zeros. */
typedef struct aom_gain_headings {
    /* A letter for each column: 'n' for the name, 'a' for an amplitude, 'p' for a phase, and '?'.
     * There is room to show that there are too many. */
    char roles[4 * AOM_GAIN_COLUMNS];
    char sides[4 * AOM_GAIN_COLUMNS]; /* 'x' or 'y', as often as the line says one */
    size_t line;
    bool comment, sure; /* every word is known */
    bool degrees;
} aom_gain_headings;

/* For each line above the first gains, which is a header, a title or a remark. */
int aom_gain_headings_read(aom_gain_headings *self, aom_span text, char separator, size_t line,
                           bool comment, aom_error *error);
/* For rows of so many columns. Leaves a role for each, and a side for each amplitude and phase. */
int aom_gain_headings_settle(aom_gain_headings *self, size_t columns, aom_error *error);

#endif
