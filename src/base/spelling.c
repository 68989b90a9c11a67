#include "base/spelling.h"

#include <ctype.h>
#include <string.h>

#include "base/memory.h"

enum {
    LONGEST = 64
};

/* Levenshtein's, ignoring case. `b` is shorter than LONGEST. */
static size_t edit_distance(const char *a, const char *b)
{
    size_t length = strlen(b), row[LONGEST];
    for (size_t j = 0; j <= length; j++)
        row[j] = j;
    for (; *a; a++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= length; j++) {
            size_t replaced =
                diagonal + (tolower((unsigned char)*a) != tolower((unsigned char)b[j - 1]));
            diagonal = row[j];
            row[j] = aom_min_size(replaced, aom_min_size(row[j], row[j - 1]) + 1);
        }
    }
    return row[length];
}

void aom_speller_offer(aom_speller *speller, const char *word)
{
    size_t length = strlen(word);
    if (length >= LONGEST)
        return;
    /* A key that was left outside its group is as near as can be. */
    const char *member = strrchr(word, '.');
    size_t distance =
        member && strcmp(member + 1, speller->typed) == 0 ? 0 : edit_distance(speller->typed, word);
    if (distance <= aom_min_size(1 + length / 4, 3) &&
        (!speller->nearest || distance < speller->distance)) {
        speller->nearest = word;
        speller->distance = distance;
    }
}
