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
    size_t reach;      /* A's columns: its order, unless ranks share it */
    size_t width, history;
    aom_cg_limits limits;
    double *weights, *jacobi; /* for each point; NULL means ones. z = jacobi r */
    double *b, *x;
    aom_cg_system *systems;

    /* Among ranks, `a` and every vector have only the rows from `first` on, and a.order counts
     * those, which may be none. A then multiplies `operand`: the points that these rows reach, in
     * their order, with this rank's own from `lead` on. Other ranks need those of its own that come
     * before `head`, or from `tail` on. For one rank, all of this is zero. */
    double *operand;
    size_t first, lead, head, tail;
} aom_cg_plan;

/* In place of a slot, for the operand of a residual. */
#define AOM_CG_X SIZE_MAX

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
     * order, for aom_cg_advance. */
    void (*reduce)(aom_cg_device *, aom_cg_stage, size_t slot);

    /* Among ranks, these two take its place, and the caller keeps the plan's `systems`. The first
     * waits, and leaves sum k of system s at [k * width + s]. The second takes each one's factor.
     */
    void (*total)(aom_cg_device *, aom_cg_stage, double *totals);
    void (*steer)(aom_cg_device *, aom_cg_stage, size_t slot, const double *factors);
    /* And before each product: puts this rank's points of p[slot] into the plan's operand, or at
     * least those that others need, and waits. */
    void (*offer)(aom_cg_device *, size_t slot);

    /* The rest is NULL for a device that works in the plan's own arrays, one step at a time. */

    /* Takes the other ranks' points from the plan's operand. */
    void (*accept)(aom_cg_device *);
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

/* aom_cg_advance for every system, from totals as `total` leaves them. */
static inline void aom_cg_advance_all(const aom_cg_plan *plan, aom_cg_stage stage,
                                      const double *totals, double *factors)
{
    for (size_t s = 0; s < plan->width; s++) {
        double sums[AOM_CG_MOST_SUMS] = {0};
        for (int k = 0; k < AOM_CG_SUM_COUNT(stage) && k < AOM_CG_MOST_SUMS; k++)
            sums[k] = totals[(size_t)k * plan->width + s];
        factors[s] = aom_cg_advance(&plan->systems[s], stage, sums, plan->limits);
    }
}

#endif
