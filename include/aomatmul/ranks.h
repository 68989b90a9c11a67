/* Offline work that is shared among the processes, or ranks, that Open MPI's mpirun has started.
 * Nothing loads or initialises MPI but aom_party_join.
 *
 * On a compute that is attached to a party, these calls are collective: aom_cg_solve, aom_invert by
 * AOM_INVERT_CG, aom_lattice_integrate, aom_covariance_compute, aom_mmse_create, aom_predict and
 * aom_simulate. Every rank makes them in the same order, with the whole of the same problem, and
 * gets the whole result; but only rank 0's sink gets a simulation's blocks. All other calls stay
 * on the rank that makes them. Devices and threads may differ from rank to rank.
 *
 * A collective call that fails or is cancelled on one rank fails on all, with that rank's code and
 * message, and the party can be used again. EPROTO: the ranks' problems differ. Two things are not
 * compared, and can be with aom_party_compare: a telescope, and what a callback computes. */
#ifndef AOMATMUL_RANKS_H
#define AOMATMUL_RANKS_H

#include <stdbool.h>
#include <stddef.h>

#include "compute.h"
#include "error.h"

/* All the ranks. One thread at a time. Every call takes NULL as a party of this process alone. */
typedef struct aom_party aom_party;

/* Whether mpirun has started this very process, as one of two or more. A program that a rank has
 * started in turn inherits its variables, and is no rank. AOMATMUL_MPI=1 or 0 decides instead. */
AOM_API bool aom_party_is_launched(void);

/* Collective. Initialises MPI unless the caller has, and keeps to a communicator of its own. All
 * fail unless they give the same `program` and have the same version of the library. ENODEV: this
 * build or this host has no Open MPI. Whatever the result, end with aom_party_leave. */
AOM_API int aom_party_join(const char *program, aom_party **party, aom_error *error);
/* Collective. Finalises MPI if joining initialised it, and MPI cannot start again after that. */
AOM_API void aom_party_leave(aom_party *party);

AOM_API int aom_party_rank(const aom_party *party);
AOM_API int aom_party_count(const aom_party *party);

/* Items from `first` to before `end`. */
typedef struct aom_portion {
    size_t first, end;
} aom_portion;

/* Which of so many items, such as the points of a conjugate gradient's vectors, are this rank's. */
AOM_API aom_portion aom_party_share(const aom_party *party, size_t items);

/* Collective. EPROTO, naming `what`, unless these bytes have the same digest on every rank. */
AOM_API int aom_party_compare(aom_party *party, const char *what, const void *bytes, size_t size,
                              aom_error *error);

/* Between jobs. The party must outlast the compute's jobs; NULL detaches it. Ranks on one host
 * divide its memory, and the cores that they have in common unless `threads` was given. */
AOM_API void aom_compute_attach(aom_compute *compute, aom_party *party);

#endif
