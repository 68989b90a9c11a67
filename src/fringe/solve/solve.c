/* Takes the blocks of channels in batches that suit the caches, and iterates each batch in step. */
#include "fringe/solve/solve.h"

#include <math.h>
#include <stdlib.h>

#include "base/memory.h"
#include "engine/cpu/subnormals.h"
#include "fringe/solve/kernels.h"
#include "fringe/visibility.h"
#include "recon/compute.h"
#include "recon/team.h"

/* Of a batch, for each thread. Less than a quarter of this is not worth one. */
#define THREAD_BYTES (512.0 * 1024)

/* Two directions are told apart in steps as small as 1 - likeness. Under this, small steps no
 * longer mean that the gains are near. */
#define LEAST_UNLIKENESS 0.01

typedef struct job job;
typedef void stage(const job *self, aom_solve_block *block, size_t part);

struct job {
    aom_compute *compute;
    const aom_solve_kernels *kernels;
    aom_solve_plan plan;
    aom_stretch stretch;
    aom_team *team;
    aom_gain *gains;

    aom_solve_block *batch;
    size_t room, done;
    aom_solve_block **active;
    size_t active_count;

    stage *stage;
    size_t parts;
};

static void run_task(void *context, size_t index)
{
    const job *self = context;
    unsigned before = aom_subnormals_flush();
    self->stage(self, self->active[index / self->parts], index % self->parts);
    aom_subnormals_restore(before);
}

/* On so many parts of every active block. */
static void run(job *self, stage *what, size_t parts)
{
    self->stage = what;
    self->parts = parts;
    aom_team_run(self->team, self->active_count * parts, run_task, self);
}

static void condense(const job *self, aom_solve_block *block, size_t piece)
{
    (void)self;
    aom_solve_condense(block, piece);
}

static void survey(const job *self, aom_solve_block *block, size_t span)
{
    (void)self;
    aom_solve_find_groups(block, span);
    aom_solve_compare_directions(block, span);
    aom_solve_start(block, span);
}

static void count_ranks(const job *self, aom_solve_block *block, size_t slot)
{
    (void)self;
    aom_solve_count_ranks(block, slot);
}

static void subtract(const job *self, aom_solve_block *block, size_t piece)
{
    self->kernels->subtract(block, piece);
}

static void sweep(const job *self, aom_solve_block *block, size_t piece)
{
    self->kernels->subtract(block, piece);
    for (size_t direction = 0; direction < self->plan.directions; direction++)
        self->kernels->solve_direction(block, piece, direction);
}

static void advance(const job *self, aom_solve_block *block, size_t span)
{
    self->kernels->next_solution(block, span);
    self->kernels->step(block, span);
}

static void conclude(const job *self, aom_solve_block *block, size_t span)
{
    size_t solution = span * self->plan.blocks + block->index;
    aom_solve_conclude(block, span, self->gains + solution * 2 * self->plan.antennas);
}

static double misfit_of(const aom_solve_block *block)
{
    double sum = 0;
    for (size_t piece = 0; piece < block->plan->slots * block->plan->strips; piece++)
        sum += block->pieces[piece].misfit;
    return block->total.floor + sum / (block->data_scale * block->data_scale);
}

/* Each of these two returns whether the block needs an iteration. */
static bool begin(aom_solve_block *block)
{
    aom_solve_find_mixed(block);
    aom_gain_fit *fit = &block->fit;
    *fit = (aom_gain_fit){.outcome = AOM_FIT_EMPTY, .power = block->total.data_power};
    block->pace = 1;
    for (size_t span = 0; span < block->plan->span_count; span++) {
        const aom_solve_tally *tally = &block->tallies[span];
        fit->likeness = fmax(fit->likeness, tally->mixed ? 1 : tally->likeness);
        if (!tally->mixed)
            block->pace = fmin(block->pace, (1 - tally->likeness) / LEAST_UNLIKENESS);
        if (tally->live > 0)
            fit->outcome = AOM_FIT_UNFINISHED;
    }
    return fit->outcome == AOM_FIT_UNFINISHED;
}

static bool go_on(aom_solve_block *block)
{
    const aom_solve_plan *plan = block->plan;
    aom_gain_fit *fit = &block->fit;
    double change = 0, live = 0;
    for (size_t span = 0; span < plan->span_count; span++) {
        change += block->tallies[span].change;
        live += (double)block->tallies[span].live;
    }
    if (fit->iterations++ == 0)
        block->first_misfit = misfit_of(block);
    fit->change = change / live / plan->options.step / block->pace;
    if (!isfinite(fit->change))
        fit->outcome = AOM_FIT_DIVERGED;
    else if (fit->change <= plan->options.tolerance)
        fit->outcome = AOM_FIT_CONVERGED;
    return fit->outcome == AOM_FIT_UNFINISHED && fit->iterations < plan->options.iterations;
}

/* Phases alone leave a misfit wherever the model's flux is not the data's, and that is no noise.
 * The fit has the model's own power, so the misfit gives its product with the data. */
static void allow_for_flux(aom_solve_block *block)
{
    double data = block->total.data_power, model = block->total.model_power;
    double unit = block->model_scale / block->data_scale;
    double product = (data + unit * unit * model - block->fit.misfit) / (2 * unit);
    block->scatter = fmax(data - product * product / model, 0);
    if (unit != 1)
        block->fit.misfit = data + model - 2 * product;
}

/* Gains can swing wildly for ever and stay finite. They have diverged if they end far worse than
 * they began, beyond what rounding does to a perfect start. */
static void judge(aom_solve_block *block)
{
    aom_gain_fit *fit = &block->fit;
    fit->misfit = misfit_of(block);
    bool worse = fit->misfit > 2 * block->first_misfit + 1e-6 * fit->power;
    if (fit->outcome != AOM_FIT_EMPTY &&
        (!isfinite(fit->misfit) || (fit->outcome == AOM_FIT_UNFINISHED && worse)))
        fit->outcome = AOM_FIT_DIVERGED;
    block->scatter = fit->misfit;
    if (fit->outcome != AOM_FIT_EMPTY && aom_solve_is_scale_free(block->plan))
        allow_for_flux(block);
    for (size_t span = 0; span < block->plan->span_count; span++)
        fit->tied |= fit->outcome != AOM_FIT_DIVERGED && aom_solve_is_tied(block, span);
}

static void activate(job *self, size_t count)
{
    for (self->active_count = 0; self->active_count < count; self->active_count++)
        self->active[self->active_count] = &self->batch[self->active_count];
}

static void keep_active(job *self, bool (*wanted)(aom_solve_block *))
{
    size_t kept = 0;
    for (size_t i = 0; i < self->active_count; i++)
        if (wanted(self->active[i]))
            self->active[kept++] = self->active[i];
    self->active_count = kept;
}

static int report(const job *self, size_t blocks, aom_error *error)
{
    size_t all = self->plan.blocks;
    aom_stretch stretch =
        self->stretch.stage ? self->stretch : (aom_stretch){"solving", 0, (double)all, all};
    return aom_stretch_report(self->compute, &stretch, (double)blocks, (double)all, error);
}

static int solve_batch(job *self, size_t count, aom_gain_fit *fits, aom_error *error)
{
    const aom_solve_plan *plan = &self->plan;
    size_t pieces = plan->slots * plan->strips;
    for (size_t i = 0; i < count; i++)
        self->batch[i].index = self->done + i;
    activate(self, count);
    run(self, condense, pieces);
    for (size_t i = 0; i < count; i++)
        aom_solve_scale(&self->batch[i]);
    run(self, survey, plan->span_count);
    if (plan->directions > 1)
        run(self, count_ranks, plan->slots);
    for (keep_active(self, begin); self->active_count > 0; keep_active(self, go_on)) {
        int code = report(self, self->done + count - self->active_count, error);
        if (code != 0)
            return code;
        run(self, sweep, pieces);
        run(self, advance, plan->span_count);
    }
    activate(self, count);
    run(self, subtract, pieces);
    for (size_t i = 0; i < count; i++) {
        judge(&self->batch[i]);
        fits[self->done++] = self->batch[i].fit;
    }
    run(self, conclude, plan->span_count);
    return 0;
}

static size_t gain_count(const aom_solve_plan *plan)
{
    return plan->span_count * plan->blocks * plan->antennas * 2;
}

double aom_solve_bytes(const aom_compute *compute, size_t antennas, size_t directions, size_t slots,
                       double gains)
{
    double cells = (double)slots * (double)antennas * (double)(antennas + 2 * AOM_SOLVE_LANES) / 2;
    double entries = (double)(aom_solve_model_entry(directions) + 2 * directions);
    return cells * (AOM_PRODUCTS * entries * 2 * sizeof(float) + sizeof(size_t)) +
           aom_compute_threads(compute) * THREAD_BYTES + 2 * gains * sizeof(aom_gain);
}

static int furnish(job *self, aom_gain_solution *solution, aom_error *error)
{
    const aom_solve_plan *plan = &self->plan;
    double each = aom_solve_block_bytes(plan), threads = aom_compute_threads(self->compute);
    size_t room = (size_t)fmin(ceil(threads * THREAD_BYTES / each), (double)plan->blocks);
    int code = aom_solve_require(
        self->compute, (double)room * each + 2.0 * (double)gain_count(plan) * sizeof(aom_gain),
        error);
    if (code != 0)
        return code;
    self->team =
        aom_team_create((size_t)fmin(threads, ceil(4 * (double)room * each / THREAD_BYTES)));
    self->gains = calloc(gain_count(plan), sizeof *self->gains);
    self->batch = calloc(room, sizeof *self->batch);
    self->active = calloc(room, sizeof *self->active);
    solution->fits = calloc(plan->blocks, sizeof *solution->fits);
    solution->blocks = plan->blocks;
    bool whole = self->team && self->gains && self->batch && self->active && solution->fits;
    while (whole && self->room < room)
        whole = aom_solve_block_create(&self->batch[self->room++], plan);
    return whole ? 0 : aom_fail_memory(error);
}

int aom_solve_within(aom_compute *compute, const aom_gain_problem *problem,
                     const aom_solve_options *options, aom_stretch stretch,
                     aom_gain_solution *solution, aom_error *error)
{
    *solution = (aom_gain_solution){0};
    job self = {.compute = compute, .kernels = &aom_solve_cpu, .stretch = stretch};
    int code = aom_fringe_require_cpu(compute, error);
    if (code == 0)
        code = aom_solve_plan_make(&self.plan, compute, problem, options, error);
    if (code == 0)
        code = furnish(&self, solution, error);
    while (code == 0 && self.done < self.plan.blocks)
        code = solve_batch(&self, aom_min_size(self.room, self.plan.blocks - self.done),
                           solution->fits, error);
    if (code == 0)
        code = aom_gain_table_create(self.gains, gain_count(&self.plan), &solution->table, error);
    if (code != 0)
        aom_gain_solution_free(solution);
    while (self.room > 0)
        aom_solve_block_free(&self.batch[--self.room]);
    free(self.batch);
    free(self.active);
    free(self.gains);
    aom_team_destroy(self.team);
    aom_solve_plan_free(&self.plan);
    return code;
}

int aom_solve_gains(aom_compute *compute, const aom_gain_problem *problem,
                    const aom_solve_options *options, aom_gain_solution *solution, aom_error *error)
{
    return aom_solve_within(compute, problem, options, (aom_stretch){0}, solution, error);
}

void aom_gain_solution_free(aom_gain_solution *solution)
{
    aom_gain_table_free(solution->table);
    free(solution->fits);
    *solution = (aom_gain_solution){0};
}
