#include "control/server.h"

#include <poll.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/thread.h"

/* Only the accepting thread takes and frees these, so a socket is never closed under another. */
typedef struct client {
    aom_server *server;
    aom_wire wire;
    pthread_t thread;
    bool in_use;
    atomic_bool finished;
} client;

struct aom_server {
    int socket;
    int wake; /* an eventfd: a client has finished, or it is time to stop */
    atomic_bool stopping;
    aom_handler *handler;
    void *context;
    pthread_t thread;
    client clients[AOM_MAX_CLIENTS];
};

/* Clears the reply. */
static int send_reply(aom_wire *wire, int code, aom_message *reply, const aom_error *error)
{
    if (code == 0) {
        reply->body = json_pack("{s:b, s:o}", "ok", true, "result", reply->body);
    } else {
        aom_message_clear(reply);
        reply->body = json_pack("{s:b, s:i, s:o}", "ok", false, "code", code, "error",
                                aom_json_text(error->message));
    }
    code = aom_wire_send(wire, reply, NULL);
    aom_message_clear(reply);
    return code;
}

bool aom_request_progress(const aom_request *request, uint64_t done, uint64_t total)
{
    struct pollfd client_end = {request->wire->socket, POLLOUT | POLLRDHUP, 0};
    poll(&client_end, 1, 0);
    if (client_end.revents & (POLLRDHUP | POLLHUP | POLLERR))
        return false;
    if (!(client_end.revents & POLLOUT))
        return true;
    aom_message line = {.body = json_pack("{s:{s:I, s:I}}", "progress", "done", (json_int_t)done,
                                          "total", (json_int_t)total)};
    int code = aom_wire_send(request->wire, &line, NULL);
    aom_message_clear(&line);
    return code == 0;
}

/* False once the conversation is over. */
static bool answer(client *self, aom_request *request)
{
    aom_error error;
    aom_message reply = {0};
    int code = aom_wire_receive(&self->wire, &request->message, &error);
    bool in_step = code == 0 || code == EBADMSG;
    if (code == ECONNRESET)
        return false;
    if (code == 0)
        code = self->server->handler(self->server->context, request, &reply, &error);
    aom_message_clear(&request->message);
    return send_reply(&self->wire, code, &reply, &error) == 0 && in_step && !self->server->stopping;
}

static void *converse(void *argument)
{
    client *self = argument;
    aom_request request = {.wire = &self->wire};
    socklen_t size = sizeof request.sender;
    getsockopt(self->wire.socket, SOL_SOCKET, SO_PEERCRED, &request.sender, &size);
    while (answer(self, &request))
        continue;
    self->finished = true;
    eventfd_write(self->server->wake, 1);
    return NULL;
}

static void release(client *self)
{
    pthread_join(self->thread, NULL);
    aom_wire_close(&self->wire);
    self->in_use = false;
}

static int admit(aom_server *server, const aom_wire *wire, aom_error *error)
{
    for (client *it = server->clients; it < server->clients + AOM_MAX_CLIENTS; it++) {
        if (it->in_use)
            continue;
        *it = (client){.server = server, .wire = *wire};
        int code = aom_thread_start(&it->thread, "client", converse, it, error);
        it->in_use = code == 0;
        return code;
    }
    return aom_fail(error, EBUSY, "the daemon already has %d clients; try again", AOM_MAX_CLIENTS);
}

static void accept_client(aom_server *server)
{
    aom_wire wire = {.socket = accept4(server->socket, NULL, NULL, SOCK_CLOEXEC),
                     .limit = AOM_MAX_REQUEST_BYTES};
    if (wire.socket < 0) {
        /* Out of descriptors, the socket stays readable, and this would spin. */
        if (errno != EAGAIN)
            aom_sleep(10 * AOM_MS);
        return;
    }
    aom_error error;
    int code = admit(server, &wire, &error);
    if (code != 0) {
        send_reply(&wire, code, &(aom_message){0}, &error);
        aom_wire_close(&wire);
    }
}

/* A handler's last reply is let through, unless its client is not reading. */
static void hang_up(aom_server *server)
{
    client *end = server->clients + AOM_MAX_CLIENTS;
    for (client *it = server->clients; it < end; it++)
        if (it->in_use)
            shutdown(it->wire.socket, SHUT_RD);
    int64_t deadline = aom_now() + 100 * AOM_MS;
    for (client *it = server->clients; it < end; it++) {
        while (it->in_use && !it->finished && aom_now() < deadline)
            aom_sleep(AOM_MS);
        if (it->in_use) {
            shutdown(it->wire.socket, SHUT_RDWR);
            release(it);
        }
    }
}

static void *serve(void *argument)
{
    aom_server *server = argument;
    while (!server->stopping) {
        struct pollfd events[] = {{server->wake, POLLIN, 0}, {server->socket, POLLIN, 0}};
        poll(events, 2, -1);
        eventfd_t count;
        eventfd_read(server->wake, &count);
        for (size_t i = 0; i < AOM_MAX_CLIENTS; i++)
            if (server->clients[i].in_use && server->clients[i].finished)
                release(&server->clients[i]);
        if (events[1].revents)
            accept_client(server);
    }
    hang_up(server);
    return NULL;
}

int aom_server_start(int socket, aom_handler *handler, void *context, aom_server **server,
                     aom_error *error)
{
    aom_server *self = calloc(1, sizeof *self);
    if (!self)
        return aom_fail_memory(error);
    self->socket = socket;
    self->handler = handler;
    self->context = context;
    self->wake = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    int code = self->wake < 0 ? aom_fail_system(error, errno, "cannot make an eventfd")
                              : aom_thread_start(&self->thread, "control", serve, self, error);
    if (code == 0) {
        *server = self;
        return 0;
    }
    if (self->wake >= 0)
        close(self->wake);
    free(self);
    return code;
}

void aom_server_stop(aom_server *server)
{
    if (!server)
        return;
    server->stopping = true;
    eventfd_write(server->wake, 1);
    pthread_join(server->thread, NULL);
    close(server->wake);
    free(server);
}
