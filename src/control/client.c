#include "control/client.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "array/fit.h"
#include "control/parcel.h"

struct aom_control {
    aom_wire wire;
    struct sockaddr_un address;
};

static const char *remedy(int code)
{
    if (code == EACCES)
        return " (this user must be in the socket's group)";
    return code == ENOENT || code == ECONNREFUSED ? " (is it running, and is this its socket?)"
                                                  : "";
}

int aom_control_connect(const char *socket_path, aom_control **control, aom_error *error)
{
    *control = NULL;
    const char *path = socket_path ? socket_path : AOM_DEFAULT_SOCKET;
    struct sockaddr_un address;
    int code = aom_wire_address(path, &address, error);
    if (code != 0)
        return code;
    int connection = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (connection < 0)
        return aom_fail_system(error, errno, "cannot make a socket");
    if (connect(connection, (struct sockaddr *)&address, sizeof address) != 0) {
        code = errno;
        close(connection);
        return aom_fail_system(error, code, "cannot reach aomatmuld at %s%s", path, remedy(code));
    }
    *control = malloc(sizeof **control);
    if (!*control) {
        close(connection);
        return aom_fail_memory(error);
    }
    **control = (aom_control){{.socket = connection, .limit = AOM_MAX_REPLY_BYTES}, address};
    return 0;
}

void aom_control_close(aom_control *control)
{
    if (control)
        aom_wire_close(&control->wire);
    free(control);
}

aom_message aom_request_create(const char *command, const char *loop)
{
    aom_message request = {.body = json_pack("{s:s}", "command", command)};
    if (loop)
        json_object_set_new(request.body, "loop", aom_json_text(loop));
    return request;
}

int aom_request_add_array(aom_message *request, const char *key, const aom_array *array,
                          aom_orientation orientation, aom_error *error)
{
    if ((unsigned)orientation > AOM_INPUTS_FIRST)
        return aom_fail(error, EINVAL, "%d is not an orientation", (int)orientation);
    if (request->descriptors == AOM_MAX_DESCRIPTORS)
        return aom_fail(error, EINVAL, "one change has at most %d arrays", AOM_MAX_DESCRIPTORS);
    if (request->descriptors == 0)
        json_object_set_new(request->body, "arrays", json_array());
    json_t *label = json_pack("{s:o, s:s}", "key", aom_json_text(key), "orientation",
                              aom_orientation_names[orientation]);
    if (json_array_append_new(json_object_get(request->body, "arrays"), label) != 0)
        return aom_fail_memory(error);
    int code = aom_parcel_pack(array, label, &request->descriptor[request->descriptors], error);
    request->descriptors += code == 0;
    return code;
}

int aom_request_add_descriptor(aom_message *request, int descriptor, aom_error *error)
{
    if (request->descriptors == AOM_MAX_DESCRIPTORS)
        return aom_fail(error, EINVAL, "a request has at most %d descriptors", AOM_MAX_DESCRIPTORS);
    int copy = fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
    if (copy < 0)
        return aom_fail_system(error, errno, "cannot pass descriptor %d", descriptor);
    request->descriptor[request->descriptors++] = copy;
    return 0;
}

static int no_answer(const aom_control *control, int code, aom_error *error)
{
    return aom_fail_within(error, code, "no answer from aomatmuld at %s",
                           control->address.sun_path);
}

int aom_control_send(aom_control *control, aom_message *request, aom_error *error)
{
    int code = aom_wire_send(&control->wire, request, error);
    /* A daemon that turns a client away says why before it hangs up. */
    return code == 0 || code == EPIPE ? 0 : no_answer(control, code, error);
}

int aom_control_socket(const aom_control *control)
{
    return control->wire.socket;
}

void aom_control_cancel(aom_control *control)
{
    shutdown(control->wire.socket, SHUT_WR);
}

static int read_reply(const json_t *reply, json_t **result, aom_error *error)
{
    if (json_is_true(json_object_get(reply, "ok"))) {
        *result = json_incref(json_object_get(reply, "result"));
        return *result ? 0 : aom_fail(error, EPROTO, "the daemon's reply has no result");
    }
    const char *message = json_string_value(json_object_get(reply, "error"));
    int code = aom_nonzero((int)json_integer_value(json_object_get(reply, "code")));
    return aom_fail(error, code, "%s", message ? message : "the daemon refused, without a reason");
}

int aom_control_receive(aom_control *control, aom_message *result, aom_progress *progress,
                        aom_error *error)
{
    *result = (aom_message){0};
    int code = aom_wire_gather(&control->wire, error);
    if (code == 0)
        code = aom_wire_take(&control->wire, aom_parse_reply, result, error);
    if (code != 0)
        return no_answer(control, code, error);
    json_t *line = result->body;
    const json_t *counts = json_object_get(line, "progress");
    result->body = NULL;
    if (counts)
        *progress = (aom_progress){json_integer_value(json_object_get(counts, "done")),
                                   json_integer_value(json_object_get(counts, "total"))};
    else
        code = read_reply(line, &result->body, error);
    if (!result->body)
        aom_message_clear(result);
    json_decref(line);
    return code;
}

int aom_result_open_array(const aom_message *result, aom_array *array, aom_error *error)
{
    const json_t *label = json_array_get(json_object_get(result->body, "arrays"), 0);
    *array = (aom_array){0};
    if (!label || result->descriptors == 0)
        return aom_fail(error, EPROTO, "the daemon's reply has no array");
    return aom_parcel_open(label, result->descriptor[0], array, error);
}
