/* What `list`, `info` and `write` all say of a stream in JSON. */
#include <limits.h>
#include <unistd.h>

#include "array/json.h"
#include "ctl/stream/actions.h"
#include "kit/print.h"
#include "stream/inspect.h"

static json_t *link_target(const char *path)
{
    char target[PATH_MAX] = "";
    return readlink(path, target, sizeof target - 1) > 0 ? kit_json_text(target) : json_null();
}

json_t *ctl_stream_summary(const aom_stream *stream)
{
    const aom_stream_info *info = aom_stream_describe(stream);
    aom_stream_status status = aom_stream_inspect(stream);
    json_t *summary = json_object();
    json_object_set_new(summary, "name", kit_json_text(info->name));
    json_object_set_new(summary, "link", link_target(status.path));
    json_object_set_new(summary, "version", json_string(info->version));
    json_object_set_new(summary, "type", json_string(aom_type_name(info->type)));
    json_object_set_new(summary, "shape", aom_shape_to_json(&info->shape));
    json_object_set_new(summary, "ring_depth", kit_json_counter(info->ring_depth));
    json_object_set_new(summary, "location", json_integer(info->location));
    json_object_set_new(summary, "cnt0", kit_json_counter(status.cnt0));
    return summary;
}
