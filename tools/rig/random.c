#include "rig/random.h"

/* A hash of a counter: no value depends on the one before, so the loop runs in vectors. */
static uint32_t scramble(uint32_t bits)
{
    bits = (bits ^ bits >> 16) * 0x85ebca6bU;
    bits = (bits ^ bits >> 13) * 0xc2b2ae35U;
    return bits ^ bits >> 16;
}

void rig_random_fill(uint64_t seed, float *values, size_t count)
{
    uint32_t start = scramble((uint32_t)seed + 1);
    uint32_t key = scramble(start + scramble((uint32_t)(seed >> 32) + 1));
    for (size_t i = 0; i < count; i++) {
        uint32_t bits = scramble((start + (uint32_t)i * 0x9e3779b9U) ^ key);
        values[i] = (float)(int32_t)(bits >> 8) * 0x1p-23F - 1;
    }
}
