/* `stream read`: the newest whole frame, to a file. */
#include <inttypes.h>

#include "array/json.h"
#include "array/shape.h"
#include "base/clock.h"
#include "ctl/stream/actions.h"
#include "kit/print.h"
#include "stream/inspect.h"

#define READ_TIMEOUT (2 * AOM_SECOND)

static int copy_frame(const aom_stream *stream, aom_array *frame, uint64_t *count, aom_error *error)
{
    const aom_stream_info *info = aom_stream_describe(stream);
    if (!aom_type_is_real(info->type))
        return aom_fail(error, ENOTSUP, "stream \"%s\" is %s; only real numbers can be saved",
                        info->name, aom_type_name(info->type));
    int code = aom_array_create(info->type, &info->frame_shape, frame, error);
    return code != 0 ? code : aom_stream_read(stream, frame->data, count, READ_TIMEOUT, error);
}

static int report(const ctl_stream_request *request, const aom_array *frame, uint64_t count,
                  aom_error *error)
{
    if (request->json)
        return kit_print_new_json(
            json_pack("{s:o, s:o, s:s, s:o, s:o}", "name", kit_json_text(request->name), "file",
                      kit_json_text(request->file), "type", aom_type_name(frame->type), "shape",
                      aom_shape_to_json(&frame->shape), "cnt0", kit_json_counter(count)),
            error);
    kit_line("saved frame %" PRIu64 " of stream \"%s\", %s %s, as %s%s", count, request->name,
             aom_type_name(frame->type), aom_shape_format(&frame->shape).text, request->file,
             count == 0 ? "; nothing has been published there yet" : "");
    return 0;
}

int ctl_stream_read(const ctl_stream_request *request, aom_error *error)
{
    aom_stream *stream;
    aom_array frame = {0};
    uint64_t count = 0;
    int code = aom_stream_open_read_only(request->directory, request->name, &stream, error);
    if (code == 0)
        code = copy_frame(stream, &frame, &count, error);
    aom_stream_close(stream);
    if (code == 0)
        code = aom_array_save(request->file, &frame, error);
    if (code == 0)
        code = report(request, &frame, count, error);
    aom_array_free(&frame);
    return code;
}
