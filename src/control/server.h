/* Answering requests. Each client has a thread, so that a slow one holds up nobody else. */
#ifndef AOM_CONTROL_SERVER_H
#define AOM_CONTROL_SERVER_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/socket.h>

#include "control/wire.h"

#define AOM_MAX_CLIENTS 512

typedef struct aom_request {
    aom_message message;
    struct ucred sender;
    aom_wire *wire;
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
