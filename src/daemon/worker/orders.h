/* What a worker has, and what each order does to it. */
#ifndef AOM_DAEMON_WORKER_ORDERS_H
#define AOM_DAEMON_WORKER_ORDERS_H

#include <sched.h>

#include "engine/remote/mail.h"

typedef struct aom_berth aom_berth;

typedef struct aom_worker {
    const aom_ranks *ranks;
    aom_devices *devices;
    cpu_set_t cores, spare; /* all that it may use, and those that no lane has */
    aom_berth *berths;
} aom_worker;

int aom_worker_init(aom_worker *worker, const aom_ranks *ranks, aom_error *error);
void aom_worker_free(aom_worker *worker);
/* What goes wrong is in the reply, which starts as zeros. */
void aom_worker_obey(aom_worker *worker, const aom_long_order *order, aom_reply *reply);
/* Why one of its lanes can no longer answer, or NULL. */
const aom_error *aom_worker_fault(const aom_worker *worker);

#endif
