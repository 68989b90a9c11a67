#include "support/loopback.h"

#include <string.h>

#include "base/thread.h"
#include "daemon/worker/worker.h"
#include "support/testing.h"

typedef struct message {
    struct message *next;
    int from, to, tag;
    size_t bytes;
    _Alignas(8) char data[];
} message;

struct aom_post {
    aom_post *next; /* among the receives that are under way */
    aom_world *world;
    aom_route route;
    void *buffer;
    size_t bytes;
    bool active;
};

struct aom_world {
    loopback_net *net;
    aom_ranks ranks;
    pthread_t thread;
    int result;
    atomic_bool signalled;
    bool held, answers_held;
    size_t requests;
};

struct loopback_net {
    pthread_mutex_t lock; /* over all that follows */
    aom_world world[LOOPBACK_RANKS];
    message *queue;
    aom_post *receives;
    int shift;
    size_t letters;
};

static int plan(aom_world *world, aom_route route, void *buffer, size_t bytes, aom_post **post,
                aom_error *error)
{
    if (!(*post = malloc(sizeof **post)))
        return aom_fail_memory(error);
    **post = (aom_post){.world = world, .route = route, .buffer = buffer, .bytes = bytes};
    pthread_mutex_lock(&world->net->lock);
    world->requests++;
    pthread_mutex_unlock(&world->net->lock);
    return 0;
}

static int enqueue(loopback_net *net, const aom_post *post, aom_error *error)
{
    message *it = malloc(sizeof *it + post->bytes), **tail = &net->queue;
    if (!it)
        return aom_fail_memory(error);
    *it = (message){NULL, post->world->ranks.rank, post->route.peer, post->route.tag, post->bytes};
    memcpy(it->data, post->buffer, post->bytes);
    net->letters += it->tag != AOM_TAG_ORDERS && it->from == 0;
    if (it->tag != AOM_TAG_ORDERS && it->to == 0) {
        ((aom_label *)it->data)->frame += (uint64_t)net->shift;
        net->shift = 0;
    }
    while (*tail)
        tail = &(*tail)->next;
    *tail = it;
    return 0;
}

static int launch(aom_post *post, aom_error *error)
{
    loopback_net *net = post->world->net;
    pthread_mutex_lock(&net->lock);
    int code =
        post->active ? aom_fail(error, EBUSY, "a request that is under way was launched") : 0;
    if (code == 0 && post->route.outgoing) {
        code = enqueue(net, post, error);
    } else if (code == 0) {
        aom_post **tail = &net->receives;
        while (*tail)
            tail = &(*tail)->next;
        *tail = post;
        post->next = NULL;
        post->active = true;
    }
    pthread_mutex_unlock(&net->lock);
    return code;
}

static bool deliver(loopback_net *net, const message *it)
{
    const aom_world *from = &net->world[it->from], *to = &net->world[it->to];
    if (from->held || to->held || (from->answers_held && it->tag != AOM_TAG_ORDERS))
        return false;
    aom_post **link = &net->receives;
    while (*link && !((*link)->world == to && (*link)->route.peer == it->from &&
                      (*link)->route.tag == it->tag))
        link = &(*link)->next;
    aom_post *post = *link;
    if (!post || it->bytes > post->bytes)
        return false;
    memcpy(post->buffer, it->data, it->bytes);
    post->active = false;
    *link = post->next;
    return true;
}

static int test(aom_post *post, bool *done, aom_error *error)
{
    (void)error;
    loopback_net *net = post->world->net;
    pthread_mutex_lock(&net->lock);
    for (message **link = &net->queue; *link;) {
        message *it = *link;
        if (!deliver(net, it)) {
            link = &it->next;
            continue;
        }
        *link = it->next;
        free(it);
    }
    *done = !post->active;
    pthread_mutex_unlock(&net->lock);
    return 0;
}

static void drop(aom_post *post)
{
    loopback_net *net = post->world->net;
    pthread_mutex_lock(&net->lock);
    aom_post **link = &net->receives;
    while (*link && *link != post)
        link = &(*link)->next;
    if (*link)
        *link = post->next;
    post->world->requests--;
    pthread_mutex_unlock(&net->lock);
    free(post);
}

static const aom_transport transport = {.plan = plan, .launch = launch, .test = test, .drop = drop};

static bool is_signalled(void *world)
{
    return ((aom_world *)world)->signalled;
}

static void *work(void *argument)
{
    aom_world *world = argument;
    aom_error error;
    aom_worker_config config = {&world->ranks, 100 * PATIENCE, is_signalled, world};
    world->result = aom_worker_serve(&config, &error);
    return NULL;
}

static void end(void *context, int rank, const aom_error *fault)
{
    loopback *self = context;
    self->fault = fault ? *fault : (aom_error){0};
    aom_beacon_set(&self->ended, (uint32_t)rank);
}

void loopback_open(loopback *self, int64_t silence)
{
    aom_error error;
    loopback_net *net = calloc(1, sizeof *net);
    assert_non_null(net);
    *self = (loopback){.net = net};
    pthread_mutex_init(&net->lock, NULL);
    for (int rank = 0; rank < LOOPBACK_RANKS; rank++) {
        aom_world *world = &net->world[rank];
        world->net = net;
        world->ranks =
            (aom_ranks){.mpi = &transport, .world = world, .rank = rank, .count = LOOPBACK_RANKS};
        if (rank > 0)
            assert_ok(aom_thread_start(&world->thread, "worker", work, world, &error));
    }
    aom_cluster_config config = {&net->world->ranks, silence, &self->stop, end, self};
    assert_ok(aom_cluster_create(&config, &self->cluster, &error));
    assert_ok(aom_devices_create(&self->devices, &error));
    aom_devices_attach(self->devices, self->cluster);
}

void loopback_close(loopback *self)
{
    loopback_net *net = self->net;
    aom_devices_destroy(self->devices);
    for (int64_t deadline = aom_now() + PATIENCE; !aom_cluster_dismiss(self->cluster);)
        assert_true(aom_now() < deadline);
    aom_cluster_destroy(self->cluster);
    for (int rank = 1; rank < LOOPBACK_RANKS; rank++) {
        pthread_join(net->world[rank].thread, NULL);
        assert_int_equal(net->world[rank].result, 0);
    }
    for (int rank = 0; rank < LOOPBACK_RANKS; rank++)
        assert_int_equal(net->world[rank].requests, 0);
    for (message *it; (it = net->queue); free(it))
        net->queue = it->next;
    pthread_mutex_destroy(&net->lock);
    free(net);
}

void loopback_hold(loopback *self, int rank, bool held)
{
    pthread_mutex_lock(&self->net->lock);
    self->net->world[rank].held = held;
    pthread_mutex_unlock(&self->net->lock);
}

void loopback_hold_answers(loopback *self, int rank, bool held)
{
    pthread_mutex_lock(&self->net->lock);
    self->net->world[rank].answers_held = held;
    pthread_mutex_unlock(&self->net->lock);
}

void loopback_misnumber(loopback *self, int shift)
{
    pthread_mutex_lock(&self->net->lock);
    self->net->shift = shift;
    pthread_mutex_unlock(&self->net->lock);
}

void loopback_signal(loopback *self, int rank)
{
    self->net->world[rank].signalled = true;
}

static size_t read_count(loopback *self, const size_t *count)
{
    pthread_mutex_lock(&self->net->lock);
    size_t value = *count;
    pthread_mutex_unlock(&self->net->lock);
    return value;
}

size_t loopback_requests(loopback *self, int rank)
{
    return read_count(self, &self->net->world[rank].requests);
}

size_t loopback_letters(loopback *self)
{
    return read_count(self, &self->net->letters);
}
