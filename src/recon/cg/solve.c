/* The method itself, on either device, and on one rank or several. */
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/memory.h"
#include "recon/cg/batch.h"
#include "recon/cg/digest.h"
#include "recon/cg/halo.h"
#include "recon/cg/plan.h"
#include "recon/compute.h"
#include "recon/party/transfer.h"

/* A device that queues its work is left alone for about this long. No result depends on it. */
#define GLANCE (AOM_MS / 2)

typedef struct solver {
    aom_compute *compute;
    aom_cg_options options;
    aom_cg_plan plan;
    aom_cg_batch batch;
    const aom_cg_ops *ops;
    aom_cg_device *device;

    /* NULL for one rank. A rank whose device has failed goes on passing messages until the next
     * look, where all learn of that, and of any message that failed. */
    aom_party *party;
    aom_cg_halo *halo;
    double *totals, *factors; /* each rank's, and each system's */

    /* As of the last look. */
    size_t iterations_left; /* the most that a running system may still take; 0 if none runs */
    size_t percent;
    size_t rounds; /* from one look to the next */

    aom_cg_report worst;
    size_t missed, first_missed;
    aom_cg_system miss; /* the first */
} solver;

static void exchange(const solver *self, size_t slot)
{
    if (!self->party)
        return;
    self->ops->offer(self->device, slot);
    aom_cg_halo_fill(self->halo, NULL);
    if (self->ops->accept)
        self->ops->accept(self->device);
}

/* Every rank adds the same totals in the same order, on its host, and so takes the same decisions.
 */
static void reduce(const solver *self, aom_cg_stage stage, size_t slot)
{
    if (!self->party) {
        self->ops->reduce(self->device, stage, slot);
        return;
    }
    size_t count = (size_t)AOM_CG_SUM_COUNT(stage) * self->plan.width;
    size_t ranks = (size_t)aom_party_count(self->party);
    self->ops->total(self->device, stage,
                     self->totals + (size_t)aom_party_rank(self->party) * count);
    aom_party_gather(self->party, self->totals, ranks, count * sizeof *self->totals, NULL);
    for (size_t rank = 1; rank < ranks; rank++)
        for (size_t k = 0; k < count; k++)
            self->totals[k] += self->totals[rank * count + k];
    aom_cg_advance_all(&self->plan, stage, self->totals, self->factors);
    self->ops->steer(self->device, stage, slot, self->factors);
}

static void iterate(const solver *self, size_t slot)
{
    const aom_cg_ops *ops = self->ops;
    ops->update_p(self->device, slot);
    exchange(self, slot);
    ops->part1(self->device, slot);
    reduce(self, AOM_CG_AFTER_PART1, slot);
    ops->part2(self->device, slot);
    reduce(self, AOM_CG_AFTER_PART2, slot);
}

static void whole_round(void *context)
{
    const solver *self = context;
    for (size_t slot = 0; slot < self->plan.history; slot++)
        iterate(self, slot);
    self->ops->update_x(self->device, self->plan.history);
}

static int check_health(const aom_cg_system *system, size_t number, aom_error *error)
{
    if (system->status == AOM_CG_INDEFINITE)
        return aom_fail(
            error, EDOM,
            "system %zu: the conjugate gradient broke down after %zu iterations, because "
            "A is not positive definite; regularise it",
            number, system->iterations);
    if (system->status == AOM_CG_NOT_FINITE)
        return aom_fail(
            error, EDOM,
            "system %zu: the conjugate gradient met NaN or infinity after %zu iterations", number,
            system->iterations);
    return 0;
}

static int check_batch(const solver *self, aom_error *error)
{
    int code = 0;
    for (size_t s = 0; code == 0 && s < self->batch.count; s++)
        code = check_health(&self->plan.systems[s], self->batch.first + s, error);
    return code;
}

/* A batch has come as far as the digits that its slowest system has gained. */
static int report_progress(solver *self, double residual, aom_error *error)
{
    double goal = self->plan.limits.tolerance;
    double share = fmax(0, log(fmax(residual, goal)) / log(goal));
    double done = (double)self->batch.first + share * (double)self->batch.count;
    size_t percent = (size_t)(100 * done / (double)self->batch.problem->systems);
    self->percent = percent > self->percent ? percent : self->percent;
    return aom_compute_report(self->compute, "iterating", self->percent, 100, error);
}

/* Health comes last, since a rank that has failed spoils the sums of all. */
static int look(solver *self, aom_error *error)
{
    int code = self->ops->look(self->device, error);
    size_t fewest = self->plan.limits.most_iterations;
    double residual = 0;
    for (size_t s = 0; code == 0 && s < self->batch.count; s++) {
        const aom_cg_system *system = &self->plan.systems[s];
        if (system->status == AOM_CG_RUNNING) {
            fewest = aom_min_size(fewest, system->iterations);
            residual = fmax(residual, system->last);
        }
    }
    self->iterations_left = self->plan.limits.most_iterations - fewest;
    if (code == 0 && check_batch(self, NULL) == 0)
        code = report_progress(self, residual, error);
    code = aom_party_meet(self->party, code, error);
    return code != 0 ? code : check_batch(self, error);
}

static int take_round(solver *self, aom_error *error)
{
    int code = 0;
    size_t slots = 0;
    while (code == 0 && self->iterations_left > 0 && slots < self->plan.history) {
        iterate(self, slots++);
        code = look(self, error);
    }
    if (code == 0)
        self->ops->update_x(self->device, slots);
    return code;
}

/* Systems freeze themselves, so iterations beyond their last do no harm. */
static int queue_rounds(solver *self, aom_error *error)
{
    int64_t start = aom_now();
    size_t rounds =
        aom_min_size(self->rounds, (self->iterations_left - 1) / self->plan.history + 1);
    for (size_t round = 0; round < rounds; round++)
        self->ops->replay(self->device);
    int code = look(self, error);
    if (rounds == self->rounds && aom_now() - start < GLANCE)
        self->rounds *= 2;
    return code;
}

/* Ranks must take one step at a time. */
static bool queues(const solver *self)
{
    return self->ops->replay && !self->party;
}

/* Ends when the recomputed residuals leave no system running. */
static int converge(solver *self, aom_error *error)
{
    for (;;) {
        exchange(self, AOM_CG_X);
        self->ops->residual(self->device);
        reduce(self, AOM_CG_AFTER_RESIDUAL, 0);
        int code = look(self, error);
        if (code != 0 || self->iterations_left == 0)
            return code;
        while (code == 0 && self->iterations_left > 0)
            code = queues(self) ? queue_rounds(self, error) : take_round(self, error);
        if (code != 0)
            return code;
    }
}

static void take_stock(solver *self)
{
    aom_cg_report *worst = &self->worst;
    for (size_t s = 0; s < self->batch.count; s++) {
        const aom_cg_system *system = &self->plan.systems[s];
        if (self->options.reports)
            self->options.reports[self->batch.first + s] = (aom_cg_report){
                system->iterations, system->first, system->last, system->recomputed};
        if (system->iterations > worst->iterations)
            worst->iterations = system->iterations;
        worst->first_residual = fmax(worst->first_residual, system->first);
        worst->last_residual = fmax(worst->last_residual, system->last);
        worst->recomputed_residual = fmax(worst->recomputed_residual, system->recomputed);
        if (system->status == AOM_CG_MISSED && self->missed++ == 0) {
            self->first_missed = self->batch.first + s;
            self->miss = *system;
        }
    }
}

static int solve_batch(solver *self, aom_error *error)
{
    aom_cg_batch_gather(&self->batch, self->options.warm);
    if (self->ops->load)
        self->ops->load(self->device);
    int code = converge(self, error);
    if (code == 0 && self->ops->store) {
        self->ops->store(self->device);
        code = self->ops->look(self->device, error);
    }
    code = aom_party_meet(self->party, code, error);
    if (code == 0 && self->party)
        code = aom_cg_halo_collect(self->halo, error);
    if (code != 0)
        return code;
    take_stock(self);
    return aom_cg_batch_scatter(&self->batch, self->options.keep_unconverged, error);
}

static int fail_tolerance(const solver *self, aom_error *error)
{
    const aom_cg_limits *limits = &self->plan.limits;
    return aom_fail(
        error, ERANGE,
        "system %zu: the residual is %.3g after %zu iterations, and misses the tolerance "
        "of %.3g; %s, or regularise more",
        self->first_missed, self->miss.recomputed, self->miss.iterations, limits->tolerance,
        self->miss.iterations >= limits->most_iterations
            ? "allow more iterations"
            : "rounding allows no better, so raise the tolerance");
}

static int solve_batches(solver *self, aom_error *error)
{
    aom_cg_batch *batch = &self->batch;
    size_t systems = batch->problem->systems;
    if (self->options.reports)
        memset(self->options.reports, 0, systems * sizeof *self->options.reports);
    if (queues(self))
        self->ops->record(self->device, whole_round, self);
    for (; batch->first < systems; batch->first += batch->count) {
        batch->count = aom_min_size(self->plan.width, systems - batch->first);
        int code = solve_batch(self, error);
        if (code != 0)
            return code;
        if (self->missed > 0 && !self->options.keep_unconverged)
            break;
    }
    return self->missed > 0 ? fail_tolerance(self, error) : 0;
}

/* Devices like batches of different widths, and the narrowest fits them all. */
static int share_out(solver *self, int code, aom_error *error)
{
    aom_cg_plan *plan = &self->plan;
    uint64_t digest = code == 0 ? aom_cg_digest(self->batch.problem, &self->options, plan) : 0;
    code = aom_party_agree(self->party, code, "the equations or their options", digest, error);
    code = aom_party_least(self->party, code, &plan->width, error);
    if (code != 0)
        return code;
    size_t sums = (size_t)aom_party_count(self->party) * AOM_CG_MOST_SUMS;
    self->factors = aom_lines_alloc(1 + sums, plan->width * sizeof(double));
    if (!self->factors)
        return aom_fail_memory(error);
    self->totals = self->factors + plan->width;
    return aom_cg_halo_open(self->party, plan, &self->halo, error);
}

static int open_device(solver *self, aom_error *error)
{
    self->batch.scales = aom_lines_alloc(2 * self->plan.width, sizeof(double));
    if (!self->batch.scales)
        return aom_fail_memory(error);
    self->batch.largest = self->batch.scales + self->plan.width;
    /* A rank without rows only takes part in the messages. */
    bool gpu = aom_compute_gpus(self->compute) > 0 && self->plan.a.order > 0;
    const void *ops = &aom_cpu_cg;
    int code = gpu ? aom_compute_symbol(self->compute, AOM_CG_SYMBOL, &ops, error) : 0;
    if (code != 0)
        return code;
    self->ops = ops;
    int which = gpu ? aom_compute_gpu(self->compute, 0) : aom_compute_threads(self->compute);
    return self->ops->open(which, &self->plan, &self->device, error);
}

int aom_cg_solve(aom_compute *compute, const aom_cg_problem *problem, const aom_cg_options *options,
                 aom_cg_report *worst, aom_error *error)
{
    solver self = {
        .compute = compute, .options = options ? *options : (aom_cg_options){0}, .rounds = 1};
    self.batch = (aom_cg_batch){.problem = problem, .plan = &self.plan};
    self.party = aom_compute_party(compute);
    aom_party_begin(self.party);
    int code = aom_cg_plan_make(&self.plan, compute, problem, &self.options, error);
    if (self.party)
        code = share_out(&self, code, error);
    if (code == 0)
        code = aom_cg_plan_allocate(&self.plan, error);
    if (code == 0)
        code = open_device(&self, error);
    if (code == 0)
        code = aom_party_meet(self.party, 0, error);
    if (code == 0)
        code = solve_batches(&self, error);
    if (worst)
        *worst = self.worst;
    if (self.device)
        self.ops->close(self.device);
    free(self.batch.scales);
    free(self.factors);
    aom_cg_halo_close(self.halo);
    aom_cg_plan_free(&self.plan);
    return aom_party_end(self.party, code, error);
}
