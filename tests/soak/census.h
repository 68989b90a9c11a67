/* What the daemon holds while nothing but frames is going on. */
#ifndef TESTS_SOAK_CENSUS_H
#define TESTS_SOAK_CENSUS_H

#include "soak/soak.h"

typedef enum holding {
    ALLOCATED,
    MEMORY,
    MAPPINGS,
    FILE_MAPPINGS,
    DESCRIPTORS,
    THREADS,
    SPARE_THREADS,
    STATE_FILES,
    STATE_BYTES,
    HOLDINGS
} holding;

typedef struct census {
    long count[HOLDINGS];
} census;

/* The least of several looks, since any one may catch the daemon with a file open. */
census census_take(soak *self);
/* Fails if anything stays above `first` by more than it may. */
census census_check(soak *self, const census *first);
void census_print(const census *first, const census *last);

#endif
