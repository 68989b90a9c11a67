/* Laying a block out for the resident kernel. */
#include <stdio.h>
#include <stdlib.h>

#include "base/memory.h"
#include "engine/cuda/resident.h"

/* Rows and tiles start on 128-byte lines. */
#define LINE_QUADS 8
#define LINE_FLOATS ((size_t)LINE_QUADS * 4)

static aom_resident_job plan(const aom_matrix_view *view)
{
    const size_t most = (size_t)AOM_RESIDENT_THREADS * AOM_RESIDENT_QUADS;
    size_t quads = aom_round_up(view->columns, LINE_FLOATS) / 4;
    size_t tiles = (quads + most - 1) / most;
    size_t tile_quads = aom_round_up((quads + tiles - 1) / tiles, LINE_QUADS);
    aom_resident_job job = {.rows = (uint32_t)view->rows,
                            .quads = (uint32_t)quads,
                            .tiles = (uint32_t)((quads + tile_quads - 1) / tile_quads),
                            .tile_quads = (uint32_t)tile_quads,
                            .team = 32};
    while (job.team * AOM_RESIDENT_QUADS < job.tile_quads)
        job.team *= 2;
    return job;
}

static void weigh(aom_resident *self)
{
    size_t largest = 0;
    for (int i = 0; i < AOM_RESIDENT_JOBS; i++)
        largest = self->elements[i] > largest ? self->elements[i] : largest;
    aom_card_weigh(&self->user, largest);
}

static int take_place(aom_resident *self, aom_resident_block *block, aom_error *error)
{
    for (int tries = 0; tries <= AOM_RESIDENT_JOBS; tries++) {
        self->last_id = (self->last_id + 1) & AOM_RESIDENT_ID_MASK;
        size_t *elements = &self->elements[self->last_id % AOM_RESIDENT_JOBS];
        if (self->last_id != 0 && *elements == 0) {
            *elements = block->base.rows * block->base.columns;
            block->id = self->last_id;
            return 0;
        }
    }
    return aom_fail(error, ENOSPC, "%d matrices are prepared already; retire one",
                    AOM_RESIDENT_JOBS);
}

static int build(aom_resident *self, const aom_matrix_view *view, aom_resident_block *block,
                 aom_error *error)
{
    aom_card *card = self->user.card;
    aom_resident_job job = plan(view);
    block->words =
        job.rows > (size_t)card->multiprocessors ? job.rows : (size_t)card->multiprocessors;
    size_t stride = (size_t)job.quads * 4, rows = aom_round_up(block->words, LINE_FLOATS);
    size_t inbox_bytes = stride * sizeof(float), outbox_bytes = rows * sizeof(uint64_t);
    size_t floats = stride + job.tiles * rows + job.rows * stride;
    int code = aom_card_pin(card, inbox_bytes + outbox_bytes + rows * sizeof(float), &block->pinned,
                            error);
    if (code == 0)
        code = aom_card_alloc(card, floats * sizeof(float), &block->memory, error);
    if (code != 0)
        return code;

    char *host = block->pinned->host, *mapped = block->pinned->device;
    block->base.inbox = (float *)host;
    block->outbox = (_Atomic uint64_t *)(host + inbox_bytes);
    block->base.result = (float *)(host + inbox_bytes + outbox_bytes);
    job.inbox = (const float *)mapped;
    job.outbox = (uint64_t *)(mapped + inbox_bytes);
    job.input = block->memory;
    job.tile_sums = job.input + stride;
    float *matrix = job.tile_sums + job.tiles * rows;
    job.matrix = matrix;

    code = aom_card_upload(card, matrix, stride, view, error);
    if (code == 0)
        code = aom_card_write(card, &self->launch.board->job[block->id % AOM_RESIDENT_JOBS], &job,
                              sizeof job, error);
    return code;
}

int aom_resident_prepare(aom_engine *engine, const aom_matrix_view *view,
                         const aom_storage *storage, aom_prepared **prepared, aom_error *error)
{
    (void)storage;
    aom_resident *self = (aom_resident *)engine;
    if (view->rows > INT32_MAX || view->columns > INT32_MAX)
        return aom_fail(error, EINVAL, "a %zu x %zu matrix is too large for a GPU", view->rows,
                        view->columns);
    aom_resident_block *block = calloc(1, sizeof *block);
    if (!block)
        return aom_fail_memory(error);
    block->base.rows = view->rows;
    block->base.columns = view->columns;
    snprintf(block->base.kernel, sizeof block->base.kernel, "resident kernel");

    int code = take_place(self, block, error);
    if (code == 0)
        code = build(self, view, block, error);
    if (code != 0) {
        aom_resident_retire(engine, &block->base);
        return code;
    }
    weigh(self);
    *prepared = &block->base;
    return 0;
}

void aom_resident_retire(aom_engine *engine, aom_prepared *prepared)
{
    aom_resident *self = (aom_resident *)engine;
    aom_resident_block *block = (aom_resident_block *)prepared;
    if (block->id != 0)
        self->elements[block->id % AOM_RESIDENT_JOBS] = 0;
    weigh(self);
    aom_card_free(self->user.card, block->memory);
    aom_card_unpin(self->user.card, block->pinned);
    free(block);
}
