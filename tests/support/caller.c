#include "support/caller.h"

#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include "control/wire.h"

static int make_line(const scene *self, struct sockaddr_un *address)
{
    aom_error error;
    assert_ok(aom_wire_address(self->daemon.socket.text, address, &error));
    int line = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    struct timeval patience = {.tv_sec = PATIENCE / AOM_SECOND};
    assert_int_equal(setsockopt(line, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience), 0);
    assert_int_equal(setsockopt(line, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience), 0);
    return line;
}

int dial(const scene *self)
{
    struct sockaddr_un address;
    int line = make_line(self, &address);
    assert_int_equal(connect(line, (struct sockaddr *)&address, sizeof address), 0);
    return line;
}

int dial_as_another(const scene *self)
{
    struct sockaddr_un address;
    int line = make_line(self, &address);
    pid_t child = fork();
    if (child == 0)
        _exit(connect(line, (struct sockaddr *)&address, sizeof address) != 0);
    must_succeed(child);
    return line;
}

void dial_many(const scene *self, int *lines, size_t count)
{
    for (size_t i = 0; i < count; i++)
        lines[i] = dial(self);
}

void close_all(const int *descriptors, size_t count)
{
    for (size_t i = 0; i < count; i++)
        close(descriptors[i]);
}

void require_descriptors(size_t count)
{
    struct rlimit limit;
    assert_int_equal(getrlimit(RLIMIT_NOFILE, &limit), 0);
    limit.rlim_cur = count;
    if (setrlimit(RLIMIT_NOFILE, &limit) != 0)
        skip_because("this host allows too few file descriptors");
}

int memory_file(const void *bytes, size_t size, int seals)
{
    int file = memfd_create("test", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    assert_int_equal(ftruncate(file, (off_t)size), 0);
    if (bytes)
        assert_int_equal(write(file, bytes, size), size);
    assert_int_equal(fcntl(file, F_ADD_SEALS, seals), 0);
    return file;
}

void say(int line, const char *text)
{
    assert_int_equal(send(line, text, strlen(text), MSG_NOSIGNAL), strlen(text));
}

bool say_with_copies(int line, const char *text, int file, size_t copies)
{
    union {
        struct cmsghdr header;
        char bytes[CMSG_SPACE(200 * sizeof file)];
    } rights = {.header = {CMSG_LEN(copies * sizeof file), SOL_SOCKET, SCM_RIGHTS}};
    assert_in_range(copies, 1, 200);
    for (size_t i = 0; i < copies; i++)
        memcpy(CMSG_DATA(&rights.header) + i * sizeof file, &file, sizeof file);
    struct msghdr packet = {.msg_iov = &(struct iovec){(char *)text, strlen(text)},
                            .msg_iovlen = 1,
                            .msg_control = &rights,
                            .msg_controllen = CMSG_SPACE(copies * sizeof file)};
    return sendmsg(line, &packet, MSG_NOSIGNAL) == (ssize_t)strlen(text);
}

void say_with(int line, const char *text, int file)
{
    assert_true(say_with_copies(line, text, file, 1));
    close(file);
}

static json_t *hear_line(int line)
{
    char text[65536];
    size_t length = 0;
    for (const char *end = NULL; !end;) {
        ssize_t count = recv(line, text + length, sizeof text - length, MSG_PEEK);
        assert_true(count > 0);
        end = memchr(text + length, '\n', (size_t)count);
        count = end ? end + 1 - (text + length) : count;
        assert_int_equal(recv(line, text + length, (size_t)count, 0), count);
        length += (size_t)count;
    }
    for (size_t i = 0; i + 1 < length; i++)
        assert_in_range(text[i], ' ', 0x7f);
    json_t *value = json_loadb(text, length, 0, NULL);
    assert_non_null(value);
    return value;
}

json_t *hear_reply(int line)
{
    for (;;) {
        json_t *reply = hear_line(line);
        if (!json_object_get(reply, "progress"))
            return reply;
        json_decref(reply);
    }
}

void hear(int line, const char *refusal)
{
    json_t *reply = hear_reply(line);
    if (json_object_get(reply, "ok") != json_boolean(!refusal))
        fail_because("expected %s, not %s", refusal ? refusal : "success", json_dumps(reply, 0));
    if (refusal)
        assert_contains(json_string_value(json_object_get(reply, "error")), refusal);
    json_decref(reply);
}

void hear_the_end(int line)
{
    ssize_t count = recv(line, &(char){0}, 1, 0);
    assert_true(count == 0 || (count < 0 && errno == ECONNRESET));
    close(line);
}
