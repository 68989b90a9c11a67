/* Changes to a FITS file that leave its blocks in their places, and so get past its first checks.
 */
#ifndef TESTS_FUZZ_CARDS_H
#define TESTS_FUZZ_CARDS_H

#include "fuzz/harness.h"

/* Both lists end with NULL. */
typedef struct card_words {
    const char *const *keys, *const *values;
} card_words;

/* Mostly, one card is changed or added. Returns the new size. */
size_t mutate_cards(const card_words *words, char *data, size_t size, size_t room, unsigned *seed);
/* The same, or as often a few bytes of the data that follow a header. */
size_t mutate_cards_or_data(const card_words *words, char *data, size_t size, size_t room,
                            unsigned *seed);

#endif
