/* The threads that run requests. They are kept, since the end of a thread gives back memory, which
 * interrupts every core that the process is running on. One thread makes all these calls. */
#ifndef AOM_CONTROL_CREW_H
#define AOM_CONTROL_CREW_H

#include "control/peer.h"

/* Set the first three; the rest starts as zeros. */
typedef struct aom_crew {
    aom_handler *handler;
    void *context;
    int wake; /* an eventfd, written after a peer's `answered` is set */
    struct aom_worker *workers;
} aom_crew;

/* Has a worker answer the peer, and starts one if none is idle. */
int aom_crew_assign(aom_crew *crew, aom_peer *peer, aom_error *error);
/* Starts an idle worker. */
int aom_crew_grow(aom_crew *crew, aom_error *error);
/* Waits for those that are at work. */
void aom_crew_disband(aom_crew *crew);

#endif
