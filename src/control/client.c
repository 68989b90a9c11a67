#include "control/client.h"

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

int aom_control_call(aom_control *control, aom_message *request, json_t **result, aom_error *error)
{
    *result = NULL;
    int code = aom_wire_send(&control->wire, request, error);
    aom_message_clear(request);
    aom_message reply = {0};
    /* A daemon that turns a client away says why before it hangs up. */
    if (code == 0 || code == EPIPE)
        code = aom_wire_receive(&control->wire, &reply, error);
    if (code != 0)
        return aom_fail_within(error, code, "no answer from aomatmuld at %s",
                               control->address.sun_path);
    code = read_reply(reply.body, result, error);
    aom_message_clear(&reply);
    return code;
}

static int call_for_text(aom_control *control, aom_message *request, char **reply, aom_error *error)
{
    json_t *result = NULL;
    int code = aom_control_call(control, request, &result, error);
    if (reply) {
        *reply = code == 0 ? json_dumps(result, JSON_COMPACT) : NULL;
        if (code == 0 && !*reply)
            code = aom_fail_memory(error);
    }
    json_decref(result);
    return code;
}

int aom_control_status(aom_control *control, const char *loop, char **reply, aom_error *error)
{
    aom_message request = aom_request_create("status", loop);
    return call_for_text(control, &request, reply, error);
}

int aom_control_load(aom_control *control, const char *loop, const char *key,
                     const aom_array *array, aom_orientation orientation, char **reply,
                     aom_error *error)
{
    aom_message request = aom_request_create("load", loop);
    int code = aom_request_add_array(&request, key, array, orientation, error);
    if (code == 0)
        return call_for_text(control, &request, reply, error);
    aom_message_clear(&request);
    if (reply)
        *reply = NULL;
    return code;
}
