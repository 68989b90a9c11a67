/* A batch of the solver's blocks on a GPU: where they lie, and what travels when. */
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "fringe/cuda/solve_kernel.h"
#include "fringe/solve/device.h"
#include "recon/cuda/workspace.h"

#define FAILURE "the solver failed"
/* Iterations between two looks at the courses: at most so many, and over about so many bytes. */
#define MOST_ROUND 16
#define ROUND_BYTES ((size_t)8 << 30)

_Static_assert(sizeof(aom_gpu_sample) == sizeof(aom_solve_sample), "tiles travel as they are");

struct aom_solve_gpu {
    aom_workspace *workspace;
    const aom_solve_plan *plan;
    aom_gpu_batch batch;
    size_t samples, nodes; /* of one block */
    size_t iterations;     /* that have been launched for this batch */

    struct {
        aom_solve_sample *samples;
        aom_solve_node *nodes;
        aom_gpu_course *courses;
        uint16_t *antenna_of;
    } host;
};

static size_t lay_device(aom_solve_gpu *self, size_t room, void *base)
{
    const aom_solve_plan *plan = self->plan;
    aom_gpu_batch *to = &self->batch;
    aom_carver all = {base, 0};
    size_t solutions = plan->slots * plan->directions;
    to->spans = aom_carve(&all, plan->span_count, sizeof *to->spans);
    to->span_of = aom_carve(&all, solutions, sizeof *to->span_of);
    to->first_tile = aom_carve(&all, plan->antennas, sizeof *to->first_tile);
    to->antenna_of = aom_carve(&all, plan->tiles, sizeof *to->antenna_of);
    to->courses = aom_carve(&all, room, sizeof *to->courses);
    to->samples = aom_carve(&all, room * self->samples, sizeof *to->samples);
    to->nodes = aom_carve(&all, room * self->nodes, sizeof *to->nodes);
    to->gains = aom_carve(&all, room * plan->span_count * plan->padded * 2, sizeof *to->gains);
    to->sums = aom_carve(&all, room * solutions * plan->padded * 2, sizeof *to->sums);
    to->misfits = aom_carve(&all, room * plan->slots * plan->tiles, sizeof *to->misfits);
    to->changes = aom_carve(&all, room * plan->span_count, sizeof *to->changes);
    return all.used;
}

static size_t lay_host(aom_solve_gpu *self, size_t room, void *base)
{
    aom_carver all = {base, 0};
    self->host.samples = aom_carve(&all, room * self->samples, sizeof *self->host.samples);
    self->host.nodes = aom_carve(&all, room * self->nodes, sizeof *self->host.nodes);
    self->host.courses = aom_carve(&all, room, sizeof *self->host.courses);
    self->host.antenna_of = aom_carve(&all, self->plan->tiles, sizeof *self->host.antenna_of);
    return all.used;
}

static int send_plan(const aom_solve_gpu *self, aom_error *error)
{
    const aom_solve_plan *plan = self->plan;
    const aom_gpu_batch *to = &self->batch;
    for (size_t a = 0; a + 1 < plan->antennas; a++)
        for (size_t tile = plan->first_tile[a]; tile < plan->first_tile[a + 1]; tile++)
            self->host.antenna_of[tile] = (uint16_t)a;
    const aom_transfer all[] = {
        {to->spans, plan->spans, plan->span_count * sizeof *to->spans},
        {to->span_of, plan->span_of, plan->slots * plan->directions * sizeof *to->span_of},
        {to->first_tile, plan->first_tile, plan->antennas * sizeof *to->first_tile},
        {to->antenna_of, self->host.antenna_of, plan->tiles * sizeof *to->antenna_of},
    };
    return aom_workspace_copy(self->workspace, all, sizeof all / sizeof *all, error);
}

static int open_gpu(aom_workspace *workspace, const aom_solve_plan *plan, size_t room,
                    aom_solve_gpu **gpu, aom_solve_sample **tiles, aom_error *error)
{
    aom_solve_gpu *self = *gpu = malloc(sizeof *self);
    if (!self)
        return aom_fail_memory(error);
    *self = (aom_solve_gpu){.workspace = workspace,
                            .plan = plan,
                            .batch = {.options = plan->options,
                                      .slots = (unsigned)plan->slots,
                                      .tiles = (unsigned)plan->tiles,
                                      .entries = (unsigned)aom_solve_entries(plan),
                                      .directions = (unsigned)plan->directions,
                                      .span_count = (unsigned)plan->span_count,
                                      .antennas = (unsigned)plan->antennas,
                                      .padded = (unsigned)plan->padded},
                            .samples = aom_solve_tile_samples(plan),
                            .nodes = plan->span_count * plan->antennas * 2};
    int code = aom_workspace_enter(workspace, error);
    if (code == 0)
        code = aom_buffer_reserve(&workspace->lasting, lay_device(self, room, NULL), error);
    if (code == 0)
        code = aom_buffer_reserve(&workspace->host, lay_host(self, room, NULL), error);
    if (code != 0)
        return code;
    lay_device(self, room, workspace->lasting.at);
    lay_host(self, room, workspace->host.at);
    *tiles = self->host.samples;
    return send_plan(self, error);
}

static size_t tile_bytes(const aom_solve_gpu *self)
{
    return self->batch.blocks * self->samples * sizeof *self->host.samples;
}

static int send(aom_solve_gpu *self, size_t count, aom_error *error)
{
    self->batch.blocks = (unsigned)count;
    self->iterations = 0;
    aom_transfer tiles = {self->batch.samples, self->host.samples, tile_bytes(self)};
    int code = aom_workspace_enter(self->workspace, error);
    return code != 0 ? code : aom_workspace_copy(self->workspace, &tiles, 1, error);
}

/* The courses, and the nodes if they are wanted. */
static int exchange(const aom_solve_gpu *self, bool to_gpu, bool nodes, aom_error *error)
{
    const aom_gpu_batch *batch = &self->batch;
    void *const courses_at[] = {self->host.courses, batch->courses};
    void *const nodes_at[] = {self->host.nodes, batch->nodes};
    const aom_transfer both[] = {
        {courses_at[to_gpu], courses_at[!to_gpu], batch->blocks * sizeof *batch->courses},
        {nodes_at[to_gpu], nodes_at[!to_gpu], batch->blocks * self->nodes * sizeof *batch->nodes},
    };
    return aom_workspace_copy(self->workspace, both, nodes ? 2 : 1, error);
}

static int start(aom_solve_gpu *self, const aom_solve_block *blocks, aom_error *error)
{
    for (size_t i = 0; i < self->batch.blocks; i++) {
        self->host.courses[i] =
            (aom_gpu_course){blocks[i].fit, blocks[i].pace, blocks[i].live, 0, 0};
        memcpy(self->host.nodes + i * self->nodes, blocks[i].nodes,
               self->nodes * sizeof *blocks->nodes);
    }
    int code = exchange(self, true, true, error);
    return code != 0 ? code
                     : aom_cuda_check(aom_launch_solve_start(&self->batch, self->workspace->stream),
                                      FAILURE, error);
}

static int fetch_after(const aom_solve_gpu *self, cudaError_t launched, bool nodes,
                       aom_error *error)
{
    int code = aom_cuda_check(launched, FAILURE, error);
    if (code == 0)
        code = exchange(self, false, nodes, error);
    return aom_workspace_finish(self->workspace, code, FAILURE, error);
}

static int iterate(aom_solve_gpu *self, size_t *unfinished, aom_error *error)
{
    const aom_solve_options *options = &self->plan->options;
    size_t round = aom_min_size(aom_min_size(ROUND_BYTES / tile_bytes(self) + 1, MOST_ROUND),
                                options->iterations - self->iterations);
    self->iterations += round;
    /* A report of progress has come between, and may have chosen another device. */
    int code = aom_workspace_enter(self->workspace, error);
    if (code == 0)
        code = fetch_after(
            self, aom_launch_solve_iterations(&self->batch, round, self->workspace->stream), false,
            error);
    *unfinished = 0;
    for (size_t i = 0; i < self->batch.blocks; i++)
        *unfinished += aom_solve_goes_on(&self->host.courses[i].fit, options);
    return code;
}

static int collect(aom_solve_gpu *self, aom_solve_block *blocks, aom_error *error)
{
    int code =
        fetch_after(self, aom_launch_solve_end(&self->batch, self->workspace->stream), true, error);
    for (size_t i = 0; code == 0 && i < self->batch.blocks; i++) {
        const aom_gpu_course *course = &self->host.courses[i];
        blocks[i].fit = course->fit;
        blocks[i].first_misfit = course->first_misfit;
        blocks[i].last_misfit = course->last_misfit;
        memcpy(blocks[i].nodes, self->host.nodes + i * self->nodes,
               self->nodes * sizeof *blocks->nodes);
    }
    return code;
}

static void close_gpu(aom_solve_gpu *self)
{
    aom_workspace_finish(self->workspace, 0, FAILURE, NULL);
    free(self);
}

AOM_API const aom_solve_gpu_ops aom_cuda_solve = {open_gpu, send,    start,
                                                  iterate,  collect, close_gpu};
