/* A loop's entry in the status. docs/control.md describes the fields. */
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

static json_t *describe_matrix(const aom_recipe *recipe)
{
    return json_pack("{s:I, s:I, s:I, s:s}", "rows",
                     (json_int_t)aom_shape_count(&recipe->reading.outputs), "columns",
                     (json_int_t)aom_shape_count(&recipe->reading.inputs), "generation",
                     (json_int_t)recipe->generation, "orientation",
                     aom_orientation_names[recipe->reading.orientation]);
}

static json_t *describe_partitions(const aom_loop *loop)
{
    const aom_parameters *set = loop->handover.current;
    const aom_integers *cores = &loop->placement.cores;
    json_t *list = json_array();
    for (size_t i = 0; i < aom_multiplier_partitions(loop->multiplier); i++) {
        aom_partition_info info =
            aom_multiplier_describe(loop->multiplier, set ? set->matrix->prepared : NULL, i);
        json_array_append_new(list, json_pack("{s:s, s:s, s:s, s:I, s:I, s:o?}", "device",
                                              info.device, "engine", info.engine, "kernel",
                                              info.kernel, "rows", (json_int_t)info.rows, "columns",
                                              (json_int_t)info.columns, "core",
                                              cores->count ? json_integer(cores->each[i]) : NULL));
    }
    return list;
}

static json_t *describe_settings(const aom_recipe *recipe)
{
    json_t *settings = json_object();
    for (const aom_option *option = aom_loop_options; option->key; option++)
        json_object_set_new(settings, option->key, aom_option_get(option, &recipe->settings));
    for (int key = 0; key < AOM_ARRAY_KEYS; key++)
        if (recipe->source[key] && recipe->source[key]->sent)
            json_object_set_new(settings, aom_array_key_names[key], json_string("(loaded)"));
    return settings;
}

json_t *aom_loop_status(aom_loop *loop)
{
    pthread_mutex_lock(&loop->tending);
    const aom_loop_settings *settings = &loop->settings;
    const char *state = loop->fault ? "fault" : loop->path ? "closed" : "waiting";
    json_t *status =
        json_pack("{s:o, s:s, s:o*}", "name", aom_json_text(settings->name), "state", state,
                  "reason", loop->path ? NULL : aom_json_text(loop->reason.message));
    aom_tally_report(&loop->tally, status);

    aom_sides sides = aom_loop_expects(loop);
    json_t *input = describe_side(settings->input, loop->ports.input, &sides.inputs);
    if (loop->path && loop->ports.semaphore >= 0)
        json_object_set_new(input, "semaphore", json_integer(loop->ports.semaphore));
    json_object_set_new(status, "input", input);
    json_object_set_new(status, "output",
                        describe_side(settings->output, loop->ports.output, &sides.outputs));
    json_object_set_new(status, "matrix", describe_matrix(loop->recipe));
    json_object_set_new(status, "wait", json_string(loop->placement.spin ? "spin" : "block"));
    json_object_set_new(status, "partitions", describe_partitions(loop));
    json_object_set_new(status, "settings", describe_settings(loop->recipe));
    pthread_mutex_unlock(&loop->tending);
    return status;
}
