/* The sizes that lattices come in, and the arithmetic of primes. */
#ifndef AOM_RECON_LATTICE_SIZES_H
#define AOM_RECON_LATTICE_SIZES_H

#include <aomatmul/lattice.h>

/* The largest lattice of at most so many points, or 0 if there is none. */
size_t aom_lattice_size_within(uint64_t points);
/* The smallest number whose powers are all the residues of the prime but 0. */
uint32_t aom_primitive_root(uint32_t prime);

#endif
