#include "ctl/print.h"

#include <limits.h>
#include <stdarg.h>
#include <stdbool.h>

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

void ctl_defuse(char *text)
{
    while (*text) {
        size_t length = character_length((const unsigned char *)text);
        if (length == 0)
            *text++ = '?';
        text += length;
    }
}

static AOM_PRINTF(2, 0) void print_defused(FILE *out, const char *format, va_list args)
{
    char text[LONGEST_TEXT];
    vsnprintf(text, sizeof text, format, args);
    ctl_defuse(text);
    fputs(text, out);
}

void ctl_print(FILE *out, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    print_defused(out, format, args);
    va_end(args);
}

void ctl_line(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    print_defused(stdout, format, args);
    va_end(args);
    putchar('\n');
}

json_t *ctl_json_text(const char *text)
{
    char copy[LONGEST_TEXT];
    snprintf(copy, sizeof copy, "%s", text);
    ctl_defuse(copy);
    return json_string(copy);
}

json_t *ctl_json_counter(uint64_t value)
{
    return value <= INT64_MAX ? json_integer((json_int_t)value) : json_real((double)value);
}

void ctl_print_json(const json_t *value)
{
    json_dumpf(value, stdout, JSON_ENSURE_ASCII | JSON_REAL_PRECISION(15));
    putchar('\n');
}

int ctl_print_new_json(json_t *value, aom_error *error)
{
    if (!value)
        return aom_fail_memory(error);
    json_dumpf(value, stdout, 0);
    putchar('\n');
    json_decref(value);
    return 0;
}
