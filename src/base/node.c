#include "base/node.h"

#include <linux/mempolicy.h>
#include <sys/syscall.h>
#include <unistd.h>

#define WORD_BITS (8 * sizeof(long))
/* The kernel takes one off the number that it is given. */
#define MASK_BITS (AOM_MAX_NODES + 1UL)

aom_node_policy aom_node_prefer(int node)
{
    aom_node_policy before = {0}, wanted = {0};
    if (node < 0 || node >= AOM_MAX_NODES)
        return before;
    wanted.nodes[node / WORD_BITS] = 1UL << node % WORD_BITS;
    before.changed =
        syscall(SYS_get_mempolicy, &before.mode, before.nodes, MASK_BITS, NULL, 0UL) == 0 &&
        syscall(SYS_set_mempolicy, MPOL_PREFERRED, wanted.nodes, MASK_BITS) == 0;
    return before;
}

void aom_node_restore(const aom_node_policy *before)
{
    if (before->changed)
        syscall(SYS_set_mempolicy, before->mode, before->nodes, MASK_BITS);
}
