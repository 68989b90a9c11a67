#include "control/wire.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/memory.h"

typedef union rights {
    struct cmsghdr header;
    char bytes[CMSG_SPACE(AOM_MAX_DESCRIPTORS * sizeof(int))];
} rights;

void aom_message_clear(aom_message *message)
{
    json_decref(message->body);
    for (size_t i = 0; i < message->descriptors; i++)
        close(message->descriptor[i]);
    *message = (aom_message){0};
}

int aom_wire_address(const char *path, struct sockaddr_un *address, aom_error *error)
{
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    size_t length = strlen(path);
    if (length == 0 || length >= sizeof address->sun_path)
        return aom_fail(error, ENAMETOOLONG, "a socket's path has 1 to %zu bytes, not %zu: \"%s\"",
                        sizeof address->sun_path - 1, length, path);
    memcpy(address->sun_path, path, length);
    return 0;
}

int aom_wire_flush(aom_wire *wire, aom_error *error)
{
    while (wire->sent < wire->length) {
        struct iovec rest = {wire->line + wire->sent, wire->length - wire->sent};
        struct msghdr packet = {.msg_iov = &rest, .msg_iovlen = 1};
        rights passed = {.bytes = {0}};
        size_t bytes = wire->late.descriptors * sizeof(int);
        if (bytes > 0) {
            passed.header.cmsg_len = CMSG_LEN(bytes);
            passed.header.cmsg_level = SOL_SOCKET;
            passed.header.cmsg_type = SCM_RIGHTS;
            memcpy(CMSG_DATA(&passed.header), wire->late.descriptor, bytes);
            packet.msg_control = &passed;
            packet.msg_controllen = CMSG_SPACE(bytes);
        }
        ssize_t sent = sendmsg(wire->socket, &packet, MSG_NOSIGNAL);
        if (sent < 0 && errno == EINTR)
            continue;
        if (sent < 0)
            return aom_fail_system(error, errno, "cannot send");
        wire->sent += (size_t)sent;
        aom_message_clear(&wire->late);
    }
    return 0;
}

int aom_wire_send(aom_wire *wire, aom_message *message, aom_error *error)
{
    aom_message_clear(&wire->late);
    wire->late = *message;
    *message = (aom_message){0};
    free(wire->line);
    /* In ASCII, so that no name steers the terminal of someone who talks to the socket by hand. */
    wire->line =
        json_dumps(wire->late.body, JSON_COMPACT | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(17));
    wire->sent = wire->length = 0;
    if (!wire->line)
        return aom_fail_memory(error);
    wire->length = strlen(wire->line) + 1;
    wire->line[wire->length - 1] = '\n';
    return aom_wire_flush(wire, error);
}

static int keep_descriptors(struct msghdr *packet, aom_message *kept, aom_error *error)
{
    bool too_many = false;
    for (struct cmsghdr *part = CMSG_FIRSTHDR(packet); part; part = CMSG_NXTHDR(packet, part)) {
        if (part->cmsg_level != SOL_SOCKET || part->cmsg_type != SCM_RIGHTS)
            continue;
        for (size_t at = 0; CMSG_LEN(at + sizeof(int)) <= part->cmsg_len; at += sizeof(int)) {
            int descriptor;
            memcpy(&descriptor, CMSG_DATA(part) + at, sizeof descriptor);
            too_many = kept->descriptors == AOM_MAX_DESCRIPTORS;
            if (too_many)
                close(descriptor);
            else
                kept->descriptor[kept->descriptors++] = descriptor;
        }
    }
    if (!too_many && !(packet->msg_flags & MSG_CTRUNC))
        return 0;
    if (kept->descriptors == AOM_MAX_DESCRIPTORS)
        return aom_fail(error, EMSGSIZE, "a message carries at most %d file descriptors",
                        AOM_MAX_DESCRIPTORS);
    return aom_fail(error, EMFILE,
                    "%s has run out of file descriptors; raise `ulimit -n` or LimitNOFILE=",
                    program_invocation_short_name);
}

static int make_room(aom_wire *wire, aom_error *error)
{
    if (wire->used < wire->room)
        return 0;
    if (wire->used >= wire->limit)
        return aom_fail(error, EMSGSIZE, "a line is longer than the limit of %zu bytes",
                        wire->limit);
    size_t room = aom_min_size(wire->room ? 2 * wire->room : 4096, wire->limit);
    char *buffer = realloc(wire->buffer, room);
    if (!buffer)
        return aom_fail_memory(error);
    wire->buffer = buffer;
    wire->room = room;
    return 0;
}

/* Never reads past the end of a line, or the next line's descriptors would be taken for its own. */
static int receive_more(aom_wire *wire, aom_error *error)
{
    struct iovec space = {wire->buffer + wire->used, wire->room - wire->used};
    ssize_t length = recv(wire->socket, space.iov_base, space.iov_len, MSG_PEEK);
    rights passed;
    struct msghdr packet = {.msg_iov = &space,
                            .msg_iovlen = 1,
                            .msg_control = &passed,
                            .msg_controllen = sizeof passed};
    if (length > 0) {
        const char *end = memchr(space.iov_base, '\n', (size_t)length);
        space.iov_len = (size_t)(end ? end + 1 - (char *)space.iov_base : length);
        length = recvmsg(wire->socket, &packet, MSG_CMSG_CLOEXEC);
    }
    if (length < 0)
        return errno == EINTR ? 0 : aom_fail_system(error, errno, "cannot receive");
    if (length == 0)
        return aom_fail(error, ECONNRESET, "the connection was closed");
    wire->used += (size_t)length;
    return keep_descriptors(&packet, &wire->early, error);
}

int aom_wire_gather(aom_wire *wire, aom_error *error)
{
    int code = 0;
    while (code == 0 && (wire->used == 0 || wire->buffer[wire->used - 1] != '\n')) {
        code = make_room(wire, error);
        if (code == 0)
            code = receive_more(wire, error);
    }
    return code;
}

int aom_wire_take(aom_wire *wire, aom_parser *parse, aom_message *message, aom_error *error)
{
    *message = wire->early;
    wire->early = (aom_message){0};
    int code = parse(wire->buffer, wire->used, &message->body, error);
    wire->used = 0;
    if (code != 0)
        aom_message_clear(message);
    return code;
}

void aom_wire_close(aom_wire *wire)
{
    close(wire->socket);
    aom_message_clear(&wire->early);
    aom_message_clear(&wire->late);
    free(wire->buffer);
    free(wire->line);
}
