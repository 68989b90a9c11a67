/* take-reference, measure-response, measure-delay and record. */
#include <poll.h>
#include <string.h>

#include "base/clock.h"
#include "base/log.h"
#include "control/parcel.h"
#include "daemon/call.h"
#include "loop/probe/probe.h"

#define MOST_FRAMES UINT64_C(1000000000000)

static bool report(void *context, uint64_t done, uint64_t total)
{
    const aom_call *call = context;
    return aom_request_progress(call->request, done, total);
}

static int make_onlooker(aom_call *call, aom_onlooker *onlooker, aom_error *error)
{
    double seconds = 10;
    int code = aom_field_real(call->body, "timeout", 1e-3, 1e6, &seconds, error);
    *onlooker = (aom_onlooker){report, call, (int64_t)(seconds * AOM_SECOND)};
    return code;
}

static int read_amplitude(const aom_call *call, double *amplitude, aom_error *error)
{
    if (!json_object_get(call->body, "amplitude"))
        return aom_fail(error, EINVAL, "a measurement needs its `amplitude`");
    return aom_field_real(call->body, "amplitude", 1e-30, 1e30, amplitude, error);
}

static int load_reference(aom_call *call, const aom_array *reference, aom_error *error)
{
    aom_amendment amendment;
    aom_ingredient *ingredient = NULL;
    int code = aom_amendment_begin(&amendment, call->member, error);
    if (code == 0)
        code = aom_ingredient_copy(AOM_KEY_REFERENCE, reference, &ingredient, error);
    if (code == 0) {
        aom_recipe_put(amendment.change.recipe, AOM_KEY_REFERENCE, ingredient,
                       AOM_ORIENTATION_AUTO);
        code = aom_amendment_apply(&amendment, &call->author, error);
    }
    aom_amendment_end(&amendment);
    return code;
}

int aom_command_take_reference(aom_call *call, aom_error *error)
{
    aom_onlooker onlooker;
    aom_array reference = {0};
    uint64_t frames = 100;
    int code = make_onlooker(call, &onlooker, error);
    if (code == 0)
        code = aom_field_count(call->body, "frames", 1, MOST_FRAMES, &frames, error);
    if (code == 0)
        code = aom_take_reference(call->member->loop, frames, &onlooker, &reference, error);
    if (code == 0)
        code = load_reference(call, &reference, error);
    aom_array_free(&reference);
    return code;
}

static const char *const methods[] = {"push-pull", "hadamard", NULL};

static int read_plan(const aom_call *call, aom_response_plan *plan, aom_array *modes,
                     aom_error *error)
{
    int method = 0;
    size_t arrays = 0;
    const char *key = "modes";
    *plan = (aom_response_plan){.frames = 4, .settle = 4};
    int code = read_amplitude(call, &plan->amplitude, error);
    if (code == 0)
        code = aom_field_choice(call->body, "method", methods, &method, error);
    if (code == 0)
        code = aom_field_count(call->body, "frames", 1, MOST_FRAMES, &plan->frames, error);
    if (code == 0)
        code = aom_field_count(call->body, "settle", 0, MOST_FRAMES, &plan->settle, error);
    if (code == 0)
        code = aom_call_count_arrays(call, &arrays, error);
    if (code == 0 && arrays > 0)
        code = aom_call_open_array(call, 0, &key, modes, &plan->orientation, error);
    if (code == 0 && (arrays > 1 || strcmp(key, "modes") != 0))
        code = aom_fail(error, EINVAL, "the only array that a measurement takes is `modes`");
    plan->hadamard = method == 1;
    plan->modes = arrays > 0 ? modes : NULL;
    return code;
}

static void log_measurement(const aom_call *call, int code, const aom_error *error)
{
    aom_log(code != 0 ? AOM_LOG_WARNING : AOM_LOG_INFO, "loop \"%s\": %s for user %u: %s",
            call->member->name, call->author.command, call->author.uid,
            code != 0 ? error->message : "done");
}

static int send_response(aom_message *reply, const aom_response_plan *plan,
                         const aom_response *response, aom_error *error)
{
    json_t *label = json_pack("{s:s}", "key", "response");
    reply->body = json_pack("{s:[o], s:s, s:I, s:I, s:b, s:f, s:I, s:I}", "arrays", label, "method",
                            methods[plan->hadamard], "frames", (json_int_t)plan->frames, "settle",
                            (json_int_t)plan->settle, "normalize", response->normalize, "amplitude",
                            response->amplitude, "limited", (json_int_t)response->limited, "pinned",
                            (json_int_t)response->pinned);
    int code = reply->body ? aom_parcel_pack(&response->matrix, label, reply->descriptor, error)
                           : aom_fail_memory(error);
    reply->descriptors = code == 0;
    return code;
}

int aom_command_measure_response(aom_call *call, aom_error *error)
{
    aom_onlooker onlooker;
    aom_response_plan plan;
    aom_array modes = {0};
    aom_response response = {0};
    int code = make_onlooker(call, &onlooker, error);
    if (code == 0)
        code = read_plan(call, &plan, &modes, error);
    if (code == 0)
        code = aom_measure_response(call->member->loop, &plan, &onlooker, &response, error);
    if (code == 0)
        code = send_response(call->reply, &plan, &response, error);
    log_measurement(call, code, error);
    aom_parcel_close(&modes);
    aom_array_free(&response.matrix);
    return code;
}

int aom_command_measure_delay(aom_call *call, aom_error *error)
{
    aom_onlooker onlooker;
    aom_delay delay = {.frames = 16, .repeats = 10};
    int code = make_onlooker(call, &onlooker, error);
    if (code == 0)
        code = read_amplitude(call, &delay.amplitude, error);
    if (code == 0)
        code = aom_field_count(call->body, "frames", 4, AOM_MAX_DELAY_FRAMES, &delay.frames, error);
    if (code == 0)
        code = aom_field_count(call->body, "repeats", 2, 1000000, &delay.repeats, error);
    if (code == 0)
        code = aom_measure_delay(call->member->loop, &onlooker, &delay, error);
    log_measurement(call, code, error);
    if (code != 0)
        return code;
    json_t *steps = json_array();
    for (size_t i = 0; i < delay.frames; i++)
        json_array_append_new(steps, json_real(delay.step_response[i]));
    call->reply->body = json_pack("{s:f, s:f, s:o}", "delay_frames", delay.delay, "amplitude",
                                  delay.amplitude, "step_response", steps);
    return call->reply->body ? 0 : aom_fail_memory(error);
}

/* A pipe that is never read would keep one of the loop's few taps, and its ring, for good. */
typedef struct pipe_watch {
    const aom_call *call;
    int64_t patience, deadline;
    uint64_t done;
    bool clogged;
} pipe_watch;

static bool report_unless_clogged(void *context, uint64_t done, uint64_t total)
{
    pipe_watch *watch = context;
    const aom_request *request = watch->call->request;
    struct pollfd pipe = {request->message.descriptor[0], POLLOUT, 0};
    if (watch->deadline == 0 || done != watch->done || poll(&pipe, 1, 0) != 0)
        watch->deadline = aom_later(aom_now(), watch->patience);
    watch->done = done;
    watch->clogged = watch->clogged || aom_now() > watch->deadline;
    return !watch->clogged && aom_request_progress(request, done, total);
}

static int record_into_pipe(const aom_call *call, uint64_t frames, int64_t timeout, uint64_t *sent,
                            aom_error *error)
{
    pipe_watch watch = {.call = call, .patience = timeout};
    aom_onlooker onlooker = {report_unless_clogged, &watch, timeout};
    int code = aom_record_frames(call->member->loop, frames, call->request->message.descriptor[0],
                                 &onlooker, sent, error);
    if (code == 0 || !watch.clogged)
        return code;
    return aom_fail(error, ETIMEDOUT,
                    "the recording's pipe was not read for %g seconds; for a slower reader, raise "
                    "the timeout",
                    (double)timeout / AOM_SECOND);
}

int aom_command_record(aom_call *call, aom_error *error)
{
    const aom_message *message = &call->request->message;
    aom_onlooker onlooker;
    uint64_t frames = 0, sent = 0;
    int code = make_onlooker(call, &onlooker, error);
    if (code == 0 && (message->descriptors != 1 || !json_object_get(call->body, "frames")))
        code = aom_fail(error, EINVAL, "a recording needs `frames`, and a pipe's descriptor");
    if (code == 0)
        code = aom_field_count(call->body, "frames", 1, MOST_FRAMES, &frames, error);
    if (code == 0)
        code = record_into_pipe(call, frames, onlooker.timeout, &sent, error);
    if (code != 0 && sent == 0)
        return code;
    call->reply->body = json_pack("{s:I, s:o*}", "frames", (json_int_t)sent, "ended",
                                  code != 0 ? aom_json_text(error->message) : NULL);
    return call->reply->body ? 0 : aom_fail_memory(error);
}
