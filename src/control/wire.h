/* One JSON object a line, with file descriptors alongside. Both ends of the socket use this. */
#ifndef AOM_CONTROL_WIRE_H
#define AOM_CONTROL_WIRE_H

#include <stddef.h>
#include <sys/un.h>

#include "control/parse.h"

#define AOM_MAX_DESCRIPTORS 32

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
    char *line;        /* that is being sent */
    size_t sent, length;
    aom_message late; /* its descriptors, until they have gone */
} aom_wire;

int aom_wire_address(const char *path, struct sockaddr_un *address, aom_error *error);
/* Takes over the message. EAGAIN: the socket does not block, and aom_wire_flush sends the rest. */
int aom_wire_send(aom_wire *wire, aom_message *message, aom_error *error);
int aom_wire_flush(aom_wire *wire, aom_error *error);
/* Receives to the end of a line. EAGAIN: call again. ECONNRESET: the other end has gone. After any
 * other error, too, nothing more can be received. */
int aom_wire_gather(aom_wire *wire, aom_error *error);
/* The line that was gathered. If it is refused, the next may still be sound. */
int aom_wire_take(aom_wire *wire, aom_parser *parse, aom_message *message, aom_error *error);
void aom_wire_close(aom_wire *wire);

#endif
