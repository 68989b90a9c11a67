#include "fuzz/site.h"

#include <stdlib.h>
#include <string.h>

#include "array/array.h"
#include "array/json.h"
#include "base/node.h"
#include "control/parcel.h"
#include "daemon/commands.h"

static void create_stream(const char *name, aom_shape shape, const float *pixels)
{
    aom_error error;
    aom_stream *stream;
    aom_stream_spec spec = {AOM_FLOAT32, shape, .replace = true};
    require_ok(aom_stream_create(fuzz_path("").text, name, &spec, &stream, &error));
    require_ok(aom_stream_write(stream, pixels, NULL, &error));
    aom_stream_close(stream);
}

void site_furnish(void)
{
    static const char configuration[] =
        "socket = \"socket\"; state_dir = \"state\";\n"
        "loops = ({ name = \"ho\"; input = \"in\"; output = \"out\"; matrix = \"cm.npy\";\n"
        "           devices = [\"cpu\"]; isa = \"portable\"; alpha = 0.5; ramp_time = 0; });\n";
    fuzz_write(fuzz_path("site.conf").text, configuration, strlen(configuration));
    float values[24];
    for (size_t i = 0; i < COUNT(values); i++)
        values[i] = (float)(i * i % 7 + 1) / 8;
    aom_error error;
    require_ok(aom_array_save(fuzz_path("cm.npy").text,
                              &(aom_array){AOM_FLOAT32, {2, {4, 6}}, values}, &error));
    create_stream("in", (aom_shape){2, {2, 3}}, values);
    create_stream("out", (aom_shape){2, {2, 2}}, values);
}

aom_path_text site_state_file(const char *name)
{
    return aom_path_format("%s/ho/%s", fuzz_path("state").text, name);
}

aom_daemon *site_start(void)
{
    aom_error error = {0};
    aom_daemon *daemon = calloc(1, sizeof *daemon);
    require(daemon);
    pthread_mutex_init(&daemon->lock, NULL);
    pthread_mutex_init(&daemon->reloading, NULL);
    daemon->config_path = strdup(fuzz_path("site.conf").text);
    require_ok(aom_config_read(daemon->config_path, &daemon->config, &error));
    require_ok(aom_devices_create(&daemon->site.devices, &error));
    daemon->site.directory = daemon->config.shm_dir;
    int code = aom_member_create(daemon->member, &daemon->site, &daemon->config, 0,
                                 &(aom_placement){.node = {AOM_ANY_NODE}}, false, &error);
    if (code != 0) {
        require_refusal(code, &error, "--reset-state");
        site_stop(daemon);
        return NULL;
    }
    daemon->members = 1;
    daemon->ready = true;
    aom_member_settle(daemon->member);
    return daemon;
}

void site_stop(aom_daemon *daemon)
{
    if (daemon->members > 0)
        aom_member_destroy(daemon->member);
    aom_devices_destroy(daemon->site.devices);
    aom_config_free(&daemon->config);
    free((char *)daemon->config_path);
    free(daemon);
}

/* A label that makes no small array gets one that it does not describe. */
static int pack(const json_t *label, fuzz_bytes filling)
{
    char data[1024];
    for (size_t i = 0; i < sizeof data; i++)
        data[i] = (char)(filling.size > 0 ? filling.data[i % filling.size] : '<' + i / 8 % 3);
    aom_error error;
    aom_array array = {.data = data};
    const char *type = json_string_value(json_object_get(label, "type"));
    size_t bytes;
    if (!type || aom_type_from_name(type, &array.type, NULL) != 0 ||
        aom_shape_from_json(json_object_get(label, "shape"), &array.shape, NULL) != 0 ||
        aom_array_bytes(array.type, &array.shape, &bytes, NULL) != 0 || bytes > sizeof data)
        array = (aom_array){AOM_FLOAT32, {1, {6}}, data};
    int descriptor;
    json_t *unused = json_object();
    require_ok(aom_parcel_pack(&array, unused, &descriptor, &error));
    json_decref(unused);
    return descriptor;
}

json_t *site_ask(aom_daemon *daemon, json_t *body, fuzz_bytes filling)
{
    aom_error error = {0};
    aom_request request = {.message.body = json_incref(body)};
    aom_message *message = &request.message, reply = {0};
    const json_t *labels = json_object_get(body, "arrays");
    for (size_t i = 0; i < json_array_size(labels) && i < AOM_MAX_DESCRIPTORS; i++)
        message->descriptor[message->descriptors++] = pack(json_array_get(labels, i), filling);
    int code = aom_daemon_answer(daemon, &request, &reply, &error);
    if (code != 0)
        require_refusal(code, &error, "");
    else
        require(json_dumpb(reply.body, NULL, 0, JSON_ENSURE_ASCII) > 0);
    json_t *result = code == 0 ? json_incref(reply.body) : NULL;
    aom_message_clear(message);
    aom_message_clear(&reply);
    return result;
}

json_t *site_parameters(aom_daemon *daemon)
{
    json_t *status = aom_loop_status(daemon->member->loop);
    json_t *parameters = json_pack(
        "{s:O, s:O, s:O}", "settings", json_object_get(status, "settings"), "overrides",
        json_object_get(status, "overrides"), "checksum", json_object_get(status, "checksum"));
    require(parameters);
    json_decref(status);
    return parameters;
}

void require_same_json(const json_t *one, const json_t *other)
{
    if (!json_equal(one, other))
        fuzz_fail(__FILE__, __LINE__, json_dumps(one, JSON_ENCODE_ANY),
                  json_dumps(other, JSON_ENCODE_ANY));
}
