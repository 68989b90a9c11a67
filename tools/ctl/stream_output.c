#include "ctl/stream_output.h"

#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include "stream/inspect.h"

enum {
    LONGEST_TEXT = 2 * PATH_MAX
};

/* Controls, surrogates, line separators, and the marks that reorder text. */
static bool is_printable(uint32_t point)
{
    static const uint32_t banned[][2] = {
        {0, 0x1f},        {0x7f, 0x9f},     {0x200e, 0x200f},       {0x2028, 0x202e},
        {0x2066, 0x2069}, {0xd800, 0xdfff}, {0x110000, UINT32_MAX},
    };
    for (size_t i = 0; i < sizeof banned / sizeof banned[0]; i++)
        if (point >= banned[i][0] && point <= banned[i][1])
            return false;
    return true;
}

/* The length of the printable UTF-8 character at the start, or 0. */
static size_t character_length(const unsigned char *text)
{
    static const uint32_t least[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
    if (text[0] < 0x80)
        return is_printable(text[0]) ? 1 : 0;
    if (text[0] < 0xc0 || text[0] >= 0xf8)
        return 0;
    size_t length = text[0] < 0xe0 ? 2 : text[0] < 0xf0 ? 3 : 4;
    uint32_t point = text[0] & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((text[i] & 0xc0) != 0x80)
            return 0;
        point = point << 6 | (text[i] & 0x3fU);
    }
    return point >= least[length] && is_printable(point) ? length : 0;
}

void ctl_stream_defuse(char *text)
{
    while (*text) {
        size_t length = character_length((const unsigned char *)text);
        if (length == 0)
            *text++ = '?';
        text += length;
    }
}

void ctl_stream_line(const char *format, ...)
{
    char line[LONGEST_TEXT];
    va_list args;
    va_start(args, format);
    vsnprintf(line, sizeof line, format, args);
    va_end(args);
    ctl_stream_defuse(line);
    puts(line);
}

json_t *ctl_stream_string(const char *text)
{
    char copy[LONGEST_TEXT];
    snprintf(copy, sizeof copy, "%s", text);
    ctl_stream_defuse(copy);
    return json_string(copy);
}

json_t *ctl_stream_counter(uint64_t value)
{
    return value <= INT64_MAX ? json_integer((json_int_t)value) : json_real((double)value);
}

json_t *ctl_stream_shape(const aom_shape *shape)
{
    json_t *lengths = json_array();
    for (int axis = 0; axis < shape->axes; axis++)
        json_array_append_new(lengths, ctl_stream_counter(shape->length[axis]));
    return lengths;
}

static json_t *link_target(const char *path)
{
    char target[PATH_MAX] = "";
    return readlink(path, target, sizeof target - 1) > 0 ? ctl_stream_string(target) : json_null();
}

json_t *ctl_stream_summary(const aom_stream *stream)
{
    const aom_stream_info *info = aom_stream_describe(stream);
    aom_stream_status status = aom_stream_inspect(stream);
    json_t *summary = json_object();
    json_object_set_new(summary, "name", ctl_stream_string(info->name));
    json_object_set_new(summary, "link", link_target(status.path));
    json_object_set_new(summary, "version", json_string(info->version));
    json_object_set_new(summary, "type", json_string(aom_type_name(info->type)));
    json_object_set_new(summary, "shape", ctl_stream_shape(&info->shape));
    json_object_set_new(summary, "ring_depth", ctl_stream_counter(info->ring_depth));
    json_object_set_new(summary, "location", json_integer(info->location));
    json_object_set_new(summary, "cnt0", ctl_stream_counter(status.cnt0));
    return summary;
}

int ctl_stream_print_json(json_t *value, aom_error *error)
{
    if (!value)
        return aom_fail_memory(error);
    json_dumpf(value, stdout, 0);
    putchar('\n');
    json_decref(value);
    return 0;
}
