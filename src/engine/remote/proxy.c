/* Opening a lane to a worker, and bringing blocks to it. */
#include "engine/remote/proxy.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "engine/block.h"
#include "engine/remote/proxy_frame.h"

static int order(const aom_proxy *self, aom_order *what, aom_order_kind kind, const float *values,
                 aom_reply *reply, aom_error *error)
{
    what->kind = kind;
    what->lane = self->lane;
    return aom_cluster_order(self->cluster, self->rank, what, values, reply, error);
}

static void retire(aom_engine *engine, aom_prepared *prepared)
{
    const aom_proxy *self = (const aom_proxy *)engine;
    aom_proxy_block *block = (aom_proxy_block *)prepared;
    aom_cluster_order_later(
        self->cluster, self->rank,
        &(aom_order){.kind = AOM_ORDER_RETIRE, .lane = self->lane, .block = block->number});
    aom_bundle_destroy(block->input);
    free(prepared->inbox);
    free(prepared->result);
    free(block);
}

/* In stripes, so that a transposed view is still read a cache line at a time. */
static int send_values(const aom_proxy *self, aom_order *what, const aom_matrix_view *view,
                       aom_error *error)
{
    size_t columns = view->columns;
    size_t rows = aom_min_size(aom_round_up(AOM_MESSAGE_VALUES * 8 / columns + 1, AOM_STRIPE_STEP),
                               view->rows);
    float *values = malloc(rows * columns * sizeof *values);
    int code = values ? 0 : aom_fail_memory(error);
    for (size_t first = 0; code == 0 && first < view->rows; first += rows) {
        aom_matrix_view stripe =
            aom_block_of(view, first, aom_min_size(rows, view->rows - first), 0, columns);
        aom_block_copy(values, columns, &stripe);
        for (size_t at = 0; code == 0 && at < stripe.rows * columns; at += what->count) {
            what->count = aom_min_size(AOM_MESSAGE_VALUES, stripe.rows * columns - at);
            code = order(self, what, AOM_ORDER_PIECE, values + at, NULL, error);
        }
    }
    free(values);
    return code;
}

static int upload(const aom_proxy *self, const aom_matrix_view *view, const aom_storage *storage,
                  aom_proxy_block *block, aom_error *error)
{
    aom_order what = {
        .block = block->number, .rows = view->rows, .columns = view->columns, .storage = *storage};
    aom_reply reply;
    /* A quick order first, so that a worker that has stalled is not waited for as if at work. */
    int code = order(self, &what, AOM_ORDER_PING, NULL, NULL, error);
    if (code == 0)
        code = order(self, &what, AOM_ORDER_BEGIN, NULL, NULL, error);
    if (code == 0)
        code = send_values(self, &what, view, error);
    if (code == 0)
        code = order(self, &what, AOM_ORDER_FINISH, NULL, &reply, error);
    if (code != 0)
        return code;
    memcpy(block->base.kernel, reply.block.kernel, sizeof block->base.kernel - 1);
    block->base.rounding = reply.block.rounding;
    block->base.eager = reply.block.eager || view->columns > AOM_MESSAGE_VALUES;
    return 0;
}

static int prepare(aom_engine *engine, const aom_matrix_view *view, const aom_storage *storage,
                   aom_prepared **prepared, aom_error *error)
{
    aom_proxy *self = (aom_proxy *)engine;
    aom_proxy_block *block = malloc(sizeof *block);
    if (!block)
        return aom_fail_memory(error);
    *block = (aom_proxy_block){.base = {.rows = view->rows,
                                        .columns = view->columns,
                                        .inbox = aom_lines_alloc(view->columns, sizeof(float)),
                                        .result = aom_lines_alloc(view->rows, sizeof(float))},
                               .number = ++self->blocks};
    int code = block->base.inbox && block->base.result ? 0 : aom_fail_memory(error);
    if (code == 0)
        code = aom_bundle_create(&self->box, block->number, view->columns, storage, &block->input,
                                 error);
    if (code == 0)
        code = upload(self, view, storage, block, error);
    if (code == 0)
        *prepared = &block->base;
    else
        retire(engine, &block->base);
    return code;
}

static bool is_lost(const aom_engine *engine)
{
    const aom_proxy *self = (const aom_proxy *)engine;
    return aom_cluster_has_lost(self->cluster, self->rank);
}

static void destroy(aom_engine *engine)
{
    aom_proxy *self = (aom_proxy *)engine;
    aom_cluster_order_later(self->cluster, self->rank,
                            &(aom_order){.kind = AOM_ORDER_CLOSE, .lane = self->lane});
    aom_mailbox_close(&self->box);
    free(self);
}

static const aom_engine_ops ops = {
    .has_deadline = true,
    .prepare = prepare,
    .retire = retire,
    .begin = aom_proxy_begin,
    .feed = aom_proxy_feed,
    .poll = aom_proxy_poll,
    .abort = aom_proxy_abort,
    .is_lost = is_lost,
    .destroy = destroy,
};

static bool has_rank(const aom_cluster *cluster, int rank)
{
    return cluster && rank < aom_cluster_ranks(cluster)->count;
}

int aom_proxy_create(aom_cluster *cluster, int rank, const aom_engine_config *config,
                     const aom_remote_terms *terms, aom_engine **engine, aom_error *error)
{
    if (!has_rank(cluster, rank))
        return aom_fail(error, ENODEV, "mpirun has started no rank %d", rank);
    int lane = aom_cluster_new_lane(cluster);
    if (lane < 0)
        return aom_fail(error, ENOSPC, "there are too many partitions on other ranks");
    aom_proxy *self = aom_lines_alloc(1, sizeof *self);
    if (!self)
        return aom_fail_memory(error);
    *self = (aom_proxy){.base.ops = &self->ops,
                        .ops = ops,
                        .cluster = cluster,
                        .rank = rank,
                        .lane = lane,
                        .terms = *terms};
    aom_reply reply;
    int code = aom_mailbox_open(&self->box, aom_cluster_ranks(cluster), rank, lane, error);
    if (code == 0)
        code = order(self, &(aom_order){.engine = *config, .terms = *terms}, AOM_ORDER_OPEN, NULL,
                     &reply, error);
    if (code != 0) {
        destroy(&self->base);
        return code;
    }
    self->ops.kind = reply.kind;
    self->ops.has_f16 = reply.has_f16;
    *engine = &self->base;
    return 0;
}

bool aom_proxy_identify(aom_cluster *cluster, int rank, int device, aom_gpu_identity *identity)
{
    aom_order what = {.kind = AOM_ORDER_IDENTIFY, .engine.device = device};
    aom_reply reply;
    if (!has_rank(cluster, rank) ||
        aom_cluster_order(cluster, rank, &what, NULL, &reply, NULL) != 0)
        return false;
    *identity = reply.identity;
    return true;
}
