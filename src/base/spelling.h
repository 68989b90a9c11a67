/* "Did you mean ...?" */
#ifndef AOM_BASE_SPELLING_H
#define AOM_BASE_SPELLING_H

#include <stddef.h>

/* Set `typed`, leave the rest zero, and offer every word there is. */
typedef struct aom_speller {
    const char *typed;
    const char *nearest; /* NULL while none is near */
    size_t distance;
} aom_speller;

void aom_speller_offer(aom_speller *speller, const char *word);

#endif
