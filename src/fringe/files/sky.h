/* What a sky in memory and one in a table share. */
#ifndef AOM_FRINGE_FILES_SKY_H
#define AOM_FRINGE_FILES_SKY_H

#include <aomatmul/sky.h>

#include "base/error.h"

typedef struct aom_sky_chunk aom_sky_chunk;

/* Copies a component with its terms and points, and hands over each chunk that this fills. */
int aom_sky_chunk_add(aom_sky_chunk *chunk, const aom_component *component, aom_error *error);

/* Each kind begins with this, and is one allocation. */
struct aom_sky {
    /* Adds every component to the chunk. */
    int (*pour)(aom_sky *sky, aom_sky_chunk *chunk, aom_error *error);
    void (*close)(aom_sky *sky); /* may be NULL */

    aom_sky_info info;
    size_t longest_list;
    /* Sums of directions, wide enough for any fluxes. */
    long double weighted[3], plain[3];
};

/* Counts a component, with the terms that it has so far. */
void aom_sky_count(aom_sky *sky, const aom_component *component);
/* Completes the information, once all are counted. */
void aom_sky_conclude(aom_sky *sky);

#endif
