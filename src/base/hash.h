/* A digest that tells copies apart which differ by accident. It is no defence against malice.
 * Each call takes the digest so far, which starts as 0, and returns the next. */
#ifndef AOM_BASE_HASH_H
#define AOM_BASE_HASH_H

#include <stdint.h>
#include <string.h>

/* One to one in either argument, so a single changed word always shows. */
static inline uint64_t aom_hash_word(uint64_t hash, uint64_t word)
{
    hash = (hash + word + 1) * UINT64_C(0x9e3779b97f4a7c15);
    return hash ^ hash >> 32;
}

/* The bytes must hold no padding and no pointers. NULL counts as none. */
static inline uint64_t aom_hash_bytes(uint64_t hash, const void *bytes, size_t size)
{
    const char *at = bytes;
    size_t left = at ? size : 0;
    uint64_t word = 0;
    hash = aom_hash_word(hash, left);
    for (; left >= sizeof word; left -= sizeof word, at += sizeof word) {
        memcpy(&word, at, sizeof word);
        hash = aom_hash_word(hash, word);
    }
    if (left > 0)
        memcpy(&word, at, left);
    return left > 0 ? aom_hash_word(hash, word) : hash;
}

static inline uint64_t aom_hash_text(uint64_t hash, const char *text)
{
    return aom_hash_bytes(hash, text, text ? strlen(text) : 0);
}

/* For a number out of libm, whose last bits may depend on the processor. */
static inline uint64_t aom_hash_nearly(uint64_t hash, double number)
{
    uint64_t bits = 0;
    memcpy(&bits, &number, sizeof bits);
    return aom_hash_word(hash, (bits + 0x800) >> 12);
}

/* Of the values that are listed. */
#define AOM_HASH_LIST(hash, type, ...)                                                             \
    aom_hash_bytes(hash, (const type[]){__VA_ARGS__}, sizeof((const type[]){__VA_ARGS__}))
#define AOM_HASH_COUNTS(hash, ...) AOM_HASH_LIST(hash, uint64_t, __VA_ARGS__)
#define AOM_HASH_NUMBERS(hash, ...) AOM_HASH_LIST(hash, double, __VA_ARGS__)

#endif
