#include "base/path.h"

#include <stdarg.h>
#include <stdio.h>

aom_path_text aom_path_format(const char *format, ...)
{
    aom_path_text path;
    va_list args;
    va_start(args, format);
    if (vsnprintf(path.text, sizeof path.text, format, args) >= (int)sizeof path.text)
        path.text[0] = '\0';
    va_end(args);
    return path;
}
