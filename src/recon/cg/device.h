/* What the conjugate gradient asks of a device, which iterates one batch of systems at a time.
 *
 * In every vector, point i of system s is at [i * width + s]. The steps return nothing: a failure
 * is kept, later steps then do nothing, and `look` gives it. */
#ifndef AOM_RECON_CG_DEVICE_H
#define AOM_RECON_CG_DEVICE_H

#include <aomatmul/cg.h>

#include "recon/cg/scalars.h"

/* It outlives the device, and its arrays are on the host. */
typedef struct aom_cg_plan {
    aom_cg_operator a; /* checked, and with its stride filled in */
    size_t width, history;
    aom_cg_limits limits;
    double *weights, *jacobi; /* for each point; NULL means ones. z = jacobi r */
    double *b, *x;
    aom_cg_system *systems;
} aom_cg_plan;

typedef struct aom_cg_device aom_cg_device;

typedef struct aom_cg_ops {
    /* `which` is a GPU's number, or for the CPU how many threads. Close it even if this fails. */
    int (*open)(int which, const aom_cg_plan *, aom_cg_device **, aom_error *);
    void (*close)(aom_cg_device *);
    /* Waits for the steps, and brings the plan's `systems` up to date. */
    int (*look)(aom_cg_device *, aom_error *);

    /* r = b - A x, and its sums */
    void (*residual)(aom_cg_device *);
    /* p[slot] = z + beta p[the slot before] */
    void (*update_p)(aom_cg_device *, size_t slot);
    /* q = A p[slot], and its sum */
    void (*part1)(aom_cg_device *, size_t slot);
    /* r -= alpha[slot] q, and its sums */
    void (*part2)(aom_cg_device *, size_t slot);
    /* x += alpha[j] p[j], for the first `slots` */
    void (*update_x)(aom_cg_device *, size_t slots);
    /* The only call in which sums over different points meet: it totals the last step's, in a fixed
     * order, for aom_cg_advance. A solver that spans hosts would add the others' totals here. */
    void (*reduce)(aom_cg_device *, aom_cg_stage, size_t slot);

    /* The rest is NULL for a device that works in the plan's own arrays, one step at a time. */

    /* Takes the plan's b, x and systems. */
    void (*load)(aom_cg_device *);
    /* Gives x back. Only the next `look` tells whether it did. */
    void (*store)(aom_cg_device *);
    /* Is told the steps of a round once, and then queues them all at each `replay`. */
    void (*record)(aom_cg_device *, void (*round)(void *context), void *context);
    void (*replay)(aom_cg_device *);
} aom_cg_ops;

extern const aom_cg_ops aom_cpu_cg;
#define AOM_CG_SYMBOL "aom_cuda_cg"

/* No device cuts a vector into more pieces, each of which leaves its own sums. */
#define AOM_CG_MOST_PIECES 4096

static inline size_t aom_cg_slot_before(const aom_cg_plan *plan, size_t slot)
{
    return (slot > 0 ? slot : plan->history) - 1;
}

#endif
