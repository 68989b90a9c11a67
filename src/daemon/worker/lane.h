/* One of rank 0's partitions, on a worker: an engine, its blocks, and the thread that answers its
 * frames. The calls are for the thread that takes orders. */
#ifndef AOM_DAEMON_WORKER_LANE_H
#define AOM_DAEMON_WORKER_LANE_H

#include <pthread.h>

#include "engine/remote/mail.h"

typedef struct aom_lane aom_lane;

/* Carries out an OPEN, and fills in that part of the reply. */
int aom_lane_open(const aom_ranks *ranks, aom_devices *devices, const aom_order *order,
                  aom_lane **lane, aom_reply *reply, aom_error *error);
void aom_lane_close(aom_lane *lane);
pthread_t aom_lane_thread(const aom_lane *lane);
/* What has ended its thread, or NULL. */
const aom_error *aom_lane_fault(const aom_lane *lane);

/* Lets frames name the block, which it takes over even if it fails. */
int aom_lane_shelve(aom_lane *lane, uint64_t number, aom_prepared *block, aom_error *error);
/* Waits until no frame uses it. It need not be there. */
void aom_lane_retire(aom_lane *lane, uint64_t number);
aom_engine *aom_lane_engine(const aom_lane *lane);

#endif
