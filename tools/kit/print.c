#include "kit/print.h"

#include <limits.h>
#include <stdarg.h>

#include "base/text.h"

enum {
    LONGEST_TEXT = 2 * PATH_MAX
};

static AOM_PRINTF(2, 0) void print_defused(FILE *out, const char *format, va_list args)
{
    char text[LONGEST_TEXT];
    vsnprintf(text, sizeof text, format, args);
    aom_text_defuse(text);
    fputs(text, out);
}

void kit_print(FILE *out, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    print_defused(out, format, args);
    va_end(args);
}

void kit_line(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    print_defused(stdout, format, args);
    va_end(args);
    putchar('\n');
}

json_t *kit_json_text(const char *text)
{
    char copy[LONGEST_TEXT];
    snprintf(copy, sizeof copy, "%s", text);
    aom_text_defuse(copy);
    return json_string(copy);
}

json_t *kit_json_counter(uint64_t value)
{
    return value <= INT64_MAX ? json_integer((json_int_t)value) : json_real((double)value);
}

void kit_print_json(const json_t *value)
{
    json_dumpf(value, stdout, JSON_ENSURE_ASCII | JSON_REAL_PRECISION(15));
    putchar('\n');
}

int kit_print_new_json(json_t *value, aom_error *error)
{
    if (!value)
        return aom_fail_memory(error);
    json_dumpf(value, stdout, 0);
    putchar('\n');
    json_decref(value);
    return 0;
}
