/* Threads that stay between jobs, for jobs of microseconds: aom_compute_each starts its own. */
#ifndef AOM_RECON_TEAM_H
#define AOM_RECON_TEAM_H

#include <stddef.h>

typedef struct aom_team aom_team;

/* OpenBLAS has buffers for only so many callers at once. */
#define AOM_TEAM_MOST_THREADS 64

/* The caller counts as one of `threads`. NULL if there is no memory. */
aom_team *aom_team_create(size_t threads);
/* Accepts NULL. */
void aom_team_destroy(aom_team *team);
/* Runs task(context, index) for every index under `count`, and returns when all are done. */
void aom_team_run(aom_team *team, size_t count, void (*task)(void *context, size_t index),
                  void *context);

#endif
