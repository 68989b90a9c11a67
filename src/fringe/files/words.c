#include "fringe/files/words.h"

#include <string.h>

static bool is_letter(char c)
{
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

bool aom_span_next_word(aom_span *rest, aom_span *word)
{
    while (rest->at < rest->end && !is_letter(*rest->at))
        rest->at++;
    *word = (aom_span){rest->at, rest->at};
    while (rest->at < rest->end && is_letter(*rest->at))
        word->end = ++rest->at;
    return word->at < word->end;
}

bool aom_span_is_among(aom_span word, const char *list)
{
    aom_span rest = {list, list + strlen(list)};
    for (aom_span each; aom_span_next_word(&rest, &each);) {
        char text[16] = "";
        memcpy(text, each.at, aom_span_length(each));
        if (aom_span_is(word, text))
            return true;
    }
    return false;
}
