#include "daemon/commands.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include <aomatmul/version.h>

#include "array/fit.h"
#include "array/shape.h"
#include "base/log.h"
#include "base/names.h"
#include "control/parcel.h"
#include "daemon/daemon.h"
#include "loop/keys.h"

static int choose(const json_t *object, const char *field, const char *const *names, int *choice,
                  aom_error *error)
{
    const char *word = json_string_value(json_object_get(object, field));
    int code = aom_name_find(names, word ? word : "", choice, error);
    return code != 0 ? aom_fail_within(error, code, "%s", field) : 0;
}

static int find_loop(const aom_daemon *daemon, const json_t *request, aom_loop **loop,
                     aom_error *error)
{
    const char *names[AOM_MAX_LOOPS + 1] = {0};
    for (size_t i = 0; i < daemon->loops; i++)
        names[i] = aom_loop_name(daemon->loop[i]);
    int index = 0;
    if (choose(request, "loop", names, &index, error) != 0)
        return error->code = ENOENT;
    *loop = daemon->loop[index];
    return 0;
}

static int status(aom_daemon *daemon, const aom_request *request, json_t **result, aom_error *error)
{
    aom_loop *only = NULL;
    const json_t *body = request->message.body;
    int code = json_object_get(body, "loop") ? find_loop(daemon, body, &only, error) : 0;
    if (code != 0)
        return code;
    json_t *loops = json_array();
    for (size_t i = 0; i < daemon->loops; i++)
        if (!only || only == daemon->loop[i])
            json_array_append_new(loops, aom_loop_status(daemon->loop[i]));
    *result = json_pack("{s:s, s:i, s:o, s:o}", "version", AOM_VERSION, "pid", (int)getpid(),
                        "shm_dir", aom_json_text(daemon->config.shm_dir), "loops", loops);
    return 0;
}

static int unpack_array(const json_t *label, int descriptor, aom_array *arrays, aom_change *change,
                        aom_error *error)
{
    int key = 0, orientation = AOM_ORIENTATION_AUTO;
    int code = choose(label, "key", aom_array_key_names, &key, error);
    if (code == 0 && change->array[key])
        code = aom_fail(error, EINVAL, "the %s is given twice", aom_array_key_names[key]);
    if (code == 0 && json_object_get(label, "orientation"))
        code = choose(label, "orientation", aom_orientation_names, &orientation, error);
    if (code == 0)
        code = aom_parcel_open(label, descriptor, &arrays[key], error);
    if (code != 0)
        return code;
    change->array[key] = &arrays[key];
    if (key == AOM_KEY_MATRIX)
        change->orientation = orientation;
    return 0;
}

static int unpack(const aom_message *message, aom_array *arrays, aom_change *change,
                  aom_error *error)
{
    const json_t *labels = json_object_get(message->body, "arrays");
    size_t count = json_array_size(labels);
    if (count == 0 || count != message->descriptors)
        return aom_fail(error, EINVAL,
                        "a load needs `arrays`, and a descriptor for each; this has %zu and %zu",
                        count, message->descriptors);
    int code = 0;
    for (size_t i = 0; code == 0 && i < count; i++)
        code =
            unpack_array(json_array_get(labels, i), message->descriptor[i], arrays, change, error);
    return code;
}

static int load(aom_daemon *daemon, const aom_request *request, json_t **result, aom_error *error)
{
    aom_loop *loop = NULL;
    aom_array arrays[AOM_ARRAY_KEYS] = {0};
    aom_change change = {0};
    int code = find_loop(daemon, request->message.body, &loop, error);
    if (code == 0)
        code = unpack(&request->message, arrays, &change, error);
    if (code == 0)
        code = aom_loop_change(loop, &change, error);
    for (int key = 0; key < AOM_ARRAY_KEYS; key++) {
        if (code == 0 && change.array[key])
            aom_log(AOM_LOG_INFO, "loop \"%s\": user %u loaded a new %s of shape %s",
                    aom_loop_name(loop), request->sender.uid, aom_array_key_names[key],
                    aom_shape_format(&arrays[key].shape).text);
        aom_parcel_close(&arrays[key]);
    }
    if (code == 0)
        *result = aom_loop_status(loop);
    return code;
}

int aom_daemon_answer(void *context, const aom_request *request, json_t **result, aom_error *error)
{
    static const char *const names[] = {"status", "load", NULL};
    static __typeof__(status) *const commands[] = {status, load};
    int index = 0;
    int code = choose(request->message.body, "command", names, &index, error);
    return code != 0 ? code : commands[index](context, request, result, error);
}
