/* Which core and which memory suit a partition. A device is AOM_HOST or a GPU's number. */
#ifndef AOM_LOOP_LOCALITY_H
#define AOM_LOOP_LOCALITY_H

#include "loop/settings.h"
#include "loop/topology.h"

/* Without `devices`, the GPU that the loop may come to choose. Another rank's is none. */
int aom_locality_device(const aom_loop_settings *loop, size_t partition);
bool aom_locality_is_far(const aom_topology *host, int device, int core);
/* Moves the best core from `spare` to `busy`: near the device, then with no busy hyperthread, then
 * the highest, since the system's own work gathers on the lowest. -1 if there is none. */
int aom_locality_take(const aom_topology *host, int device, cpu_set_t *spare, cpu_set_t *busy);
/* Which of the threads that have these cores should also have `core`: the one on its hyperthread,
 * or else the one on its node that holds fewest. -1 if none is on its node. */
int aom_locality_heir(const aom_topology *host, int core, const int *cores, const int *held,
                      size_t count);
/* The device's node, or else the core's, which may be -1. AOM_ANY_NODE if it does not matter. */
int aom_locality_node(const aom_topology *host, int device, int core);

#endif
