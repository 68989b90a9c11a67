/* Laying a block out for the resident kernel. */
#include <stdio.h>
#include <stdlib.h>

#include "base/memory.h"
#include "engine/cuda/resident.h"

/* Rows and tiles start on 128-byte lines, in float16 too. */
#define LINE_QUADS 16
#define LINE_FLOATS ((size_t)LINE_QUADS * 4)
#define MOST_QUADS ((size_t)AOM_RESIDENT_THREADS * AOM_RESIDENT_QUADS)
/* Of L2. More would push out the rows that it is meant to keep. */
#define CACHE_KEPT 0.65

/* A tile for each slice. They are rounded down, so that only the last waits for the last slice. */
static bool cut_for_slices(size_t slices, size_t columns, aom_resident_job *job)
{
    slices = aom_min_size(aom_min_size(slices, AOM_RESIDENT_ALL_TILES), columns / LINE_FLOATS);
    size_t tile_quads = slices > 1 ? columns / slices / LINE_FLOATS * LINE_QUADS : 0;
    if (slices < 2 || job->quads - (slices - 1) * tile_quads > MOST_QUADS)
        return false;
    job->tiles = (uint32_t)slices;
    job->tile_quads = (uint32_t)tile_quads;
    return true;
}

static void cut_evenly(size_t tiles, aom_resident_job *job)
{
    job->tile_quads = (uint32_t)aom_round_up((job->quads + tiles - 1) / tiles, LINE_QUADS);
    job->tiles = (job->quads + job->tile_quads - 1) / job->tile_quads;
}

/* As few tiles as fit the registers. In float32, one more pays if half a block can then take a row:
 * the registers are fuller, so they keep more between frames, and more reads are in flight. */
static void cut_for_speed(aom_precision precision, aom_resident_job *job)
{
    size_t tiles = (job->quads + MOST_QUADS - 1) / MOST_QUADS;
    cut_evenly(tiles + 1, job);
    if (precision == AOM_PRECISION_F16 || tiles == 1 || job->tile_quads > MOST_QUADS / 2)
        cut_evenly(tiles, job);
}

static aom_resident_job plan(const aom_card *card, const aom_matrix_view *view,
                             const aom_storage *storage)
{
    size_t quads = aom_round_up(view->columns, LINE_FLOATS) / 4;
    aom_resident_job job = {.rows = (uint32_t)view->rows,
                            .columns = (uint32_t)view->columns,
                            .quads = (uint32_t)quads,
                            .team = 32};
    if (!cut_for_slices(storage->slices, view->columns, &job))
        cut_for_speed(storage->precision, &job);
    uint32_t last = job.quads - (job.tiles - 1) * job.tile_quads;
    while (job.team * AOM_RESIDENT_QUADS < (last > job.tile_quads ? last : job.tile_quads))
        job.team *= 2;

    size_t quad_bytes = storage->precision == AOM_PRECISION_F16 ? 8 : 16;
    job.held_rows = (uint32_t)(card->on_chip_bytes / (last * quad_bytes));
    double bytes = (double)(view->rows * quads * quad_bytes);
    double streamed = bytes - (double)card->multiprocessors * (double)card->on_chip_bytes;
    double room = CACHE_KEPT * card->cache_bytes;
    job.kept = (uint32_t)(65536 * (streamed > room ? room / streamed : 1));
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

static int upload(aom_card *card, const aom_matrix_view *view, const aom_resident_job *job,
                  aom_rounding *rounding, aom_error *error)
{
    size_t stride = (size_t)job->quads * 4;
    if (!job->scales)
        return aom_card_upload(card, (void *)job->matrix, stride, view, NULL, NULL, error);
    float *scales = malloc(view->rows * sizeof *scales);
    if (!scales)
        return aom_fail_memory(error);
    aom_half_scales(view, scales);
    aom_matrix_view line = {scales, 1, view->rows, view->rows, 1};
    int code = aom_card_upload(card, (void *)job->scales, view->rows, &line, NULL, NULL, error);
    if (code == 0)
        code = aom_card_upload(card, (void *)job->matrix, stride, view, scales, rounding, error);
    free(scales);
    return code;
}

static int build(aom_resident *self, const aom_matrix_view *view, const aom_storage *storage,
                 aom_resident_block *block, aom_error *error)
{
    aom_card *card = self->user.card;
    aom_resident_job job = plan(card, view, storage);
    bool half = storage->precision == AOM_PRECISION_F16;
    block->words =
        job.rows > (size_t)card->multiprocessors ? job.rows : (size_t)card->multiprocessors;
    block->quads = job.quads;
    block->tiles = job.tiles;
    job.sliced = storage->slices > 1 && job.tiles <= AOM_RESIDENT_ALL_TILES;
    block->tile_columns = job.sliced ? (size_t)job.tile_quads * 4 : 0;
    size_t stride = (size_t)job.quads * 4, rows = aom_round_up(block->words, LINE_FLOATS);
    size_t inbox_bytes = stride * sizeof(float), outbox_bytes = rows * sizeof(uint64_t);
    size_t floats = stride + (job.tiles + 1) * rows + job.rows * stride / (half ? 2 : 1);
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
    job.scales = half ? job.tile_sums + job.tiles * rows : NULL;
    job.matrix = job.tile_sums + (job.tiles + 1) * rows;

    code = upload(card, view, &job, &block->base.rounding, error);
    if (code == 0)
        code = aom_card_write(card, &self->launch.board->job[block->id % AOM_RESIDENT_JOBS], &job,
                              sizeof job, error);
    return code;
}

int aom_resident_prepare(aom_engine *engine, const aom_matrix_view *view,
                         const aom_storage *storage, aom_prepared **prepared, aom_error *error)
{
    aom_resident *self = (aom_resident *)engine;
    if (view->rows > INT32_MAX || view->columns > INT32_MAX)
        return aom_fail(error, EINVAL, "a %zu x %zu matrix is too large for a GPU", view->rows,
                        view->columns);
    aom_resident_block *block = calloc(1, sizeof *block);
    if (!block)
        return aom_fail_memory(error);
    block->base.eager = true;
    block->base.rows = view->rows;
    block->base.columns = view->columns;
    snprintf(block->base.kernel, sizeof block->base.kernel, "resident kernel");

    int code = take_place(self, block, error);
    if (code == 0)
        code = build(self, view, storage, block, error);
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
