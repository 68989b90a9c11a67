#include "daemon/worker/worker.h"

#include "daemon/worker/orders.h"
#include "engine/remote/cluster.h"

#define ORDER_SPIN (100 * AOM_US)
/* A worker that wants to stop waits only this part of the usual time for rank 0. */
#define STOPPING_DIVISOR 16

typedef struct shift {
    const aom_worker_config *config;
    aom_worker worker;
    aom_slot order, reply;
    int64_t busy_at; /* the last order that was more than a ping */
    bool wants_stop;
} shift;

static bool wants_stop(shift *self)
{
    self->wants_stop = self->wants_stop || self->config->wants_stop(self->config->context);
    return self->wants_stop;
}

/* Time in which this process was stopped is not counted. */
static int await(shift *self, const aom_slot *slot, aom_error *error)
{
    int64_t silence = self->config->silence, silent = 0;
    for (int64_t before = aom_now();;) {
        bool done = false;
        int code = aom_slot_test(slot, &done, error);
        if (code != 0 || done)
            return code;
        int64_t now = aom_now();
        silent += aom_earlier(now - before, AOM_PING_TIME);
        before = now;
        if (silent > silence || (silent > silence / STOPPING_DIVISOR && wants_stop(self)))
            return aom_fail(error, ETIMEDOUT, "rank 0 has been silent for %.0f s",
                            (double)silent / AOM_SECOND);
        aom_ranks_pause(now - self->busy_at, ORDER_SPIN);
    }
}

static int take_order(shift *self, bool *quit, aom_error *error)
{
    const aom_long_order *order = self->order.buffer;
    aom_reply *reply = self->reply.buffer;
    int code = await(self, &self->order, error);
    if (code != 0)
        return code;
    const aom_error *fault = aom_worker_fault(&self->worker);
    if (fault)
        return aom_fail(error, fault->code, "%s", fault->message);
    aom_order_kind kind = order->order.kind;
    *quit = kind == AOM_ORDER_QUIT;
    *reply = (aom_reply){0};
    aom_worker_obey(&self->worker, order, reply);
    reply->wants_stop = wants_stop(self);
    if (kind != AOM_ORDER_PING)
        self->busy_at = aom_now();
    code = aom_slot_launch(&self->order, error);
    if (code == 0)
        code = aom_slot_launch(&self->reply, error);
    return code != 0 ? code : await(self, &self->reply, error);
}

int aom_worker_serve(const aom_worker_config *config, aom_error *error)
{
    shift self = {.config = config, .busy_at = aom_now()};
    int code = aom_worker_init(&self.worker, config->ranks, error);
    if (code == 0)
        code = aom_slot_open(&self.order, config->ranks, (aom_route){0, AOM_TAG_ORDERS, false},
                             sizeof(aom_long_order), error);
    if (code == 0)
        code = aom_slot_open(&self.reply, config->ranks, (aom_route){0, AOM_TAG_ORDERS, true},
                             sizeof(aom_reply), error);
    for (bool quit = false; code == 0 && !quit;)
        code = take_order(&self, &quit, error);
    aom_worker_free(&self.worker);
    aom_slot_close(&self.order);
    aom_slot_close(&self.reply);
    return code != 0 ? aom_fail_within(error, code, "rank %d", config->ranks->rank) : 0;
}
