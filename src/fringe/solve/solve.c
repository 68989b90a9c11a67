/* Takes the blocks of channels in batches that suit the caches or the GPU, and iterates each batch
 * in step. */
#include "fringe/solve/solve.h"

#include <math.h>
#include <stdlib.h>

#include "base/memory.h"
#include "engine/cpu/subnormals.h"
#include "fringe/solve/device.h"
#include "fringe/solve/kernels.h"
#include "recon/compute.h"

/* Of a batch, for each thread. Less than a quarter of this is not worth one. */
#define THREAD_BYTES (512.0 * 1024)
/* Of a batch on a GPU, which needs many blocks at once to be busy. */
#define GPU_BYTES (64.0 * 1048576)
/* Blocks: as many as a GPU's grid has rows. */
#define MOST_BATCH 65535

typedef struct job job;
typedef void stage(const job *self, aom_solve_block *block, size_t part);

struct job {
    aom_compute *compute;
    const aom_solve_kernels *kernels;
    const aom_solve_gpu_ops *ops;
    aom_solve_gpu *gpu; /* NULL on the CPU */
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

static void scale(const job *self, aom_solve_block *block, size_t part)
{
    (void)self, (void)part;
    aom_solve_scale(block);
}

static size_t survey_parts(const aom_solve_plan *plan)
{
    return plan->directions > 1 ? 2 * plan->span_count + plan->slots : plan->span_count;
}

static void survey(const job *self, aom_solve_block *block, size_t part)
{
    size_t spans = self->plan.span_count;
    if (part < spans) {
        aom_solve_find_groups(block, part);
        aom_solve_start(block, part);
    } else if (part < 2 * spans) {
        aom_solve_compare_directions(block, part - spans);
    } else {
        aom_solve_count_ranks(block, part - 2 * spans);
    }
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
    return sum;
}

static bool go_on(aom_solve_block *block)
{
    const aom_solve_plan *plan = block->plan;
    double change = 0;
    for (size_t span = 0; span < plan->span_count; span++)
        change += block->tallies[span].change;
    if (block->fit.iterations == 0)
        block->first_misfit = misfit_of(block);
    aom_solve_count_iteration(&block->fit, change / block->live, block->pace, &plan->options);
    return aom_solve_goes_on(&block->fit, &plan->options);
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

static int iterate_on_cpu(job *self, size_t count, aom_error *error)
{
    const aom_solve_plan *plan = &self->plan;
    size_t pieces = plan->slots * plan->strips;
    for (; self->active_count > 0; keep_active(self, go_on)) {
        int code = report(self, self->done + count - self->active_count, error);
        if (code != 0)
            return code;
        run(self, sweep, pieces);
        run(self, advance, plan->span_count);
    }
    activate(self, count);
    run(self, subtract, pieces);
    for (size_t i = 0; i < count; i++)
        self->batch[i].last_misfit = misfit_of(&self->batch[i]);
    return 0;
}

static int iterate_on_gpu(job *self, size_t count, aom_error *error)
{
    size_t unfinished = self->active_count;
    int code = self->ops->start(self->gpu, self->batch, error);
    while (code == 0 && unfinished > 0) {
        code = report(self, self->done + count - unfinished, error);
        if (code == 0)
            code = self->ops->iterate(self->gpu, &unfinished, error);
    }
    return code != 0 ? code : self->ops->collect(self->gpu, self->batch, error);
}

static int solve_batch(job *self, size_t count, aom_gain_fit *fits, aom_error *error)
{
    const aom_solve_plan *plan = &self->plan;
    for (size_t i = 0; i < count; i++)
        self->batch[i].index = self->done + i;
    activate(self, count);
    run(self, condense, plan->slots * plan->strips);
    run(self, scale, 1);
    int code = self->gpu ? self->ops->send(self->gpu, count, error) : 0;
    if (code != 0)
        return code;
    run(self, survey, survey_parts(plan));
    keep_active(self, aom_solve_begin);
    code = self->gpu ? iterate_on_gpu(self, count, error) : iterate_on_cpu(self, count, error);
    if (code != 0)
        return code;
    for (size_t i = 0; i < count; i++) {
        aom_solve_judge(&self->batch[i]);
        fits[self->done++] = self->batch[i].fit;
    }
    activate(self, count);
    run(self, conclude, plan->span_count);
    return 0;
}

static size_t gain_count(const aom_solve_plan *plan)
{
    return plan->span_count * plan->blocks * plan->antennas * 2;
}

static double batch_bytes(const aom_compute *compute)
{
    return aom_compute_gpus(compute) > 0 ? GPU_BYTES : aom_compute_threads(compute) * THREAD_BYTES;
}

double aom_solve_bytes(const aom_compute *compute, size_t antennas, size_t directions, size_t slots,
                       double gains)
{
    double cells = (double)slots * (double)antennas * (double)(antennas + 2 * AOM_SOLVE_LANES) / 2;
    double entries = (double)(aom_solve_model_entry(directions) + 2 * directions);
    double tiles = cells * AOM_PRODUCTS * entries * 2 * sizeof(float);
    double most_blocks = gains / (2.0 * (double)(antennas * directions));
    return tiles + cells * sizeof(size_t) + fmin(batch_bytes(compute), most_blocks * tiles) +
           2 * gains * sizeof(aom_gain);
}

/* Batches are of equal size, and shrink until they fit the memory that there is. */
static int plan_batches(const job *self, size_t *room, aom_error *error)
{
    const aom_solve_plan *plan = &self->plan;
    /* Nodes travel to a GPU through a copy. */
    size_t copied = aom_compute_gpus(self->compute) > 0 ? plan->span_count * plan->antennas * 2 : 0;
    double each = aom_solve_block_bytes(plan) + (double)copied * sizeof(aom_solve_node);
    double gains = 2.0 * (double)gain_count(plan) * sizeof(aom_gain);
    for (size_t most = (size_t)fmin(ceil(batch_bytes(self->compute) / each), MOST_BATCH);;
         most = *room / 2) {
        size_t batches = (plan->blocks + most - 1) / most;
        *room = (plan->blocks + batches - 1) / batches;
        int code = aom_solve_require(self->compute, (double)*room * each + gains,
                                     (double)*room * each, error);
        if (code == 0 || *room == 1)
            return code;
    }
}

static int open_gpu(job *self, size_t room, aom_solve_sample **tiles, aom_error *error)
{
    const void *ops = NULL;
    aom_workspace *workspace = NULL;
    int code = aom_compute_symbol(self->compute, AOM_SOLVE_SYMBOL, &ops, error);
    if (code == 0)
        code = aom_compute_workspace(self->compute, 0, &workspace, error);
    self->ops = ops;
    return code != 0 ? code
                     : self->ops->open(workspace, &self->plan, room, &self->gpu, tiles, error);
}

static int furnish(job *self, aom_gain_solution *solution, aom_error *error)
{
    const aom_solve_plan *plan = &self->plan;
    double each = aom_solve_block_bytes(plan), threads = aom_compute_threads(self->compute);
    size_t room = 0;
    aom_solve_sample *tiles = NULL;
    int code = plan_batches(self, &room, error);
    if (code == 0 && aom_compute_gpus(self->compute) > 0)
        code = open_gpu(self, room, &tiles, error);
    if (code != 0)
        return code;
    self->team = aom_compute_team(
        self->compute, (size_t)fmin(threads, ceil(4 * (double)room * each / THREAD_BYTES)));
    self->gains = calloc(gain_count(plan), sizeof *self->gains);
    self->batch = calloc(room, sizeof *self->batch);
    self->active = calloc(room, sizeof *self->active);
    solution->fits = calloc(plan->blocks, sizeof *solution->fits);
    solution->blocks = plan->blocks;
    bool whole = self->team && self->gains && self->batch && self->active && solution->fits;
    for (; whole && self->room < room; self->room++)
        whole = aom_solve_block_create(&self->batch[self->room], plan,
                                       tiles ? tiles + self->room * aom_solve_tile_samples(plan)
                                             : NULL);
    return whole ? 0 : aom_fail_memory(error);
}

int aom_solve_within(aom_compute *compute, const aom_gain_problem *problem,
                     const aom_solve_options *options, aom_stretch stretch,
                     aom_gain_solution *solution, aom_error *error)
{
    *solution = (aom_gain_solution){0};
    job self = {.compute = compute, .kernels = &aom_solve_cpu, .stretch = stretch};
    int code = aom_solve_plan_make(&self.plan, compute, problem, options, error);
    if (code == 0)
        code = furnish(&self, solution, error);
    while (code == 0 && self.done < self.plan.blocks)
        code = solve_batch(&self, aom_min_size(self.room, self.plan.blocks - self.done),
                           solution->fits, error);
    if (code == 0)
        code = aom_gain_table_create(self.gains, gain_count(&self.plan), &solution->table, error);
    if (code != 0)
        aom_gain_solution_free(solution);
    if (self.gpu)
        self.ops->close(self.gpu);
    while (self.room > 0)
        aom_solve_block_free(&self.batch[--self.room]);
    free(self.batch);
    free(self.active);
    free(self.gains);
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
