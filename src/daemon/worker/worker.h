/* The daemon on any rank but 0: it reads no file, and does as it is told. */
#ifndef AOM_DAEMON_WORKER_WORKER_H
#define AOM_DAEMON_WORKER_WORKER_H

#include "engine/ranks.h"

typedef struct aom_worker_config {
    const aom_ranks *ranks;
    int64_t silence; /* of rank 0, after which it is taken for dead */
    /* Asked now and then. Rank 0 is told, and stops every rank. */
    bool (*wants_stop)(void *context);
    void *context;
} aom_worker_config;

/* Returns 0 once rank 0 has told it to quit. */
int aom_worker_serve(const aom_worker_config *config, aom_error *error);

#endif
