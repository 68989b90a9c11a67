#include "loop/ports.h"

#include <stdio.h>

#include "array/shape.h"
#include "base/log.h"
#include "loop/keys.h"
#include "stream/inspect.h"
#include "stream/owner.h"
#include "stream/progress.h"

static int open_stream(const char *directory, const char *name, bool writable, aom_stream **stream,
                       aom_error *error)
{
    return writable ? aom_stream_open(directory, name, stream, error)
                    : aom_stream_open_read_only(directory, name, stream, error);
}

static void note_absence(aom_ports *ports, const char *role, const aom_error *why)
{
    aom_error_set(&ports->absence, why->code, "%s%s%s: %s", ports->absence.message,
                  ports->absence.code != 0 ? "; " : "", role, why->message);
}

void aom_ports_open(aom_ports *ports, const char *directory, const aom_loop_settings *settings,
                    bool writable)
{
    *ports = (aom_ports){.semaphore = -1};
    aom_error why;
    if (open_stream(directory, settings->input, writable, &ports->input, &why) != 0)
        note_absence(ports, "input", &why);
    int code = open_stream(directory, settings->output, writable, &ports->output, &why);
    if (code != 0 && !(code == ENOENT && settings->create_output))
        note_absence(ports, "output", &why);
    if (settings->add[0] && open_stream(directory, settings->add, false, &ports->add, &why) != 0)
        note_absence(ports, "add", &why);
    if (settings->progress[0] &&
        open_stream(directory, settings->progress, false, &ports->progress, &why) != 0)
        note_absence(ports, "progress", &why);
}

void aom_ports_close(aom_ports *ports)
{
    if (ports->window)
        ports->window->close(ports->window);
    aom_stream_close(ports->input);
    aom_stream_close(ports->output);
    aom_stream_close(ports->add);
    aom_stream_close(ports->progress);
    *ports = (aom_ports){.semaphore = -1};
}

static aom_side side_of(const aom_stream *stream, const char *role)
{
    aom_side side = {0};
    if (stream) {
        const aom_stream_info *info = aom_stream_describe(stream);
        side.shape = info->frame_shape;
        snprintf(side.label, sizeof side.label, "%s stream \"%s\"", role, info->name);
    }
    return side;
}

static aom_shape configured_shape(const aom_integers *sizes)
{
    aom_shape shape = {.axes = (int)sizes->count};
    for (size_t i = 0; i < sizes->count; i++)
        shape.length[sizes->count - 1 - i] = (size_t)sizes->each[i];
    return shape;
}

aom_sides aom_ports_sides(const aom_ports *ports, const aom_loop_settings *settings)
{
    aom_sides sides = {side_of(ports->input, "input"), side_of(ports->output, "output")};
    if (!ports->output && settings->create_output)
        sides.outputs = (aom_side){configured_shape(&settings->output_shape), "`output_shape`"};
    return sides;
}

typedef enum use {
    AS_INPUT,
    AS_OUTPUT,
    AS_HOST_INPUT,
} use;

static int check_stream(const aom_stream *stream, use role, aom_error *error)
{
    const aom_stream_info *info = aom_stream_describe(stream);
    bool is_output = role == AS_OUTPUT;
    if (info->location >= 0 && role != AS_INPUT)
        return aom_fail(error, ENOTSUP,
                        "stream \"%s\" is on CUDA device %d, not in host memory; only an input "
                        "without `progress` may be",
                        info->name, info->location);
    if (is_output ? info->type != AOM_FLOAT32 : !aom_type_is_real(info->type))
        return aom_fail(error, EINVAL, "stream \"%s\" is %s, but %s", info->name,
                        aom_type_name(info->type),
                        is_output ? "an output must be float32" : "an input must be real");
    return 0;
}

static bool is_one_file(const aom_stream *a, const aom_stream *b)
{
    const aom_stream_info *first = aom_stream_describe(a), *second = aom_stream_describe(b);
    return first->device == second->device && first->inode == second->inode;
}

static int check_add(const aom_ports *ports, aom_error *error)
{
    const aom_stream_info *info = aom_stream_describe(ports->add);
    aom_side output = side_of(ports->output, "output");
    int code = check_stream(ports->add, AS_HOST_INPUT, error);
    if (code == 0 && (code = aom_vector_fit(&info->frame_shape, &output, error)) != 0)
        return aom_fail_within(error, code, "add: stream \"%s\"", info->name);
    if (code == 0 && ports->output && is_one_file(ports->add, ports->output))
        return aom_fail(error, EINVAL, "`add` is the output, so each command would add the last");
    return code;
}

aom_geometry aom_ports_geometry(const aom_ports *ports, size_t modes)
{
    const aom_stream_info *input = aom_stream_describe(ports->input);
    return (aom_geometry){input->type, input->frame_shape,
                          aom_stream_describe(ports->output)->frame_shape, modes};
}

int aom_ports_check(const aom_ports *ports, const aom_loop_settings *settings, aom_error *error)
{
    if (ports->input &&
        check_stream(ports->input, settings->progress[0] ? AS_HOST_INPUT : AS_INPUT, error) != 0)
        return aom_blame(settings, "input", error);
    if (ports->output && check_stream(ports->output, AS_OUTPUT, error) != 0)
        return aom_blame(settings, "output", error);
    if (ports->progress && aom_progress_check(ports->progress, error) != 0)
        return aom_blame(settings, "progress", error);
    if (ports->add && check_add(ports, error) != 0)
        return aom_blame(settings, "add", error);
    if (!ports->input || !ports->output || !is_one_file(ports->input, ports->output))
        return 0;
    aom_error_set(error, EINVAL,
                  "\"%s\" and \"%s\" are one stream, so the loop would answer itself",
                  settings->input, settings->output);
    return aom_blame(settings, "output", error);
}

int aom_ports_create_output(aom_ports *ports, const char *directory, const aom_recipe *recipe,
                            aom_error *error)
{
    const aom_loop_settings *settings = &recipe->settings;
    if (ports->output || !settings->create_output)
        return 0;
    aom_stream_spec spec = {.type = AOM_FLOAT32,
                            .shape = {2, {1, aom_recipe_length(recipe, AOM_OUTPUTS)}},
                            .keywords = (unsigned)settings->output_keywords,
                            .owner = 1};
    if (settings->output_shape.count > 0)
        spec.shape = configured_shape(&settings->output_shape);
    int code = aom_stream_create(directory, settings->output, &spec, &ports->output, error);
    if (code == 0)
        aom_log(AOM_LOG_INFO, "loop \"%s\": created output stream \"%s\" of shape %s",
                settings->name, settings->output, aom_shape_format(&spec.shape).text);
    /* A stream that will not open, or a link that leads nowhere, is someone else's to mend. */
    if (code == EEXIST && ports->absence.code == 0)
        ports->absence = *error;
    return code == 0 || code == EEXIST ? 0 : aom_blame(settings, "output", error);
}

int aom_ports_take(aom_ports *ports, const aom_loop_settings *settings, aom_error *error)
{
    /* Again, since the output may have been created meanwhile. */
    if (aom_ports_check(ports, settings, error) != 0)
        return aom_nonzero(error->code);
    if (!aom_stream_lock(ports->output)) {
        aom_error_set(error, EBUSY,
                      "another loop or daemon is driving stream \"%s\"; stop it first",
                      settings->output);
        return aom_blame(settings, "output", error);
    }
    if (settings->start == AOM_START_SYNC)
        return 0;
    int code = aom_stream_claim(ports->input, settings->semaphore, &ports->semaphore, error);
    if (code == ENOTSUP)
        aom_log(AOM_LOG_WARNING, "loop \"%s\": polling, because %s", settings->name,
                error->message);
    else if (code != 0)
        return aom_fail_within(error, EAGAIN, "input");
    else if (settings->semaphore >= 0 && ports->semaphore != settings->semaphore)
        aom_log(AOM_LOG_WARNING,
                "loop \"%s\": semaphore %d of \"%s\" is taken or absent; using number %d",
                settings->name, settings->semaphore, settings->input, ports->semaphore);
    return 0;
}

int aom_ports_verify(const aom_ports *ports, aom_error *error)
{
    static const char *const roles[] = {"input", "output", "`add`", "`progress`"};
    const aom_stream *streams[] = {ports->input, ports->output, ports->add, ports->progress};
    aom_error why;
    /* Asked first: a stream that is lost just after its check would seem to have lost the claim. */
    bool claimed = ports->semaphore < 0 || aom_stream_holds_claim(ports->input, ports->semaphore);
    for (size_t i = 0; i < sizeof roles / sizeof *roles; i++)
        if (streams[i] && aom_stream_verify(streams[i], &why) != 0)
            return aom_fail(error, ESTALE, "%s %s", roles[i], why.message);
    const char *input = aom_stream_describe(ports->input)->name;
    if (!claimed)
        return aom_fail(error, EBUSY, "another reader took semaphore %d of \"%s\"",
                        ports->semaphore, input);
    return 0;
}
