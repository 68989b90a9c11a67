/* Several ranks of one of the project's programs, on this host, under mpirun. */
#ifndef RIG_RANKS_H
#define RIG_RANKS_H

#include "rig/process.h"

/* All zeros is one process, without mpirun. */
typedef struct rig_ranks {
    int count;
    bool tcp; /* on loopback, instead of shared memory */
} rig_ranks;

/* Whether there are mpirun and this build's MPI module. `why` may be NULL. */
bool rig_has_mpi(aom_error *why);

/* It points into itself, and into the arguments that it was made from. */
typedef struct rig_command {
    const char *argv[128];
    char count[16], host[32];
    aom_path_text program;
} rig_command;

/* The command line that runs `argv`, as rig_process_start takes it, on those ranks. */
int rig_ranks_command(rig_ranks ranks, const char *const *argv, rig_command *command,
                      aom_error *error);
/* The process that mpirun has started as that rank; 0 if there is none. */
pid_t rig_rank_process(const rig_process *mpirun, int rank);

#endif
