/* This process as one of several that mpirun has started. MPI is loaded only by joining. */
#ifndef AOM_ENGINE_RANKS_H
#define AOM_ENGINE_RANKS_H

#include <stdint.h>

#include "base/error.h"
#include "engine/mpi/transport.h"

#define AOM_MAX_RANKS 1000

typedef struct aom_ranks {
    const aom_transport *mpi;
    aom_world *world;
    int rank, count;
} aom_ranks;

/* Whether mpirun has started this very process, as one of two or more. A program that a rank has
 * started in turn inherits its variables, and is no rank. AOMATMUL_MPI=1 or 0 decides instead. */
bool aom_ranks_are_launched(void);
/* Whether it is such a program, which may be a surprise behind `time` or a script. */
bool aom_ranks_are_wrapped(void);
#define AOM_WRAPPED_ADVICE                                                                         \
    "mpirun has started this program through another, so it runs alone; set AOMATMUL_MPI=1 to "    \
    "make it a rank, or 0 if it is none"
/* For a program that is about to join, before it starts any thread. It changes the environment, and
 * undoes a binding to cores that mpirun made without being asked. */
void aom_ranks_tune_process(void);

/* Every rank must call it. All fail alike unless they are the same `program` of the same version,
 * and `ranks` is then set all the same: whatever the result, end with aom_ranks_leave. */
int aom_ranks_enter(const char *program, aom_ranks **ranks, aom_error *error);
/* Waits for all to leave. Accepts NULL. */
void aom_ranks_leave(aom_ranks *ranks);

/* Between two looks at a request. MPI has nothing to sleep on, so once `spin` has passed this naps,
 * and the longer the wait has been, the longer. */
void aom_ranks_pause(int64_t waited, int64_t spin);

#endif
