/* Generating vectors, constructed when they are first needed. */
#ifndef AOM_RECON_LATTICE_VECTORS_H
#define AOM_RECON_LATTICE_VECTORS_H

#include <aomatmul/lattice.h>

typedef struct aom_generator {
    struct aom_generator *next;
    size_t points;
    int dimensions;
    double merit;
    uint32_t vector[];
} aom_generator;

/* Looks in the list, which starts as NULL, and adds what it lacks. `points` is a lattice's size. */
int aom_generator_find(aom_generator **list, aom_compute *compute, size_t points, int dimensions,
                       const aom_generator **found, aom_error *error);
void aom_generator_free_list(aom_generator *list);

#endif
