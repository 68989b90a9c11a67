#include "daemon/worker/orders.h"

#include <stdlib.h>

#include "base/log.h"
#include "base/node.h"
#include "base/thread.h"
#include "daemon/host.h"
#include "daemon/worker/lane.h"
#include "daemon/worker/upload.h"
#include "loop/locality.h"

/* A lane, with what only the thread that takes orders needs of it. */
struct aom_berth {
    aom_berth *next;
    int number, node;
    aom_lane *lane;
    aom_upload upload;
};

int aom_worker_init(aom_worker *worker, const aom_ranks *ranks, aom_error *error)
{
    *worker = (aom_worker){.ranks = ranks};
    if (sched_getaffinity(0, sizeof worker->cores, &worker->cores) != 0)
        return aom_fail_system(error, errno, "cannot tell which cores this process may use");
    worker->spare = worker->cores;
    return aom_devices_create(&worker->devices, error);
}

static void close_berth(aom_berth **link)
{
    aom_berth *berth = *link;
    *link = berth->next;
    aom_upload_drop(&berth->upload);
    aom_lane_close(berth->lane);
    free(berth);
}

void aom_worker_free(aom_worker *worker)
{
    while (worker->berths)
        close_berth(&worker->berths);
    aom_devices_destroy(worker->devices);
}

static int find_node(const aom_order *order)
{
    aom_topology host;
    aom_topology_read(&host, order->engine.device != AOM_HOST ? aom_gpu_identify : NULL);
    return aom_locality_node(&host, order->engine.device, order->terms.core);
}

/* A real-time thread that spins would starve whatever shares its core. */
static void place(aom_worker *self, pthread_t thread, const aom_remote_terms *terms)
{
    aom_error error;
    int rank = self->ranks->rank;
    bool pinned = terms->core >= 0 && aom_thread_pin(thread, terms->core, &error) == 0;
    if (terms->core >= 0 && !pinned)
        aom_log(AOM_LOG_WARNING, "rank %d: %s; its partition runs on any core", rank,
                error.message);
    if (pinned) {
        CPU_CLR(terms->core, &self->spare);
        sched_setaffinity(0, sizeof self->spare,
                          CPU_COUNT(&self->spare) ? &self->spare : &self->cores);
    }
    if (terms->priority == 0)
        return;
    int code = terms->spin && !(pinned && CPU_COUNT(&self->spare) > 0)
                   ? aom_fail(&error, EINVAL, "its partition spins, and has no core to itself")
                   : aom_thread_prioritise(thread, terms->priority, &error);
    if (code != 0)
        aom_log(AOM_LOG_WARNING, "rank %d: %s, so it runs at normal priority", rank, error.message);
}

static int open_berth(aom_worker *self, const aom_order *order, aom_reply *reply)
{
    aom_berth *berth = malloc(sizeof *berth);
    if (!berth)
        return aom_fail_memory(&reply->error);
    *berth = (aom_berth){.next = self->berths, .number = order->lane, .node = find_node(order)};
    int code = aom_lane_open(self->ranks, self->devices, order, &berth->lane, reply, &reply->error);
    if (code != 0) {
        free(berth);
        return code;
    }
    place(self, aom_lane_thread(berth->lane), &order->terms);
    self->berths = berth;
    return 0;
}

static int finish_block(aom_berth *berth, const aom_order *order, aom_reply *reply)
{
    aom_prepared *block = NULL;
    int code = aom_upload_finish(&berth->upload, order, &block, &reply->error);
    if (code != 0)
        return code;
    reply->block = *block;
    reply->block.inbox = reply->block.result = NULL;
    return aom_lane_shelve(berth->lane, order->block, block, &reply->error);
}

static void work_on_block(aom_berth *berth, const aom_long_order *whole, aom_reply *reply)
{
    const aom_order *order = &whole->order;
    if (order->kind == AOM_ORDER_PIECE) {
        aom_upload_add(&berth->upload, whole, &reply->error);
    } else if (order->kind == AOM_ORDER_RETIRE && order->block == berth->upload.begun.block) {
        aom_upload_drop(&berth->upload);
    } else if (order->kind == AOM_ORDER_RETIRE) {
        aom_lane_retire(berth->lane, order->block);
    } else {
        aom_node_policy policy = aom_node_prefer(berth->node);
        if (order->kind == AOM_ORDER_BEGIN)
            aom_upload_begin(&berth->upload, aom_lane_engine(berth->lane), order, &reply->error);
        else
            finish_block(berth, order, reply);
        aom_node_restore(&policy);
    }
}

static void obey_for_lane(aom_worker *self, const aom_long_order *order, aom_reply *reply)
{
    aom_berth **link = &self->berths;
    while (*link && (*link)->number != order->order.lane)
        link = &(*link)->next;
    if (!*link)
        aom_error_set(&reply->error, EPROTO, "that partition is not open");
    else if (order->order.kind == AOM_ORDER_CLOSE)
        close_berth(link);
    else
        work_on_block(*link, order, reply);
}

void aom_worker_obey(aom_worker *worker, const aom_long_order *order, aom_reply *reply)
{
    int device = order->order.engine.device;
    switch (order->order.kind) {
    case AOM_ORDER_PING:
    case AOM_ORDER_QUIT:
        break;
    case AOM_ORDER_IDENTIFY:
        if (!aom_gpu_identify(device, &reply->identity))
            aom_error_set(&reply->error, ENODEV, "its host has no cuda:%d", device);
        break;
    case AOM_ORDER_LOCK_MEMORY:
        aom_lock_memory();
        break;
    case AOM_ORDER_OPEN:
        open_berth(worker, &order->order, reply);
        break;
    default:
        obey_for_lane(worker, order, reply);
    }
}

const aom_error *aom_worker_fault(const aom_worker *worker)
{
    const aom_error *fault = NULL;
    for (const aom_berth *berth = worker->berths; berth && !fault; berth = berth->next)
        fault = aom_lane_fault(berth->lane);
    return fault;
}
