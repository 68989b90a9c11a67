/* Which NUMA node gives a thread its new pages. */
#ifndef AOM_BASE_NODE_H
#define AOM_BASE_NODE_H

#include <stdbool.h>

#define AOM_ANY_NODE (-1)
#define AOM_MAX_NODES 1024

typedef struct aom_node_policy {
    bool changed;
    int mode;
    unsigned long nodes[AOM_MAX_NODES / (8 * sizeof(long))];
} aom_node_policy;

/* Only a preference, so that a full node, or a host that refuses, costs speed and nothing else.
 * Returns the policy to restore. */
aom_node_policy aom_node_prefer(int node);
void aom_node_restore(const aom_node_policy *before);

#endif
