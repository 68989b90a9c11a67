/* Answering requests. One thread reads and writes for all clients without ever waiting for one, and
 * hands whole requests to workers. */
#ifndef AOM_CONTROL_SERVER_H
#define AOM_CONTROL_SERVER_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/socket.h>

#include "control/wire.h"

#define AOM_MAX_CLIENTS 512
/* Requests with one command and one loop that are at work together; others wait their turn. A pile
 * of loads therefore never stands in the way of `open-loop`. */
#define AOM_MAX_ALIKE 8

typedef struct aom_request {
    aom_message message;
    struct ucred sender;
    aom_wire *wire;   /* for progress; NULL for a request that came from no socket */
    size_t clients;   /* connected when its turn came */
    uint64_t evicted; /* to make room, so far */
} aom_request;

/* Called from many threads at once. Unless it fails, it sets the reply's body to the result, and
 * may add descriptors. */
typedef int aom_handler(void *context, const aom_request *request, aom_message *reply,
                        aom_error *error);

/* Tells the client how far a handler has come, if it is keeping up. False if it has hung up. */
bool aom_request_progress(const aom_request *request, uint64_t done, uint64_t total);

typedef struct aom_server aom_server;

/* Borrows a listening socket that does not block. */
int aom_server_start(int socket, aom_handler *handler, void *context, aom_server **server,
                     aom_error *error);
/* Waits for handlers that are running, and hangs up on every client. Accepts NULL. */
void aom_server_stop(aom_server *server);

#endif
