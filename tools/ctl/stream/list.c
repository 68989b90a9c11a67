/* `stream list`. A file that does not open is listed with the reason. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "array/shape.h"
#include "ctl/stream/actions.h"
#include "kit/print.h"
#include "stream/inspect.h"

static int list_as_json(const char *directory, const aom_stream_names *names, aom_error *error)
{
    json_t *streams = json_array();
    for (size_t i = 0; i < names->count; i++) {
        aom_error reason;
        aom_stream *stream;
        if (aom_stream_open_read_only(directory, names->each[i], &stream, &reason) == 0)
            json_array_append_new(streams, ctl_stream_summary(stream));
        else
            json_array_append_new(streams,
                                  json_pack("{s:o, s:o}", "name", kit_json_text(names->each[i]),
                                            "error", kit_json_text(reason.message)));
        aom_stream_close(stream);
    }
    return kit_print_new_json(
        json_pack("{s:o, s:o}", "directory", kit_json_text(directory), "streams", streams), error);
}

static void print_row(const aom_stream *stream, int width)
{
    const aom_stream_info *info = aom_stream_describe(stream);
    json_t *summary = ctl_stream_summary(stream);
    const char *link = json_string_value(json_object_get(summary, "link"));
    kit_line("%-*s  %-10s  %-18s  %12" PRIu64 "  %s%s%s%s%s", width, info->name,
             aom_type_name(info->type), aom_shape_format(&info->shape).text,
             aom_stream_count(stream), info->version, info->ring_depth > 0 ? ", ring" : "",
             info->location >= 0 ? ", on a GPU" : "", link ? ", link to " : "", link ? link : "");
    json_decref(summary);
}

static void list_as_table(const char *directory, const aom_stream_names *names)
{
    int width = (int)strlen("NAME");
    for (size_t i = 0; i < names->count; i++)
        if ((int)strlen(names->each[i]) > width)
            width = (int)strlen(names->each[i]);
    kit_line("%-*s  %-10s  %-18s  %12s  LAYOUT", width, "NAME", "TYPE", "SHAPE", "FRAMES");
    for (size_t i = 0; i < names->count; i++) {
        aom_error reason;
        aom_stream *stream;
        if (aom_stream_open_read_only(directory, names->each[i], &stream, &reason) == 0)
            print_row(stream, width);
        else
            kit_line("%-*s  unusable: %s", width, names->each[i], reason.message);
        aom_stream_close(stream);
    }
}

int ctl_stream_list(const ctl_stream_request *request, aom_error *error)
{
    aom_stream_names names;
    int code = aom_stream_list(request->directory, &names, error);
    if (code != 0)
        return code;
    if (request->json)
        code = list_as_json(request->directory, &names, error);
    else if (names.count == 0)
        kit_line("no streams in %s", request->directory);
    else
        list_as_table(request->directory, &names);
    aom_stream_names_free(&names);
    return code;
}
