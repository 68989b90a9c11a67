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

static int send_line(int socket, char *line, size_t length, const aom_message *message,
                     aom_error *error)
{
    struct iovec rest = {line, length};
    struct msghdr packet = {.msg_iov = &rest, .msg_iovlen = 1};
    rights passed = {.bytes = {0}};
    if (message->descriptors > 0) {
        size_t bytes = message->descriptors * sizeof(int);
        passed.header.cmsg_len = CMSG_LEN(bytes);
        passed.header.cmsg_level = SOL_SOCKET;
        passed.header.cmsg_type = SCM_RIGHTS;
        memcpy(CMSG_DATA(&passed.header), message->descriptor, bytes);
        packet.msg_control = &passed;
        packet.msg_controllen = CMSG_SPACE(bytes);
    }
    while (rest.iov_len > 0) {
        ssize_t sent = sendmsg(socket, &packet, MSG_NOSIGNAL);
        if (sent < 0 && errno == EINTR)
            continue;
        if (sent < 0)
            return aom_fail_system(error, errno, "cannot send");
        rest = (struct iovec){(char *)rest.iov_base + sent, rest.iov_len - (size_t)sent};
        packet.msg_control = NULL;
        packet.msg_controllen = 0;
    }
    return 0;
}

int aom_wire_send(aom_wire *wire, const aom_message *message, aom_error *error)
{
    char *line = json_dumps(message->body, JSON_COMPACT | JSON_REAL_PRECISION(17));
    if (!line)
        return aom_fail_memory(error);
    size_t length = strlen(line);
    line[length] = '\n';
    int code = send_line(wire->socket, line, length + 1, message, error);
    free(line);
    return code;
}

/* False if there were too many. */
static bool keep_descriptors(struct msghdr *packet, aom_message *kept)
{
    bool all = !(packet->msg_flags & MSG_CTRUNC);
    for (struct cmsghdr *part = CMSG_FIRSTHDR(packet); part; part = CMSG_NXTHDR(packet, part)) {
        if (part->cmsg_level != SOL_SOCKET || part->cmsg_type != SCM_RIGHTS)
            continue;
        for (size_t at = 0; CMSG_LEN(at + sizeof(int)) <= part->cmsg_len; at += sizeof(int)) {
            int descriptor;
            memcpy(&descriptor, CMSG_DATA(part) + at, sizeof descriptor);
            all = all && kept->descriptors < AOM_MAX_DESCRIPTORS;
            if (all)
                kept->descriptor[kept->descriptors++] = descriptor;
            else
                close(descriptor);
        }
    }
    return all;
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
    if (!keep_descriptors(&packet, &wire->early))
        return aom_fail(error, EMSGSIZE, "a message carries at most %d file descriptors",
                        AOM_MAX_DESCRIPTORS);
    return 0;
}

int aom_wire_receive(aom_wire *wire, aom_message *message, aom_error *error)
{
    *message = (aom_message){0};
    for (wire->used = 0; wire->used == 0 || wire->buffer[wire->used - 1] != '\n';) {
        int code = make_room(wire, error);
        if (code == 0)
            code = receive_more(wire, error);
        if (code != 0)
            return code;
    }
    *message = wire->early;
    wire->early = (aom_message){0};
    json_error_t problem;
    message->body = json_loadb(wire->buffer, wire->used, JSON_REJECT_DUPLICATES, &problem);
    if (json_is_object(message->body))
        return 0;
    int code = aom_fail(error, EBADMSG, "the line is not a JSON object: %s",
                        message->body ? "it is a list" : problem.text);
    aom_message_clear(message);
    return code;
}

void aom_wire_close(aom_wire *wire)
{
    close(wire->socket);
    aom_message_clear(&wire->early);
    free(wire->buffer);
}
