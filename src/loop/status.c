/* A loop's entry in the status. docs/control.md describes the fields. */
#include <stdio.h>

#include "array/json.h"
#include "array/shape.h"
#include "loop/internal.h"
#include "loop/keys.h"
#include "multiplier/stages.h"

static json_t *describe_side(const char *stream, const aom_stream *open, const aom_side *side)
{
    return json_pack("{s:o, s:o?, s:s?}", "stream", aom_json_text(stream), "shape",
                     side->shape.axes > 0 ? aom_shape_to_json(&side->shape) : NULL, "type",
                     open ? aom_type_name(aom_stream_describe(open)->type) : NULL);
}

static json_t *describe_matrix(const aom_loop *loop)
{
    const aom_recipe *recipe = loop->recipe;
    json_t *lost =
        loop->set ? json_real(aom_matrix_storage_error(loop->set->matrix->prepared)) : NULL;
    return json_pack("{s:I, s:I, s:I, s:I, s:s, s:s, s:o?}", "rows",
                     (json_int_t)aom_recipe_length(recipe, AOM_MODES), "columns",
                     (json_int_t)aom_recipe_length(recipe, AOM_INPUTS), "columns_used",
                     (json_int_t)(loop->set ? loop->set->calibration.used : 0), "generation",
                     (json_int_t)recipe->generation, "orientation",
                     aom_orientation_names[recipe->reading[AOM_KEY_MATRIX].orientation],
                     "precision", aom_precision_names[recipe->settings.precision], "storage_error",
                     lost);
}

static json_t *describe_partitions(const aom_loop *loop)
{
    const aom_parameters *set = loop->set;
    const aom_integers *cores = &loop->placement.cores;
    json_t *list = json_array();
    for (size_t i = 0; i < aom_multiplier_partitions(loop->multipliers.wide); i++) {
        aom_partition_info info =
            aom_multiplier_describe(loop->multipliers.wide, set ? set->matrix->prepared : NULL, i);
        json_array_append_new(
            list, json_pack("{s:s, s:s, s:s, s:I, s:I, s:I, s:o?}", "device", info.device, "engine",
                            info.engine, "kernel", info.kernel, "rows", (json_int_t)info.rows,
                            "columns", (json_int_t)info.columns, "late", (json_int_t)info.lates,
                            "core", cores->count ? json_integer(cores->each[i]) : NULL));
    }
    return list;
}

static void describe_recipe(const aom_recipe *recipe, json_t *status)
{
    json_t *settings = json_object(), *overrides = json_array();
    for (const aom_option *option = aom_loop_options; option->key; option++) {
        json_object_set_new(settings, option->key, aom_option_get(option, &recipe->settings));
        if (recipe->overridden & aom_option_bit(option))
            json_array_append_new(overrides, json_string(option->key));
    }
    json_object_set_new(status, "settings", settings);
    json_object_set_new(status, "overrides", overrides);
    json_object_set_new(status, "checksum", aom_recipe_checksum(recipe));
}

static json_t *describe_following(const aom_loop *loop)
{
    json_t *following = json_object();
    for (int key = 0; key < AOM_ARRAY_KEYS; key++) {
        const aom_array_setting *setting = &loop->recipe->settings.array[key];
        const aom_ingredient *taken = loop->recipe->ingredient[key];
        const char *name = aom_array_roles[key].key;
        if (setting->form != AOM_FORM_STREAM)
            continue;
        json_t *count = taken ? json_integer((json_int_t)(taken->stamp.count & INT64_MAX)) : NULL;
        json_t *error = json_deep_copy(json_object_get(loop->follow_errors, name));
        json_object_set_new(following, name,
                            json_pack("{s:o, s:o?, s:o*}", "stream", aom_json_text(setting->path),
                                      "count", count, "error", error));
    }
    return following;
}

static json_t *describe_state(const aom_loop *loop)
{
    aom_cause cause = loop->course.cause;
    aom_activity activity = loop->course.activity;
    const char *state = cause == AOM_CLOSED ? "closed" : "open";
    aom_reason why = aom_loop_reason(loop, cause);
    const char *reason = cause == AOM_CLOSED ? aom_health_hindrance(&loop->health) : why.text;
    char ramp[sizeof why + 32];
    snprintf(ramp, sizeof ramp, "the mirror is on a ramp; %s",
             cause == AOM_CLOSED ? "the daemon is stopping" : why.text);
    if (activity != AOM_IDLE)
        reason = activity == AOM_PROBING ? "a measurement is poking the mirror" : ramp;
    if (!loop->path) {
        state = loop->fault ? "fault" : "waiting";
        reason = loop->reason.message;
    }
    return json_pack("{s:o, s:s, s:o*}", "name", aom_json_text(loop->settings.name), "state", state,
                     "reason", reason ? aom_json_text(reason) : NULL);
}

static void describe_streams(aom_loop *loop, json_t *status)
{
    aom_health_count_restarts(&loop->health, loop->settings.name, loop->ports.input);
    json_t *warnings = aom_health_report(&loop->health, status);
    for (int i = 0; loop->path && i < AOM_OUTLETS; i++)
        if (loop->outlet[i].trouble.code != 0)
            json_array_append_new(warnings, aom_json_text(loop->outlet[i].trouble.message));
    if (loop->path && loop->ports.semaphore < 0 && loop->settings.start != AOM_START_SYNC)
        json_array_append_new(warnings,
                              json_string("the input is polled: none of its semaphores is usable"));
}

json_t *aom_loop_status(aom_loop *loop)
{
    pthread_mutex_lock(&loop->tending);
    const aom_loop_settings *settings = &loop->settings;
    json_t *status = describe_state(loop);
    /* Whoever has seen a loop open may count on its coming back open. */
    if (loop->kept)
        aom_loop_note_course(loop);
    aom_tally_report(&loop->tally, aom_settings_want_flux(&loop->recipe->settings), status);
    json_object_set_new(status, "rate_hz", json_real(loop->rate.hz));

    aom_sides sides = aom_loop_expects(loop);
    json_t *input = describe_side(settings->input, loop->ports.input, &sides.inputs);
    if (loop->path && loop->ports.semaphore >= 0)
        json_object_set_new(input, "semaphore", json_integer(loop->ports.semaphore));
    json_object_set_new(status, "input", input);
    json_object_set_new(status, "output",
                        describe_side(settings->output, loop->ports.output, &sides.outputs));
    json_object_set_new(status, "matrix", describe_matrix(loop));
    json_object_set_new(status, "wait", json_string(loop->placement.spin ? "spin" : "block"));
    json_object_set_new(status, "partitions", describe_partitions(loop));
    json_object_set_new(status, "following", describe_following(loop));
    describe_streams(loop, status);
    describe_recipe(loop->recipe, status);
    pthread_mutex_unlock(&loop->tending);
    return status;
}
