/* One JSON object a line, with file descriptors alongside. Both ends of the socket use this. */
#ifndef AOM_CONTROL_WIRE_H
#define AOM_CONTROL_WIRE_H

#include <stddef.h>
#include <sys/un.h>

#include "base/error.h"
#include "base/json.h"

#define AOM_MAX_DESCRIPTORS 32
#define AOM_MAX_REQUEST_BYTES ((size_t)64 << 10)
#define AOM_MAX_REPLY_BYTES ((size_t)16 << 20)

typedef struct aom_message {
    json_t *body;
    size_t descriptors;
    int descriptor[AOM_MAX_DESCRIPTORS];
} aom_message;

/* Drops the body and closes the descriptors. */
void aom_message_clear(aom_message *message);

/* Set `socket` and `limit`; the rest starts as zeros. */
typedef struct aom_wire {
    int socket;
    size_t limit; /* of a line that is received */
    char *buffer;
    size_t used, room;
    aom_message early; /* descriptors that came before the end of their line */
} aom_wire;

int aom_wire_address(const char *path, struct sockaddr_un *address, aom_error *error);
int aom_wire_send(aom_wire *wire, const aom_message *message, aom_error *error);
/* EBADMSG: this line was no JSON object, but the next may be. ECONNRESET: the other end has gone.
 * After any other error, too, nothing more can be received. */
int aom_wire_receive(aom_wire *wire, aom_message *message, aom_error *error);
void aom_wire_close(aom_wire *wire);

#endif
