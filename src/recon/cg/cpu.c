/* The conjugate gradient's device on CPU threads, which share out the points. */
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "engine/cpu/lapack.h"
#include "recon/cg/cpu_steps.h"
#include "recon/team.h"

/* Values in a piece, and multiplications in a band: enough to be worth handing to another thread.
 */
#define PIECE 8192
#define BAND 200000
/* Fewer points would make the reduction a large part of the work. */
#define THINNEST 32

struct aom_cg_device {
    aom_cg_work work;
    aom_lapack blas;
    aom_team *team;
    size_t pieces, bands; /* pieces do not depend on the number of threads, so neither do sums */
    double *sums;         /* of each piece */
    double *product;      /* holds q. A matrix-free operator gets room for other ranks' rows too. */
    int code;             /* of a matrix-free operator */

    /* What the team is at. */
    aom_cg_step step;
    size_t slot;
    const double *factor;
};

static size_t count_parts(size_t order, size_t wanted, size_t most)
{
    size_t parts = aom_min_size(aom_min_size(wanted, most), order / THINNEST);
    return parts > 0 ? parts : 1;
}

static bool allocate(aom_cg_device *self)
{
    aom_cg_work *work = &self->work;
    const aom_cg_plan *plan = work->plan;
    size_t line = plan->width * sizeof(double);
    bool all = true;
    for (size_t slot = 0; slot < plan->history; slot++)
        all &= (work->p[slot] = aom_lines_alloc(plan->a.order, line)) != NULL;
    work->r = aom_lines_alloc(plan->a.order, line);
    bool whole = plan->a.form == AOM_CG_MATRIX_FREE;
    self->product = aom_lines_alloc(whole ? plan->reach : plan->a.order, line);
    work->q = self->product && whole ? self->product + plan->lead * plan->width : self->product;
    work->alphas = aom_lines_alloc(plan->history, line);
    work->betas = aom_lines_alloc(1, line);
    self->sums = aom_lines_alloc(self->pieces * AOM_CG_MOST_SUMS, line);
    return all && work->r && work->q && work->alphas && work->betas && self->sums;
}

static int open_cpu(int threads, const aom_cg_plan *plan, aom_cg_device **device, aom_error *error)
{
    aom_cg_device *self = *device = calloc(1, sizeof *self);
    if (!self)
        return aom_fail_memory(error);
    size_t order = plan->a.order, values = order * plan->width;
    size_t most = aom_min_size((size_t)threads, AOM_TEAM_MOST_THREADS);
    bool dense = plan->a.form == AOM_CG_DENSE;
    self->work.plan = plan;
    self->pieces = count_parts(order, values / PIECE, AOM_CG_MOST_PIECES);
    self->bands = dense ? count_parts(order, plan->reach * values / BAND, most) : 0;
    if (allocate(self))
        self->team = aom_team_create(
            aom_min_size(most, self->pieces > self->bands ? self->pieces : self->bands));
    if (!self->team)
        return aom_fail_memory(error);
    return dense ? aom_lapack_load(&self->blas, error) : 0;
}

static void close_cpu(aom_cg_device *self)
{
    aom_team_destroy(self->team);
    for (size_t slot = 0; slot < AOM_CG_MOST_HISTORY; slot++)
        free(self->work.p[slot]);
    free(self->work.r);
    free(self->product);
    free(self->work.alphas);
    free(self->work.betas);
    free(self->sums);
    free(self);
}

static int look(aom_cg_device *self, aom_error *error)
{
    return self->code != 0 ? aom_fail_system(error, self->code, "the operator failed") : 0;
}

static void take_piece(void *context, size_t piece)
{
    const aom_cg_device *self = context;
    const aom_cg_plan *plan = self->work.plan;
    aom_cg_cpu_step(&self->work, self->step, self->slot, plan->a.order * piece / self->pieces,
                    plan->a.order * (piece + 1) / self->pieces,
                    self->sums + piece * AOM_CG_MOST_SUMS * plan->width);
}

static void take_step(aom_cg_device *self, aom_cg_step step, size_t slot)
{
    self->step = step;
    self->slot = slot;
    if (self->code == 0)
        aom_team_run(self->team, self->pieces, take_piece, self);
}

static void multiply_band(void *context, size_t band)
{
    const aom_cg_device *self = context;
    const aom_cg_plan *plan = self->work.plan;
    size_t first = plan->a.order * band / self->bands;
    int rows = (int)(plan->a.order * (band + 1) / self->bands - first);
    int order = (int)plan->reach, stride = (int)plan->a.stride, width = (int)plan->width;
    const double *a = plan->a.values + first * plan->a.stride;
    double *q = self->work.q + first * plan->width;
    if (width == 1)
        self->blas.gemv(CblasRowMajor, CblasNoTrans, rows, order, 1, a, stride, self->factor, 1, 0,
                        q, 1);
    else
        self->blas.gemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, rows, width, order, 1, a, stride,
                        self->factor, width, 0, q, width);
}

/* q = A factor, unless A is sparse. The team calls OpenBLAS on one thread each, since its own
 * threads would spin on the cores that the other steps need. */
static void multiply_unfused(aom_cg_device *self, const double *factor)
{
    const aom_cg_plan *plan = self->work.plan;
    factor = aom_cg_operand(plan, factor);
    if (plan->a.form == AOM_CG_DENSE) {
        self->factor = factor;
        self->blas.set_threads(1);
        aom_team_run(self->team, self->bands, multiply_band, self);
    } else if (plan->a.form == AOM_CG_MATRIX_FREE && self->code == 0) {
        self->code = plan->a.apply(plan->a.context, factor, self->product, plan->width);
    }
}

static void residual(aom_cg_device *self)
{
    if (self->work.plan->a.form == AOM_CG_SPARSE)
        take_step(self, AOM_CG_MULTIPLY, 0);
    multiply_unfused(self, self->work.plan->x);
    take_step(self, AOM_CG_RESIDUAL, 0);
}

static void update_p(aom_cg_device *self, size_t slot)
{
    take_step(self, AOM_CG_UPDATE_P, slot);
}

static void part1(aom_cg_device *self, size_t slot)
{
    multiply_unfused(self, self->work.p[slot]);
    take_step(self, AOM_CG_PART1, slot);
}

static void part2(aom_cg_device *self, size_t slot)
{
    take_step(self, AOM_CG_PART2, slot);
}

static void update_x(aom_cg_device *self, size_t slots)
{
    take_step(self, AOM_CG_UPDATE_X, slots);
}

/* `totals` may be the first piece's sums. */
static void total(aom_cg_device *self, aom_cg_stage stage, double *totals)
{
    size_t width = self->work.plan->width, count = (size_t)AOM_CG_SUM_COUNT(stage) * width;
    memmove(totals, self->sums, count * sizeof *totals);
    for (size_t piece = 1; piece < self->pieces; piece++)
        for (size_t k = 0; k < count; k++)
            totals[k] += self->sums[piece * AOM_CG_MOST_SUMS * width + k];
}

static double *factors_after(const aom_cg_work *work, aom_cg_stage stage, size_t slot)
{
    return stage == AOM_CG_AFTER_PART1 ? work->alphas + slot * work->plan->width : work->betas;
}

static void reduce(aom_cg_device *self, aom_cg_stage stage, size_t slot)
{
    if (self->code != 0)
        return;
    total(self, stage, self->sums);
    aom_cg_advance_all(self->work.plan, stage, self->sums, factors_after(&self->work, stage, slot));
}

static void steer(aom_cg_device *self, aom_cg_stage stage, size_t slot, const double *factors)
{
    memcpy(factors_after(&self->work, stage, slot), factors,
           self->work.plan->width * sizeof *factors);
}

static void offer(aom_cg_device *self, size_t slot)
{
    const aom_cg_plan *plan = self->work.plan;
    memcpy(plan->operand + plan->lead * plan->width,
           slot == AOM_CG_X ? plan->x : self->work.p[slot],
           plan->a.order * plan->width * sizeof(double));
}

const aom_cg_ops aom_cpu_cg = {
    .open = open_cpu,
    .close = close_cpu,
    .look = look,
    .residual = residual,
    .update_p = update_p,
    .part1 = part1,
    .part2 = part2,
    .update_x = update_x,
    .reduce = reduce,
    .total = total,
    .steer = steer,
    .offer = offer,
};
