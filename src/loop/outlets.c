/* The streams of `publish`. Trouble with one is a warning, and never stops the loop. */
#include "array/shape.h"
#include "base/log.h"
#include "loop/internal.h"
#include "stream/inspect.h"
#include "stream/owner.h"

static aom_shape shape_of(const aom_loop *loop, aom_outlet outlet)
{
    if (outlet == AOM_OUTLET_MODES || outlet == AOM_OUTLET_STATE)
        return (aom_shape){2, {1, loop->set->modes}};
    return aom_stream_describe(loop->ports.input)->frame_shape;
}

static bool fits(const aom_stream *stream, const aom_shape *shape)
{
    const aom_stream_info *info = aom_stream_describe(stream);
    return info->type == AOM_FLOAT32 && info->location < 0 &&
           aom_shape_fits(&info->frame_shape, shape);
}

static bool is_port(const aom_loop *loop, const aom_stream *stream)
{
    const aom_stream *ports[] = {loop->ports.input, loop->ports.add};
    const aom_stream_info *info = aom_stream_describe(stream);
    for (size_t i = 0; i < 2; i++)
        if (ports[i] && aom_stream_describe(ports[i])->inode == info->inode &&
            aom_stream_describe(ports[i])->device == info->device)
            return true;
    return false;
}

/* Only a stream that this loop created is ever replaced, when the number of modes changes. */
static int open_outlet(aom_loop *loop, aom_outlet outlet, aom_stream **stream, aom_error *error)
{
    const char *directory = loop->site->directory, *name = loop->settings.outlet[outlet];
    aom_stream_spec spec = {.type = AOM_FLOAT32,
                            .shape = shape_of(loop, outlet),
                            .keywords = (unsigned)loop->settings.output_keywords,
                            .owner = 1};
    int code = aom_stream_open(directory, name, stream, error);
    spec.replace = code == 0 && !fits(*stream, &spec.shape) &&
                   loop->outlet[outlet].created == aom_stream_describe(*stream)->inode;
    if (code == ENOENT || spec.replace) {
        aom_stream_close(*stream);
        code = aom_stream_create(directory, name, &spec, stream, error);
        loop->outlet[outlet].created = code == 0 ? aom_stream_describe(*stream)->inode : 0;
    }
    if (code != 0)
        return code;
    if (!fits(*stream, &spec.shape))
        return aom_fail(error, EINVAL, "it is not float32 of shape %s; remove it",
                        aom_shape_format(&spec.shape).text);
    if (is_port(loop, *stream) || !aom_stream_lock(*stream))
        return aom_fail(error, EBUSY, "a loop is using it for something else");
    return 0;
}

static void tend(aom_loop *loop, aom_outlet outlet)
{
    aom_stream *stream = loop->audience.outlet[outlet];
    aom_error error;
    if (stream && loop->path) {
        aom_shape shape = shape_of(loop, outlet);
        if (aom_stream_verify(stream, &error) != 0) {
            aom_error_prepend(&error, error.code, "`publish`");
            aom_health_note(&loop->health, loop->settings.name, &error);
        } else if (fits(stream, &shape)) {
            return;
        }
    }
    if (stream) {
        loop->audience.outlet[outlet] = NULL;
        aom_loop_send(loop, &(aom_errand){.kind = AOM_ERRAND_NONE});
        aom_stream_close(stream);
    }
    if (!loop->ports.input || !loop->set)
        return;
    aom_error *trouble = &loop->outlet[outlet].trouble;
    if (open_outlet(loop, outlet, &stream, &error) == 0) {
        *trouble = (aom_error){0};
        loop->audience.outlet[outlet] = stream;
        return;
    }
    aom_stream_close(stream);
    aom_error_prepend(&error, error.code, "not publishing \"%s\"", loop->settings.outlet[outlet]);
    if (trouble->code == 0)
        aom_log(AOM_LOG_WARNING, "loop \"%s\": %s", loop->settings.name, error.message);
    *trouble = error;
}

void aom_loop_tend_outlets(aom_loop *loop)
{
    for (int outlet = 0; outlet < AOM_OUTLETS; outlet++)
        if (loop->settings.outlet[outlet][0])
            tend(loop, outlet);
}
