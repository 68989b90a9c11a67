/* The workers, as rank 0 sees them: it gives them orders, and keeps watch on them. */
#ifndef AOM_ENGINE_REMOTE_CLUSTER_H
#define AOM_ENGINE_REMOTE_CLUSTER_H

#include "base/beacon.h"
#include "base/clock.h"
#include "engine/devices.h"
#include "engine/ranks.h"
#include "engine/remote/protocol.h"

/* Every worker hears from rank 0 so often. */
#define AOM_PING_TIME (100 * AOM_MS)
/* A worker that has not replied for so long is taken for dead. */
#define AOM_LONGEST_SILENCE (30 * AOM_SECOND)

typedef struct aom_cluster_config {
    const aom_ranks *ranks;
    int64_t silence;        /* usually AOM_LONGEST_SILENCE */
    const aom_beacon *stop; /* once this is set, no worker is waited for */
    /* Told once, on any thread, that this rank wants the job to stop or, with a fault, is lost. */
    void (*end)(void *context, int rank, const aom_error *fault);
    void *context;
} aom_cluster_config;

int aom_cluster_create(const aom_cluster_config *config, aom_cluster **cluster, aom_error *error);
/* Tells every worker to quit. False if one has not agreed within seconds. No order may follow. */
bool aom_cluster_dismiss(aom_cluster *cluster);
/* After that, and after its engines. */
void aom_cluster_destroy(aom_cluster *cluster);

/* Any thread may make the rest. */

const aom_ranks *aom_cluster_ranks(const aom_cluster *cluster);
bool aom_cluster_is_stopping(const aom_cluster *cluster);
bool aom_cluster_has_lost(const aom_cluster *cluster, int rank);
/* Takes every worker for lost that does not reply within a few pings, and returns one of them, or
 * 0. It only watches, since a send to a dead rank may never return. */
int aom_cluster_call_roll(aom_cluster *cluster);
/* A number that no other lane has had, or -1. */
int aom_cluster_new_lane(aom_cluster *cluster);

/* Waits for the reply, which may be NULL. `values` are a PIECE's. Errors begin "rank N". A worker
 * that does not reply gives ETIMEDOUT, and may still carry out the order. */
int aom_cluster_order(aom_cluster *cluster, int rank, const aom_order *order, const float *values,
                      aom_reply *reply, aom_error *error);
/* Never waits. The order goes within a moment, and before any later one. */
void aom_cluster_order_later(aom_cluster *cluster, int rank, const aom_order *order);

#endif
