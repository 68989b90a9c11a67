#include "fuzz/cards.h"

#include <string.h>

#include "array/fits.h"
#include "base/memory.h"

static const char *pick(const char *const *list, unsigned *seed)
{
    size_t count = 0;
    while (list[count])
        count++;
    return list[fuzz_below(seed, count)];
}

size_t mutate_cards(const card_words *words, char *data, size_t size, size_t room, unsigned *seed)
{
    size_t way = fuzz_below(seed, 8), cards = size / AOM_FITS_CARD;
    if (way == 0 || cards < 2)
        return fuzz_mutate(data, size, room);
    char *card = data, text[AOM_FITS_CARD + 1];
    for (int tries = 0; tries < 100 && (card == data || card[8] != '='); tries++)
        card = data + fuzz_below(seed, cards - 1) * AOM_FITS_CARD;
    if (way <= 2) {
        fuzz_mutate(card, 32, 32);
        return size;
    }
    const char *key = way <= 5 ? card : pick(words->keys, seed);
    snprintf(text, sizeof text, "%-8.8s= %20s%50s", key, pick(words->values, seed), "");
    if (fuzz_below(seed, 8) == 0)
        memcpy(text, aom_path_format("HIERARCH %.8s= %.20s%41s", text, text + 10, "").text,
               AOM_FITS_CARD);
    /* The block's last card makes room. */
    size_t left = AOM_FITS_BLOCK - (size_t)(card - data) % AOM_FITS_BLOCK;
    if (way == 7 && card + left <= data + size)
        memmove(card + AOM_FITS_CARD, card, left - AOM_FITS_CARD);
    memcpy(card, text, AOM_FITS_CARD);
    return size;
}

/* A header has no NUL, and data are padded with them. Gives 0 for a header. */
static size_t data_length(const char *block)
{
    size_t length = memchr(block, 0, AOM_FITS_BLOCK) ? AOM_FITS_BLOCK : 0;
    while (length > 0 && block[length - 1] == 0)
        length--;
    return length;
}

size_t mutate_cards_or_data(const card_words *words, char *data, size_t size, size_t room,
                            unsigned *seed)
{
    /* How NaN, infinity, the largest numbers and zero begin, in either size of float. */
    static const char starts[][4] = {"\xff\xff\xff\xff", "\x7f\xf0\0\0",     "\x7f\x80\0\0",
                                     "\x7f\xef\xff\xff", "\x7f\x7f\xff\xff", "\0\0\0\0"};
    size_t blocks = fuzz_below(seed, 2) ? size / AOM_FITS_BLOCK : 0;
    for (size_t tries = 0; tries < 4 * blocks; tries++) {
        char *block = data + fuzz_below(seed, blocks) * AOM_FITS_BLOCK;
        size_t length = data_length(block);
        if (length == 0)
            continue;
        size_t at = fuzz_below(seed, length), span = aom_min_size(4, AOM_FITS_BLOCK - at);
        if (fuzz_below(seed, 2))
            fuzz_mutate(block + at, span, span);
        else
            memcpy(block + at, fuzz_pick(seed, starts), span);
        return size;
    }
    return mutate_cards(words, data, size, room, seed);
}
