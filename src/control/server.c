#include "control/server.h"

#include <poll.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/thread.h"
#include "control/crew.h"
#include "control/crowd.h"

/* Before trying again for a descriptor, a thread or memory. */
#define PAUSE (10 * AOM_MS)
/* For a client to send its request, while others wait for its descriptor. */
#define GRACE AOM_SECOND
#define LAST_REPLY_TIME (100 * AOM_MS)

struct aom_server {
    int socket;
    int spare; /* given up for a client when the process has no other descriptor; -1 meanwhile */
    atomic_bool stopping;
    pthread_t thread;
    aom_crew crew;
    aom_crowd crowd;
};

static int open_event(void)
{
    return eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
}

static int take_connection(const aom_server *server)
{
    return accept4(server->socket, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
}

static bool free_a_descriptor(aom_server *server)
{
    if (server->spare < 0)
        return aom_crowd_evict(&server->crowd, aom_now() - GRACE,
                               "the daemon has run out of file descriptors");
    aom_log(AOM_LOG_WARNING, "out of file descriptors; raise `ulimit -n` or LimitNOFILE=");
    close(server->spare);
    server->spare = -1;
    return true;
}

static void accept_client(aom_server *server)
{
    if (server->spare < 0)
        server->spare = open_event();
    int socket = take_connection(server);
    if (socket < 0 && (errno == EMFILE || errno == ENFILE) && free_a_descriptor(server))
        socket = take_connection(server);
    aom_peer *peer = socket < 0 ? NULL : aom_peer_create(socket);
    if (peer) {
        server->crowd.peer[server->crowd.count++] = peer;
        aom_crowd_trim(&server->crowd);
        return;
    }
    if (socket >= 0)
        close(socket);
    /* The listener stays readable, and this would spin. */
    aom_sleep(PAUSE);
}

/* False if a request is left waiting for a thread that could not be started. */
static bool assign_work(aom_server *server)
{
    aom_error error;
    for (aom_peer *peer; (peer = aom_crowd_next(&server->crowd));) {
        peer->request.clients = server->crowd.count;
        peer->request.evicted = server->crowd.evicted;
        if (aom_crew_assign(&server->crew, peer, &error) != 0) {
            aom_log(AOM_LOG_WARNING, "requests are waiting: %s", error.message);
            return false;
        }
    }
    return true;
}

/* Waits for anything to happen, and moves each client on. True if another wants to connect. */
static bool converse(aom_server *server, int listener, int timeout_ms)
{
    aom_crowd *crowd = &server->crowd;
    struct pollfd events[AOM_MAX_CLIENTS + 2] = {{server->crew.wake, POLLIN, 0},
                                                 {listener, POLLIN, 0}};
    struct pollfd *event = events + 2;
    for (size_t i = 0; i < crowd->count; i++)
        if (aom_peer_events(crowd->peer[i]))
            *event++ =
                (struct pollfd){crowd->peer[i]->wire.socket, aom_peer_events(crowd->peer[i]), 0};
    if (poll(events, (nfds_t)(event - events), timeout_ms) < 0)
        aom_sleep(PAUSE);
    eventfd_read(server->crew.wake, &(eventfd_t){0});
    event = events + 2;
    for (size_t i = 0; i < crowd->count; i++)
        if (!aom_peer_events(crowd->peer[i]) || (event++)->revents)
            aom_peer_advance(crowd->peer[i]);
    aom_crowd_sweep(crowd);
    aom_crowd_trim(crowd);
    return events[1].revents != 0;
}

/* A handler's last reply is let through, unless its client is not reading. */
static void hang_up(aom_server *server)
{
    aom_crowd *crowd = &server->crowd;
    aom_error reason;
    aom_error_set(&reason, ECANCELED, "the daemon is stopping");
    for (size_t i = 0; i < crowd->count; i++)
        shutdown(crowd->peer[i]->wire.socket, SHUT_RD);
    aom_crew_disband(&server->crew);
    for (int64_t deadline = aom_now() + LAST_REPLY_TIME; crowd->count > 0;) {
        converse(server, -1, 1);
        for (size_t i = 0; i < crowd->count; i++)
            if (crowd->peer[i]->state != AOM_PEER_TELLING || aom_now() > deadline)
                aom_peer_dismiss(crowd->peer[i], &reason);
        aom_crowd_sweep(crowd);
    }
}

static void *serve(void *argument)
{
    aom_server *server = argument;
    while (!server->stopping) {
        int timeout_ms = assign_work(server) ? -1 : (int)(PAUSE / AOM_MS);
        if (converse(server, server->socket, timeout_ms))
            accept_client(server);
    }
    hang_up(server);
    return NULL;
}

static void destroy(aom_server *server)
{
    aom_crew_disband(&server->crew);
    if (server->crew.wake >= 0)
        close(server->crew.wake);
    if (server->spare >= 0)
        close(server->spare);
    free(server);
}

int aom_server_start(int socket, aom_handler *handler, void *context, aom_server **server,
                     aom_error *error)
{
    aom_server *self = calloc(1, sizeof *self);
    if (!self)
        return aom_fail_memory(error);
    self->socket = socket;
    self->spare = open_event();
    self->crew = (aom_crew){.handler = handler, .context = context, .wake = open_event()};
    /* With one worker from the start, a host that has run out of threads can still be operated. */
    int code = self->crew.wake < 0 ? aom_fail_system(error, errno, "cannot make an eventfd")
                                   : aom_crew_grow(&self->crew, error);
    if (code == 0)
        code = aom_thread_start(&self->thread, "control", serve, self, error);
    if (code == 0)
        *server = self;
    else
        destroy(self);
    return code;
}

void aom_server_stop(aom_server *server)
{
    if (!server)
        return;
    server->stopping = true;
    eventfd_write(server->crew.wake, 1);
    pthread_join(server->thread, NULL);
    destroy(server);
}
