/* Whole requests, from sending to the result. */
#include <stdlib.h>

#include "array/convert.h"
#include "control/client.h"
#include "control/parcel.h"

static int exchange(aom_control *control, aom_message *request, const aom_call *call,
                    aom_message *result, aom_error *error)
{
    *result = (aom_message){0};
    int code = aom_control_send(control, request, error);
    while (code == 0 && !result->body) {
        aom_progress progress = {0};
        code = aom_control_receive(control, result, &progress, error);
        if (code == 0 && !result->body && call->progress &&
            !call->progress(call->context, progress))
            aom_control_cancel(control);
    }
    return code;
}

int aom_control_call(aom_control *control, aom_message *request, json_t **result, aom_error *error)
{
    aom_message reply;
    int code = exchange(control, request, &(aom_call){0}, &reply, error);
    *result = json_incref(reply.body);
    aom_message_clear(&reply);
    return code;
}

static int attach(aom_message *request, const aom_call *call, aom_error *error)
{
    int code = 0;
    for (size_t i = 0; code == 0 && i < call->array_count; i++)
        code = aom_request_add_array(request, call->arrays[i].key, call->arrays[i].array,
                                     call->arrays[i].orientation, error);
    for (size_t i = 0; code == 0 && i < call->descriptor_count; i++)
        code = aom_request_add_descriptor(request, call->descriptors[i], error);
    return code;
}

static int copy_array(const aom_message *result, aom_array *copy, aom_error *error)
{
    aom_array mapped;
    int code = aom_result_open_array(result, &mapped, error);
    if (code == 0)
        code = aom_array_convert(&mapped, mapped.type, copy, error);
    aom_parcel_close(&mapped);
    return code;
}

/* Takes over the request. */
static int call_for_text(aom_control *control, aom_message request, const aom_call *call,
                         char **reply, aom_error *error)
{
    aom_message result = {0};
    char *text = NULL;
    int code = attach(&request, call, error);
    if (code == 0)
        code = exchange(control, &request, call, &result, error);
    if (code == 0 && reply && !(text = json_dumps(result.body, JSON_COMPACT)))
        code = aom_fail_memory(error);
    if (code == 0 && call->returned && result.descriptors > 0)
        code = copy_array(&result, call->returned, error);
    if (code != 0)
        free(text);
    if (reply)
        *reply = code == 0 ? text : NULL;
    aom_message_clear(&request);
    aom_message_clear(&result);
    return code;
}

int aom_control_request(aom_control *control, const aom_call *call, char **reply, aom_error *error)
{
    if (reply)
        *reply = NULL;
    if (call->returned)
        *call->returned = (aom_array){0};
    json_error_t problem;
    json_t *body = json_loads(call->json, JSON_REJECT_DUPLICATES, &problem);
    if (json_is_object(body))
        return call_for_text(control, (aom_message){.body = body}, call, reply, error);
    int code = aom_fail(error, EINVAL, "the request is not a JSON object: %s",
                        body ? "it is a list" : problem.text);
    json_decref(body);
    return code;
}

int aom_control_status(aom_control *control, const char *loop, char **reply, aom_error *error)
{
    return call_for_text(control, aom_request_create("status", loop), &(aom_call){0}, reply, error);
}

int aom_control_load(aom_control *control, const char *loop, const char *key,
                     const aom_array *array, aom_orientation orientation, char **reply,
                     aom_error *error)
{
    aom_call call = {.arrays = &(aom_keyed_array){key, array, orientation}, .array_count = 1};
    return call_for_text(control, aom_request_create("load", loop), &call, reply, error);
}
