#include "engine/remote/cluster.h"

#include <stdlib.h>
#include <string.h>

#include "base/thread.h"
#include "engine/remote/mail.h"

/* Silence is counted in pings, so that a worker is not blamed for time in which this process was
 * stopped. An order is given up after this part of what loses the worker. */
#define PATIENCE_DIVISOR 6
/* Opening a GPU may compile its kernel, and an upload to it is paced. */
#define SLOW_ORDER_FACTOR 4
#define SLOWEST_BYTES_A_PING ((size_t)2 << 20)
#define ROLL_CALL_PINGS 5
#define REPLY_SPIN (100 * AOM_US)

typedef struct deferred {
    struct deferred *next;
    aom_order order;
} deferred;

typedef struct peer {
    int rank;
    pthread_mutex_t lock; /* over the slots and the flags, and through a whole order */
    aom_slot brief, piece, reply;
    bool owes_reply, told_to_quit;
    deferred *backlog;         /* under the cluster's lock */
    _Atomic int64_t silent;    /* pings since the last reply */
    _Atomic int64_t allowance; /* more of them, for the order that is under way */
    _Atomic uint64_t replies;
    atomic_bool lost;
} peer;

struct aom_cluster {
    aom_cluster_config config;
    int64_t most_silent;
    pthread_mutex_t lock;
    pthread_t watcher;
    bool watched;
    aom_beacon dismissed;
    atomic_bool ended;
    atomic_int lanes;
    int workers;
    peer link[];
};

static void end(aom_cluster *self, const peer *it, const aom_error *fault)
{
    if (!atomic_exchange(&self->ended, true))
        self->config.end(self->config.context, it->rank, fault);
}

static int64_t allowance_for(const aom_cluster *self, const aom_order *order)
{
    bool slow = order->kind == AOM_ORDER_IDENTIFY || order->kind == AOM_ORDER_OPEN ||
                order->kind == AOM_ORDER_BEGIN || order->kind == AOM_ORDER_FINISH;
    size_t bytes = order->rows * order->columns * sizeof(float);
    return slow ? SLOW_ORDER_FACTOR * self->most_silent + (int64_t)(bytes / SLOWEST_BYTES_A_PING)
                : 0;
}

/* Takes the reply that is owed, if it has come. The link is free once the order has gone too. */
static int collect(aom_cluster *self, peer *it, aom_reply *reply, bool *is_free, aom_error *error)
{
    bool come = false;
    int code = it->owes_reply ? aom_slot_test(&it->reply, &come, error) : 0;
    if (come) {
        const aom_reply *received = it->reply.buffer;
        if (reply)
            *reply = *received;
        if (received->wants_stop)
            end(self, it, NULL);
        it->owes_reply = false;
        it->replies++;
        it->silent = 0;
        it->allowance = 0;
        code = aom_slot_launch(&it->reply, error);
    }
    *is_free = false;
    if (code == 0 && !it->owes_reply)
        code = aom_slot_test(&it->brief, is_free, error);
    return code == 0 && *is_free ? aom_slot_test(&it->piece, is_free, error) : code;
}

/* On a link that is free. */
static int post(aom_cluster *self, peer *it, const aom_order *order, const float *values,
                aom_error *error)
{
    const aom_slot *slot = values ? &it->piece : &it->brief;
    memcpy(slot->buffer, order, sizeof *order);
    if (values)
        memcpy(((aom_long_order *)slot->buffer)->values, values, order->count * sizeof *values);
    it->owes_reply = true;
    it->allowance = allowance_for(self, order);
    return aom_slot_launch(slot, error);
}

static int fail_silent(int64_t pings, aom_error *error)
{
    return aom_fail(error, ETIMEDOUT, "it has not answered for %.0f s",
                    (double)(pings * AOM_PING_TIME) / AOM_SECOND);
}

static int await_free(aom_cluster *self, peer *it, aom_reply *reply, aom_error *error)
{
    for (int64_t began = aom_now();; aom_ranks_pause(aom_now() - began, REPLY_SPIN)) {
        if (aom_cluster_is_stopping(self))
            return aom_fail(error, ECANCELED, "the job is stopping");
        bool is_free = false;
        int code = collect(self, it, reply, &is_free, error);
        if (code != 0 || is_free)
            return code;
        int64_t silent = it->silent;
        if (silent > self->most_silent / PATIENCE_DIVISOR + it->allowance)
            return fail_silent(silent, error);
    }
}

static bool take_deferred(aom_cluster *self, peer *it, aom_order *order)
{
    pthread_mutex_lock(&self->lock);
    deferred *first = it->backlog;
    if (first) {
        *order = first->order;
        it->backlog = first->next;
    }
    pthread_mutex_unlock(&self->lock);
    bool found = first;
    free(first);
    return found;
}

static int exchange(aom_cluster *self, peer *it, const aom_order *order, const float *values,
                    aom_reply *reply, aom_error *error)
{
    int code = await_free(self, it, NULL, error);
    for (aom_order earlier; code == 0 && take_deferred(self, it, &earlier);)
        if ((code = post(self, it, &earlier, NULL, error)) == 0)
            code = await_free(self, it, NULL, error);
    if (code == 0)
        code = post(self, it, order, values, error);
    if (code == 0)
        code = await_free(self, it, reply, error);
    if (code == 0 && reply->error.code != 0)
        code = aom_fail(error, reply->error.code, "%s", reply->error.message);
    return code;
}

int aom_cluster_order(aom_cluster *cluster, int rank, const aom_order *order, const float *values,
                      aom_reply *reply, aom_error *error)
{
    peer *it = &cluster->link[rank - 1];
    aom_reply unread = {0};
    pthread_mutex_lock(&it->lock);
    int code = exchange(cluster, it, order, values, reply ? reply : &unread, error);
    pthread_mutex_unlock(&it->lock);
    return code != 0 ? aom_fail_within(error, code, "rank %d", rank) : 0;
}

/* Without memory for it, the worker keeps what it has until it quits. */
void aom_cluster_order_later(aom_cluster *cluster, int rank, const aom_order *order)
{
    deferred *entry = malloc(sizeof *entry);
    if (!entry)
        return;
    *entry = (deferred){NULL, *order};
    pthread_mutex_lock(&cluster->lock);
    deferred **tail = &cluster->link[rank - 1].backlog;
    while (*tail)
        tail = &(*tail)->next;
    *tail = entry;
    pthread_mutex_unlock(&cluster->lock);
}

/* A link that is locked has an order under way, which serves as well. */
static int ping(aom_cluster *self, peer *it, aom_error *error)
{
    int code = 0;
    if (pthread_mutex_trylock(&it->lock) == 0) {
        bool is_free = false;
        aom_order order = {.kind = AOM_ORDER_PING};
        code = collect(self, it, NULL, &is_free, error);
        if (is_free) {
            take_deferred(self, it, &order);
            code = post(self, it, &order, NULL, error);
        }
        pthread_mutex_unlock(&it->lock);
    }
    int64_t allowance = it->allowance, silent = ++it->silent;
    if (code == 0 && silent > self->most_silent + allowance)
        return fail_silent(silent, error);
    return code;
}

static void *watch(void *argument)
{
    aom_cluster *self = argument;
    while (!aom_beacon_wait(&self->dismissed, 0, 0, aom_now() + AOM_PING_TIME))
        for (int i = 0; i < self->workers; i++) {
            aom_error fault;
            if (ping(self, &self->link[i], &fault) == 0)
                continue;
            self->link[i].lost = true;
            end(self, &self->link[i], &fault);
        }
    return NULL;
}

static int open_link(peer *it, const aom_ranks *ranks, aom_error *error)
{
    aom_route out = {it->rank, AOM_TAG_ORDERS, true}, in = {it->rank, AOM_TAG_ORDERS, false};
    int code = aom_slot_open(&it->brief, ranks, out, sizeof(aom_order), error);
    if (code == 0)
        code = aom_slot_open(&it->piece, ranks, out, sizeof(aom_long_order), error);
    return code != 0 ? code : aom_slot_open(&it->reply, ranks, in, sizeof(aom_reply), error);
}

int aom_cluster_create(const aom_cluster_config *config, aom_cluster **cluster, aom_error *error)
{
    int workers = config->ranks->count - 1, code = 0;
    aom_cluster *self = calloc(1, sizeof *self + (size_t)workers * sizeof *self->link);
    if (!self)
        return aom_fail_memory(error);
    self->config = *config;
    self->most_silent = config->silence / AOM_PING_TIME;
    self->lanes = AOM_TAG_FIRST_LANE;
    pthread_mutex_init(&self->lock, NULL);
    while (code == 0 && self->workers < workers) {
        peer *it = &self->link[self->workers++];
        it->rank = self->workers;
        pthread_mutex_init(&it->lock, NULL);
        code = open_link(it, config->ranks, error);
    }
    if (code == 0)
        code = aom_thread_start(&self->watcher, "ranks", watch, self, error);
    self->watched = code == 0;
    if (code == 0)
        *cluster = self;
    else
        aom_cluster_destroy(self);
    return code;
}

/* One step of a worker's dismissal. True once it has agreed. */
static bool has_quit(aom_cluster *self, peer *it)
{
    bool is_free = false;
    pthread_mutex_lock(&it->lock);
    collect(self, it, NULL, &is_free, NULL);
    bool agreed = is_free && it->told_to_quit;
    if (is_free && !it->told_to_quit)
        it->told_to_quit = post(self, it, &(aom_order){.kind = AOM_ORDER_QUIT}, NULL, NULL) == 0;
    pthread_mutex_unlock(&it->lock);
    return agreed;
}

bool aom_cluster_dismiss(aom_cluster *cluster)
{
    cluster->ended = true;
    aom_beacon_set(&cluster->dismissed, 1);
    if (cluster->watched)
        pthread_join(cluster->watcher, NULL);
    cluster->watched = false;
    for (int64_t waited = 0; waited < cluster->config.silence / PATIENCE_DIVISOR;
         waited += AOM_MS) {
        bool all = true;
        for (int i = 0; i < cluster->workers; i++)
            all &= has_quit(cluster, &cluster->link[i]);
        if (all)
            return true;
        aom_sleep(AOM_MS);
    }
    return false;
}

void aom_cluster_destroy(aom_cluster *cluster)
{
    for (int i = 0; i < cluster->workers; i++) {
        peer *it = &cluster->link[i];
        for (aom_order order; take_deferred(cluster, it, &order);)
            continue;
        aom_slot_close(&it->brief);
        aom_slot_close(&it->piece);
        aom_slot_close(&it->reply);
        pthread_mutex_destroy(&it->lock);
    }
    pthread_mutex_destroy(&cluster->lock);
    free(cluster);
}

const aom_ranks *aom_cluster_ranks(const aom_cluster *cluster)
{
    return cluster->config.ranks;
}

bool aom_cluster_is_stopping(const aom_cluster *cluster)
{
    return aom_beacon_get(cluster->config.stop) != 0 || aom_beacon_get(&cluster->dismissed) != 0;
}

bool aom_cluster_has_lost(const aom_cluster *cluster, int rank)
{
    return cluster->link[rank - 1].lost;
}

int aom_cluster_call_roll(aom_cluster *cluster)
{
    uint64_t before[AOM_MAX_RANKS];
    int workers = cluster->workers;
    for (int i = 0; i < workers; i++)
        before[i] = cluster->link[i].replies;
    for (int64_t left = ROLL_CALL_PINGS * AOM_PING_TIME;; left -= 10 * AOM_MS) {
        int missing = 0;
        for (int i = 0; i < workers; i++) {
            peer *it = &cluster->link[i];
            /* The first reply may be older than its death. One that is at work gives none. */
            if (it->replies >= before[i] + 2 || it->allowance > 0)
                continue;
            missing = it->rank;
            if (left <= 0)
                it->lost = true;
        }
        if (missing == 0 || left <= 0)
            return missing;
        aom_sleep(10 * AOM_MS);
    }
}

int aom_cluster_new_lane(aom_cluster *cluster)
{
    int lane = cluster->lanes++;
    return lane <= AOM_MOST_TAG ? lane : -1;
}
