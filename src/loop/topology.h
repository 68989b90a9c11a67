/* How a host's cores, memory and GPUs lie. All zeros is a host on which all are equally near. */
#ifndef AOM_LOOP_TOPOLOGY_H
#define AOM_LOOP_TOPOLOGY_H

#include <sched.h>

#include "engine/devices.h"
#include "engine/gpu_identity.h"

typedef struct aom_topology {
    bool numa;                    /* it has several nodes */
    short node[CPU_SETSIZE];      /* of each core, as the kernel numbers both */
    short physical[CPU_SETSIZE];  /* the same for hyperthreads of one core; 0 if unknown */
    cpu_set_t near[AOM_MAX_GPUS]; /* empty if unknown, or if every core is */
} aom_topology;

/* `identify` is NULL if no GPU matters, and is asked only on a host with several nodes. */
void aom_topology_read(aom_topology *topology, bool (*identify)(int, aom_gpu_identity *));

#endif
