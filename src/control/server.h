/* Answering requests. Each client has a thread, so that a slow one holds up nobody else. */
#ifndef AOM_CONTROL_SERVER_H
#define AOM_CONTROL_SERVER_H

#include <sys/socket.h>

#include "control/wire.h"

#define AOM_MAX_CLIENTS 512

typedef struct aom_request {
    aom_message message;
    struct ucred sender;
} aom_request;

/* Called from many threads at once. Sets *result unless it fails. */
typedef int aom_handler(void *context, const aom_request *request, json_t **result,
                        aom_error *error);

typedef struct aom_server aom_server;

/* Borrows a listening socket that does not block. */
int aom_server_start(int socket, aom_handler *handler, void *context, aom_server **server,
                     aom_error *error);
/* Hangs up on every client, and waits for handlers that are running. Accepts NULL. */
void aom_server_stop(aom_server *server);

#endif
