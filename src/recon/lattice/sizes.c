#include "recon/lattice/sizes.h"

#include <math.h>

/* Size number `step` is the last prime below 2^(step / PER_OCTAVE). */
enum {
    PER_OCTAVE = 7,
    FIRST_STEP = 10 * PER_OCTAVE,
    LAST_STEP = 30 * PER_OCTAVE,
};

static uint32_t least_factor(uint32_t number)
{
    if (number % 2 == 0)
        return 2;
    for (uint32_t factor = 3; factor * factor <= number; factor += 2)
        if (number % factor == 0)
            return factor;
    return number;
}

static size_t size_at(int step)
{
    uint32_t size = (uint32_t)exp2((double)step / PER_OCTAVE);
    while (least_factor(size) != size)
        size--;
    return size;
}

/* The step whose power of two is the last not above `points`, or else the nearest one. */
static int step_below(uint64_t points)
{
    return (int)fmin(fmax(PER_OCTAVE * log2((double)points + 0.5), FIRST_STEP), LAST_STEP);
}

size_t aom_lattice_size(size_t points)
{
    for (int step = step_below(points); step <= LAST_STEP; step++) {
        size_t size = size_at(step);
        if (size >= points)
            return size;
    }
    return 0;
}

size_t aom_lattice_size_within(uint64_t points)
{
    int step = step_below(points);
    for (step += step < LAST_STEP; step >= FIRST_STEP; step--) {
        size_t size = size_at(step);
        if (size <= points)
            return size;
    }
    return 0;
}

static uint64_t power(uint64_t base, uint32_t exponent, uint32_t prime)
{
    uint64_t result = 1;
    for (; exponent > 0; exponent /= 2, base = base * base % prime)
        if (exponent % 2 == 1)
            result = result * base % prime;
    return result;
}

static bool generates(uint32_t root, uint32_t prime)
{
    for (uint32_t rest = prime - 1, factor; rest > 1; rest /= factor) {
        factor = least_factor(rest);
        if (power(root, (prime - 1) / factor, prime) == 1)
            return false;
    }
    return true;
}

uint32_t aom_primitive_root(uint32_t prime)
{
    uint32_t root = 2;
    while (!generates(root, prime))
        root++;
    return root;
}
