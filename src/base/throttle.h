/* Which of a log's lines get through, and a count of those that do not.
 *
 * Lines are of one kind if they have one format, and are about one loop. Within a kind, they are
 * repeats if they differ only in numbers outside quotes. Repeats use up their own allowance long
 * before their kind's, so a flood of one reason leaves room for another. */
#ifndef AOM_BASE_THROTTLE_H
#define AOM_BASE_THROTTLE_H

#include <stdbool.h>
#include <stdint.h>

#include "base/clock.h"

/* So many lines at once, and then one in each period. */
#define AOM_REPEAT_BURST 20
#define AOM_REPEAT_PERIOD (10 * AOM_SECOND)
#define AOM_KIND_BURST 200
#define AOM_KIND_PERIOD AOM_SECOND
/* A kind's drops are reported this long after the first, and at most once in the period. */
#define AOM_DROPS_DELAY AOM_SECOND
#define AOM_DROPS_PERIOD (10 * AOM_SECOND)

#define AOM_THROTTLE_SLOTS 256

typedef struct aom_allowance {
    uint64_t key;
    int64_t whole_at; /* when all of it is back */
} aom_allowance;

typedef struct aom_drops {
    uint64_t count;
    int level;
    int64_t due, last_at;
    char last[512]; /* the start of the last line */
} aom_drops;

/* Starts as zeros. */
typedef struct aom_throttle {
    aom_allowance repeats[AOM_THROTTLE_SLOTS], kinds[AOM_THROTTLE_SLOTS];
    aom_drops drops[AOM_THROTTLE_SLOTS]; /* one for each of `kinds` */
} aom_throttle;

/* `text` is what `format` gave. False if the line is dropped. */
bool aom_throttle_admit(aom_throttle *throttle, int level, const char *format, const char *text,
                        int64_t now);
/* Takes the drops of one kind that are due, the oldest first; with `all`, due or not. */
bool aom_throttle_take_drops(aom_throttle *throttle, int64_t now, bool all, aom_drops *drops);
bool aom_throttle_has_drops(const aom_throttle *throttle);

#endif
