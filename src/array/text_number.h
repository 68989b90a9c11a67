/* One number, as it is written. */
#ifndef AOM_ARRAY_TEXT_NUMBER_H
#define AOM_ARRAY_TEXT_NUMBER_H

#include <locale.h>

#include "array/text_fields.h"

typedef struct aom_numeral {
    char mark;    /* the decimal point or comma; 0 without one */
    bool whole;   /* only a sign and digits */
    bool padded;  /* no mark, and a zero that nobody writes before a whole number: 05, -0 */
    bool grouped; /* the mark could as well separate thousands: 1,234 */
} aom_numeral;

/* False unless all of the text is one decimal number, NaN or infinity. */
bool aom_numeral_scan(aom_span text, aom_numeral *numeral);
/* Of text that passed that, correctly rounded; false if it overflows. `plain` is the C locale. */
bool aom_numeral_value(aom_span text, locale_t plain, double *value);

#endif
