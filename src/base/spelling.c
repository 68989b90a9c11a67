#include "base/spelling.h"

#include <ctype.h>
#include <stdbool.h>
#include <string.h>

#include "base/memory.h"

enum {
    LONGEST = 64
};

static bool differ(char a, char b)
{
    return tolower((unsigned char)a) != tolower((unsigned char)b);
}

/* Levenshtein's, ignoring case, and with a swap of neighbours as one slip. `b` is shorter than
 * LONGEST. */
static size_t edit_distance(const char *a, const char *b)
{
    size_t length = strlen(b), rows[3][LONGEST] = {0}, i = 0;
    for (size_t j = 0; j <= length; j++)
        rows[0][j] = j;
    for (; a[i]; i++) {
        size_t *row = rows[(i + 1) % 3];
        const size_t *last = rows[i % 3], *earlier = rows[(i + 2) % 3];
        row[0] = i + 1;
        for (size_t j = 1; j <= length; j++) {
            row[j] = aom_min_size(last[j - 1] + differ(a[i], b[j - 1]),
                                  aom_min_size(last[j], row[j - 1]) + 1);
            if (i > 0 && j > 1 && !differ(a[i], b[j - 2]) && !differ(a[i - 1], b[j - 1]))
                row[j] = aom_min_size(row[j], earlier[j - 2] + 1);
        }
    }
    return rows[i % 3][length];
}

static const char *member_of(const char *key)
{
    const char *dot = strrchr(key, '.');
    return dot ? dot + 1 : key;
}

static void consider(aom_speller *speller, const char *word, size_t distance, size_t most)
{
    if (distance <= most && (!speller->nearest || distance < speller->distance)) {
        speller->nearest = word;
        speller->distance = distance;
    }
}

void aom_speller_offer(aom_speller *speller, const char *word)
{
    size_t length = strlen(word);
    if (length >= LONGEST)
        return;
    consider(speller, word, edit_distance(speller->typed, word), aom_min_size(1 + length / 4, 3));
    /* A key that was left outside its group, or put in another, may have a slip as well. */
    const char *typed = member_of(speller->typed), *member = member_of(word);
    if (typed != speller->typed || member != word)
        consider(speller, word, edit_distance(typed, member) + (typed != speller->typed),
                 (strlen(member) > 3) + (typed != speller->typed));
}
