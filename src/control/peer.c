#include "control/peer.h"

#include <poll.h>
#include <stdlib.h>

#include <zlib.h>

#include "base/clock.h"
#include "base/log.h"

aom_peer *aom_peer_create(int socket)
{
    aom_peer *peer = calloc(1, sizeof *peer);
    if (!peer)
        return NULL;
    peer->since = aom_now();
    peer->descriptors = 1;
    peer->wire = (aom_wire){.socket = socket, .limit = AOM_MAX_REQUEST_BYTES};
    peer->request.wire = &peer->wire;
    socklen_t size = sizeof peer->request.sender;
    getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer->request.sender, &size);
    return peer;
}

void aom_peer_destroy(aom_peer *peer)
{
    aom_message_clear(&peer->request.message);
    aom_wire_close(&peer->wire);
    free(peer);
}

short aom_peer_events(const aom_peer *peer)
{
    if (peer->state == AOM_PEER_HEARING)
        return POLLIN;
    return peer->state == AOM_PEER_TELLING ? POLLOUT : 0;
}

static int send_refusal(aom_wire *wire, int code, const aom_error *error)
{
    aom_message reply = {.body = json_pack("{s:b, s:i, s:o}", "ok", false, "code", code, "error",
                                           aom_json_text(error->message))};
    return aom_wire_send(wire, &reply, NULL);
}

static void after_sending(aom_peer *peer, int code)
{
    static const char no_memory[] =
        "{\"ok\":false,\"code\":12,\"error\":\"the daemon has no memory for its reply\"}\n";
    if (code == ENOMEM && peer->wire.sent == 0)
        send(peer->wire.socket, no_memory, sizeof no_memory - 1, MSG_NOSIGNAL);
    peer->state = code == EAGAIN                  ? AOM_PEER_TELLING
                  : code != 0 || peer->last_reply ? AOM_PEER_GONE
                                                  : AOM_PEER_HEARING;
    if (code == 0)
        peer->since = aom_now();
}

static uint64_t hash_of(const json_t *body, const char *field)
{
    const json_t *word = json_object_get(body, field);
    return crc32_z(0, (const Bytef *)json_string_value(word), json_string_length(word));
}

static void hear(aom_peer *peer)
{
    aom_error error;
    aom_message *message = &peer->request.message;
    int code = aom_wire_gather(&peer->wire, &error);
    if (code == EAGAIN)
        return;
    if (code == ECONNRESET) {
        peer->state = AOM_PEER_GONE;
        return;
    }
    peer->last_reply = code != 0;
    if (code == 0)
        code = aom_wire_take(&peer->wire, aom_parse_request, message, &error);
    if (code != 0) {
        aom_log(AOM_LOG_WARNING, "refused a line from process %d of user %u: %s",
                (int)peer->request.sender.pid, peer->request.sender.uid, error.message);
        after_sending(peer, send_refusal(&peer->wire, code, &error));
        return;
    }
    peer->state = AOM_PEER_QUEUED;
    peer->since = aom_now();
    peer->kind = hash_of(message->body, "command") << 32 | hash_of(message->body, "loop");
}

void aom_peer_advance(aom_peer *peer)
{
    if (peer->state == AOM_PEER_HEARING)
        hear(peer);
    else if (peer->state == AOM_PEER_TELLING)
        after_sending(peer, aom_wire_flush(&peer->wire, NULL));
    else if (peer->state == AOM_PEER_WORKING && atomic_exchange(&peer->answered, false))
        after_sending(peer, peer->sending);
    if (peer->state != AOM_PEER_WORKING)
        peer->descriptors = 1 + peer->wire.early.descriptors + peer->wire.late.descriptors +
                            peer->request.message.descriptors;
}

void aom_peer_answer(aom_peer *peer, aom_handler *handler, void *context)
{
    aom_error error;
    aom_message reply = {0};
    int code = handler(context, &peer->request, &reply, &error);
    aom_message_clear(&peer->request.message);
    if (code == 0)
        reply.body = json_pack("{s:b, s:o}", "ok", true, "result", reply.body);
    peer->sending = code == 0 ? aom_wire_send(&peer->wire, &reply, NULL)
                              : send_refusal(&peer->wire, code, &error);
    aom_message_clear(&reply);
}

void aom_peer_dismiss(aom_peer *peer, const aom_error *reason)
{
    if (peer->state == AOM_PEER_HEARING || peer->state == AOM_PEER_QUEUED)
        send_refusal(&peer->wire, reason->code, reason);
    peer->state = AOM_PEER_GONE;
}

bool aom_request_progress(const aom_request *request, uint64_t done, uint64_t total)
{
    if (!request->wire)
        return true;
    struct pollfd client_end = {request->wire->socket, POLLOUT | POLLRDHUP, 0};
    poll(&client_end, 1, 0);
    if (client_end.revents & (POLLRDHUP | POLLHUP | POLLERR))
        return false;
    /* With room in the socket, so short a line goes whole. */
    if (!(client_end.revents & POLLOUT))
        return true;
    aom_message line = {.body = json_pack("{s:{s:I, s:I}}", "progress", "done", (json_int_t)done,
                                          "total", (json_int_t)total)};
    return aom_wire_send(request->wire, &line, NULL) == 0;
}
