/* Byte order. */
#ifndef AOM_ARRAY_BYTES_H
#define AOM_ARRAY_BYTES_H

#include <stddef.h>
#include <stdint.h>

#define AOM_LITTLE_ENDIAN (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__)

/* Reverses each of `count` aligned elements of `size` bytes. */
static inline void aom_swap_bytes(void *data, size_t size, size_t count)
{
    for (size_t i = 0; size == 2 && i < count; i++)
        ((uint16_t *)data)[i] = __builtin_bswap16(((uint16_t *)data)[i]);
    for (size_t i = 0; size == 4 && i < count; i++)
        ((uint32_t *)data)[i] = __builtin_bswap32(((uint32_t *)data)[i]);
    for (size_t i = 0; size == 8 && i < count; i++)
        ((uint64_t *)data)[i] = __builtin_bswap64(((uint64_t *)data)[i]);
}

/* Adds half the range to each integer, which turns signed into unsigned and back. */
static inline void aom_flip_signs(void *data, size_t size, size_t count)
{
    for (size_t i = 0; i < count; i++)
        ((unsigned char *)data)[i * size + (AOM_LITTLE_ENDIAN ? size - 1 : 0)] ^= 0x80;
}

#endif
