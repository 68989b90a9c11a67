/* The clients that are connected: whose turn it is, and who must go when there are too many. */
#ifndef AOM_CONTROL_CROWD_H
#define AOM_CONTROL_CROWD_H

#include "control/peer.h"

/* Starts as zeros. */
typedef struct aom_crowd {
    size_t count;
    aom_peer *peer[AOM_MAX_CLIENTS + 1]; /* a newcomer is let in before another goes */
    uint64_t evicted;
} aom_crowd;

/* Destroys the peers that are gone. */
void aom_crowd_sweep(aom_crowd *crowd);
/* The request that has waited longest, of those with fewer than AOM_MAX_ALIKE at work; or NULL. */
aom_peer *aom_crowd_next(const aom_crowd *crowd);
/* Evicts until the crowd is within AOM_MAX_CLIENTS and half of the process's descriptors. The other
 * half is for the loops, which must be able to open streams and files. */
void aom_crowd_trim(aom_crowd *crowd);
/* Of the peers that are not working and whose `since` is before that time, evicts the one that has
 * waited longest, of the process with most connections. False if there is none. */
bool aom_crowd_evict(aom_crowd *crowd, int64_t before, const char *cause);

#endif
