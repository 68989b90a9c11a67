#include "ctl/report.h"

#include <stdarg.h>
#include <stdio.h>

#include "ctl/ctl.h"
#include "ctl/stream_output.h"

void ctl_print(const char *format, ...)
{
    char text[8192];
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    ctl_stream_defuse(text);
    fputs(text, stdout);
}

void ctl_print_json(const json_t *value)
{
    json_dumpf(value, stdout, JSON_ENSURE_ASCII | JSON_REAL_PRECISION(15));
    putchar('\n');
}
