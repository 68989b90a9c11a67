/* What a test shares with the card of card.c, through the file that $MOCK_CARD names. */
#ifndef TESTS_MOCK_CARD_H
#define TESTS_MOCK_CARD_H

#include <stdatomic.h>

typedef enum card_mood {
    CARD_WORKING,
    CARD_FAILING, /* reports an error, with half a result written */
    CARD_SILENT,  /* never answers, and whatever waits for the card never returns */
    CARD_ASTRAY,  /* sees a copy of each stream, as it was when it was pinned */
} card_mood;

typedef struct card_panel {
    atomic_int mood;
    atomic_int victim; /* the engine that fails or falls silent, in the order of their creation */
    atomic_int room, used; /* allocations */
    atomic_int engines;
} card_panel;

#endif
