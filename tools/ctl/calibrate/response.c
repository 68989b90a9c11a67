/* `measure-response`, and its file. */
#include <string.h>

#include "array/shape.h"
#include "base/log.h"
#include "control/parcel.h"
#include "ctl/calibrate/amplitude.h"
#include "ctl/change/files.h"
#include "ctl/collect.h"
#include "ctl/fields.h"
#include "ctl/options.h"
#include "ctl/origin.h"
#include "kit/print.h"

enum {
    HEADER_ROOM = 3 * 2880, /* with the padding after the data */
};

int ctl_check_response(ctl_session *session, char **words, aom_error *error)
{
    (void)words;
    if (ctl_has(session->options, "orientation") && !ctl_has(session->options, "modes"))
        return aom_fail(error, EINVAL, "--orientation is for --modes");
    return 0;
}

/* *pokes is the number of modes or actuators, if that is known. */
static int add_modes(const ctl_session *session, const json_t *loop, aom_message *request,
                     size_t *pokes, aom_error *error)
{
    aom_matrix_job job = {.outputs = ctl_side_of(loop, "output"),
                          .orientation =
                              ctl_orientation_named(ctl_text_at(session->options, "orientation"))};
    *pokes = aom_shape_count(&job.outputs.shape);
    if (!ctl_has(session->options, "modes"))
        return 0;
    aom_reading reading = {0};
    int code = ctl_add_matrix(request, "modes", ctl_text_at(session->options, "modes"), &job,
                              &reading, error);
    if (*pokes > 0)
        *pokes = aom_shape_count(&reading.shape) / *pokes;
    return code;
}

static void write_cards(const ctl_session *session, aom_draft *draft, const json_t *result)
{
    const char *modes = ctl_text_at(session->options, "modes"), *slash = strrchr(modes, '/');
    aom_draft_text(draft, "POKED", *modes ? "modes" : "actuators", "what the slowest axis counts");
    if (*modes)
        aom_draft_text(draft, "MODEFILE", slash ? slash + 1 : modes, "");
    aom_draft_text(draft, "METHOD", ctl_text_at(result, "method"), "");
    aom_draft_number(draft, "AMPLITUD", ctl_number_at(result, "amplitude"),
                     "of a poke, in the mirror's units");
    aom_draft_count(draft, "FRAMES", ctl_count_at(result, "frames"), "averaged for each poke");
    aom_draft_count(draft, "SETTLE", ctl_count_at(result, "settle"), "frames skipped after a poke");
    aom_draft_flag(draft, "NORMALIZ", json_is_true(json_object_get(result, "normalize")),
                   "frames were divided by their flux");
    aom_draft_count(draft, "LIMITED", ctl_count_at(result, "limited"),
                    "actuators whose pokes the clip reduced");
    aom_draft_count(draft, "PINNED", ctl_count_at(result, "pinned"),
                    "actuators that the clip kept from moving");
}

static int64_t room_for(size_t values)
{
    return (int64_t)(values * sizeof(float)) + HEADER_ROOM;
}

static int save(const ctl_session *session, aom_draft *draft, const json_t *loop,
                const json_t *result, const aom_array *response, aom_error *error)
{
    if (response->type != AOM_FLOAT32)
        return aom_fail(error, EPROTO, "the daemon sent %s", aom_type_name(response->type));
    int code = aom_draft_begin(draft, error);
    if (code == 0)
        code = aom_draft_reserve(draft, room_for(aom_shape_count(&response->shape)), error);
    if (code != 0)
        return code;
    aom_draft_image(draft, response);
    ctl_cards_of_origin(draft, loop);
    write_cards(session, draft, result);
    aom_draft_pixels(draft, response);
    code = aom_draft_check(draft, error);
    return code != 0 ? code : aom_draft_keep(draft, error);
}

static void warn_of_clip(const json_t *result, double asked)
{
    double used = ctl_number_at(result, "amplitude");
    if (used < asked * (1 - 1e-6))
        aom_log(AOM_LOG_WARNING, "the clip limited the amplitude to %g, from %g", used, asked);
    if (ctl_count_at(result, "limited") > 0)
        aom_log(AOM_LOG_WARNING,
                "the clip limited the pokes of %lld actuator(s), so their response is noisier",
                ctl_count_at(result, "limited"));
    if (ctl_count_at(result, "pinned") > 0)
        aom_log(AOM_LOG_WARNING,
                "the clip pinned %lld actuator(s), so their response was not measured",
                ctl_count_at(result, "pinned"));
}

static void report(const ctl_session *session, char **words, json_t *result, const aom_shape *shape)
{
    if (!session->json) {
        kit_line("%s: saved the response, shape %s, as %s (%s, amplitude %g)", words[0],
                 aom_shape_format(shape).text, words[1], ctl_text_at(result, "method"),
                 ctl_number_at(result, "amplitude"));
        return;
    }
    json_object_del(result, "arrays");
    json_object_set_new(result, "file", kit_json_text(words[1]));
    json_object_set_new(result, "shape", aom_shape_to_json(shape));
    kit_print_json(result);
}

int ctl_measure_response(ctl_session *session, char **words, aom_error *error)
{
    json_t *status = NULL;
    aom_message request = ctl_poking_request(session, words[0]), result = {0};
    double asked = ctl_number_at(request.body, "amplitude");
    aom_draft draft = {.file = -1};
    aom_array response = {0};
    size_t pokes = 0;
    int code = ctl_fetch_status(session, words[0], &status, error);
    const json_t *loop = ctl_loop_at(status, 0);
    aom_shape frame = ctl_side_of(loop, "input").shape;
    if (code == 0)
        code = add_modes(session, loop, &request, &pokes, error);
    if (code == 0)
        code = aom_draft_open(&draft, words[1], room_for(pokes * aom_shape_count(&frame)), error);
    if (code == 0)
        code = ctl_collect(session, &request, NULL, &result, NULL, error);
    if (code == 0)
        code = aom_result_open_array(&result, &response, error);
    if (code == 0)
        code = save(session, &draft, loop, result.body, &response, error);
    if (code == 0) {
        warn_of_clip(result.body, asked);
        report(session, words, result.body, &response.shape);
    }
    aom_parcel_close(&response);
    aom_draft_drop(&draft);
    aom_message_clear(&result);
    aom_message_clear(&request);
    json_decref(status);
    return code;
}
