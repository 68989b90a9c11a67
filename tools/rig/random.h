/* Random data that can be made again instead of kept. */
#ifndef RIG_RANDOM_H
#define RIG_RANDOM_H

#include <stddef.h>
#include <stdint.h>

/* Uniform in [-1, 1). Each seed gives its own values, consecutive seeds included. */
void rig_random_fill(uint64_t seed, float *values, size_t count);

#endif
