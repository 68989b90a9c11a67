#include "fringe/port.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "array/convert.h"
#include "array/shape.h"
#include "base/log.h"
#include "stream/inspect.h"
#include "stream/owner.h"

/* milk falls back from a folder that is absent, which would let a slip reach the live streams. */
int fringe_port_directory(const kit_arguments *given, const char **directory, aom_error *error)
{
    const char *option = kit_option_text(given, "shm-dir"), *variable = getenv("MILK_SHM_DIR");
    *directory = option ? option : variable && *variable ? variable : aom_stream_directory();
    struct stat status;
    if (stat(*directory, &status) == 0 && S_ISDIR(status.st_mode))
        return 0;
    return aom_fail(error, ENOTDIR, "%s is \"%s\", which is not a folder",
                    option ? "--shm-dir" : "MILK_SHM_DIR", *directory);
}

int fringe_ports_check(const fringe_port *ports, size_t count, aom_error *error)
{
    for (const fringe_port *port = ports; port < ports + count; port++) {
        if (port->name && aom_stream_check_name(port->name, error) != 0)
            return aom_fail_within(error, KIT_WRONG_USAGE, "%s", port->role);
        for (const fringe_port *other = ports; port->name && other < port; other++)
            if (other->name && strcmp(port->name, other->name) == 0)
                return aom_fail(error, KIT_WRONG_USAGE,
                                "stream \"%s\" cannot be both the %s and the %s", port->name,
                                other->role, port->role);
    }
    return 0;
}

aom_shape fringe_vector_shape(size_t length)
{
    return (aom_shape){2, {1, length}};
}

aom_shape fringe_visibility_shape(size_t baselines, size_t channels)
{
    return (aom_shape){3, {baselines, channels, 2}};
}

static size_t parts_of(aom_type type)
{
    return aom_type_is_real(type) ? 1 : 2;
}

/* Neighbouring axes may be joined, but not exchanged or split: those samples could be anyone's. */
static bool fits(const aom_stream_info *info, const aom_shape *wanted)
{
    size_t given = 1, joined = 1;
    for (int axis = 0, next = 0; axis < info->frame_shape.axes; axis++) {
        given *= info->frame_shape.length[axis];
        while (joined < given && next < wanted->axes)
            joined *= wanted->length[next++];
        if (joined != given)
            return false;
    }
    return given * parts_of(info->type) == aom_shape_count(wanted);
}

static const char *wanted_type(const fringe_port *port, aom_type type)
{
    if (port->use == FRINGE_WRITE)
        return type == AOM_FLOAT32 ? NULL : "float32";
    if (type == AOM_UINT8 || type == AOM_UINT16 || type == AOM_UINT32 || type == AOM_UINT64)
        return "of a type with a sign";
    return port->shape.axes == 3 || aom_type_is_real(type) ? NULL : "real";
}

static int check(const fringe_port *port, aom_error *error)
{
    const aom_stream_info *info = aom_stream_describe(port->stream);
    if (port->shape.axes == 0)
        return 0;
    const char *type = wanted_type(port, info->type);
    if (info->location >= 0)
        return aom_fail(error, ENOTSUP, "stream \"%s\" is on CUDA device %d, not in host memory",
                        port->name, info->location);
    if (type)
        return aom_fail(error, EINVAL, "stream \"%s\" is %s, and must be %s", port->name,
                        aom_type_name(info->type), type);
    if (fits(info, &port->shape))
        return 0;
    return aom_fail(error, EINVAL, "stream \"%s\" is %s of shape %s, and must hold %s%s",
                    port->name, aom_type_name(info->type),
                    aom_shape_format(&info->frame_shape).text, aom_shape_format(&port->shape).text,
                    port->shape.axes == 3 ? ": baselines, channels, and the real and imaginary part"
                                          : "");
}

static int find(fringe_port *port, aom_error *error)
{
    if (port->use == FRINGE_READ)
        return aom_stream_open_read_only(port->directory, port->name, &port->stream, error);
    int code = aom_stream_open(port->directory, port->name, &port->stream, error);
    if (code != ENOENT || port->use != FRINGE_WRITE)
        return code;
    aom_stream_spec spec = {.type = AOM_FLOAT32, .shape = port->shape, .owner = 1};
    return aom_stream_create(port->directory, port->name, &spec, &port->stream, error);
}

static int take_part(fringe_port *port, aom_error *error)
{
    if (port->use == FRINGE_WRITE && !aom_stream_lock(port->stream))
        return aom_fail(error, EBUSY, "another program is driving stream \"%s\"", port->name);
    if (port->use != FRINGE_AWAIT)
        return 0;
    /* A stream without semaphores is polled. */
    int code = aom_stream_claim(port->stream, -1, &port->semaphore, error);
    return code == ENOTSUP ? 0 : code;
}

static void complain(fringe_port *port, const aom_error *why)
{
    if (strcmp(why->message, port->trouble.message) != 0)
        aom_log(AOM_LOG_WARNING, "waiting for the %s: %s", port->role, why->message);
    port->trouble = *why;
}

bool fringe_port_open(fringe_port *port)
{
    if (port->stream || !port->name)
        return true;
    aom_error why;
    port->semaphore = -1;
    int code = find(port, &why);
    if (code == 0)
        code = check(port, &why);
    if (code == 0)
        code = take_part(port, &why);
    if (code != 0) {
        fringe_port_close(port);
        complain(port, &why);
        return false;
    }
    if (port->trouble.code != 0)
        aom_log(AOM_LOG_INFO, "found the %s in stream \"%s\"", port->role, port->name);
    port->trouble = (aom_error){0};
    return true;
}

static void mind_writer(fringe_port *port)
{
    bool stalled = aom_stall_lasts(&port->stall, port->stream, aom_stream_is_writing(port->stream));
    if (stalled && !port->stalled)
        aom_log(AOM_LOG_WARNING,
                "stream \"%s\" stays in the middle of a write; has its writer died?", port->name);
    port->stalled = stalled;
}

bool fringe_port_verify(fringe_port *port)
{
    if (!port->stream)
        return true;
    aom_error why;
    /* Asked first: a stream that is lost just after its check would seem to have lost the claim. */
    bool claimed = port->semaphore < 0 || aom_stream_holds_claim(port->stream, port->semaphore);
    int code = aom_stream_verify(port->stream, &why);
    if (code == 0 && !claimed)
        code = aom_fail(&why, EBUSY, "another reader took semaphore %d of stream \"%s\"",
                        port->semaphore, port->name);
    if (code != 0)
        complain(port, &why);
    else if (port->use != FRINGE_WRITE)
        mind_writer(port);
    return code == 0;
}

void fringe_port_close(fringe_port *port)
{
    aom_stream_close(port->stream);
    port->stream = NULL;
    port->stall = (aom_stall){0};
}

bool fringe_port_tend(fringe_port *port)
{
    if (!fringe_port_verify(port))
        fringe_port_close(port);
    return port->name && !port->stream && fringe_port_open(port);
}

bool fringe_port_take(const fringe_port *port, const aom_frame *frame, double *values)
{
    aom_type type = aom_stream_describe(port->stream)->type;
    aom_type part = type == AOM_COMPLEX64    ? AOM_FLOAT32
                    : type == AOM_COMPLEX128 ? AOM_FLOAT64
                                             : type;
    aom_convert_to_double(values, frame->pixels, part, aom_shape_count(&port->shape));
    return aom_stream_intact(port->stream, frame);
}
