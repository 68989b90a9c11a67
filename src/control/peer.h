/* One client's connection, as the server sees it. No call here waits. */
#ifndef AOM_CONTROL_PEER_H
#define AOM_CONTROL_PEER_H

#include <stdatomic.h>

#include "control/server.h"

typedef enum aom_peer_state {
    AOM_PEER_HEARING, /* a request, or nothing */
    AOM_PEER_QUEUED,  /* its request is whole */
    AOM_PEER_WORKING, /* a worker has the peer to itself, until it sets `answered` */
    AOM_PEER_TELLING, /* a reply that the socket had no room for */
    AOM_PEER_GONE,
} aom_peer_state;

typedef struct aom_peer {
    /* These five are never a worker's. */
    aom_peer_state state;
    int64_t since;      /* when it connected, or last ended a request or got a reply */
    uint64_t kind;      /* one number for all requests with its command and its loop */
    size_t descriptors; /* that it costs the daemon */
    bool last_reply;

    aom_wire wire;
    aom_request request;
    int sending; /* what sending the reply returned */
    atomic_bool answered;
} aom_peer;

/* Takes over a socket that does not block, unless it returns NULL for lack of memory. */
aom_peer *aom_peer_create(int socket);
void aom_peer_destroy(aom_peer *peer);
/* What to poll its socket for; 0 while it is the daemon's turn. */
short aom_peer_events(const aom_peer *peer);
/* Goes on as far as its socket, or its worker, allows. */
void aom_peer_advance(aom_peer *peer);
/* The worker's part. */
void aom_peer_answer(aom_peer *peer, aom_handler *handler, void *context);
/* Ends the conversation, with the reason if the client has room for it. Not while it is working. */
void aom_peer_dismiss(aom_peer *peer, const aom_error *reason);

#endif
