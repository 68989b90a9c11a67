#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

AOM_PRINTF(4, 0)
static void compose(aom_error *error, int code, const char *cause, const char *format, va_list args)
{
    aom_error composed = {.code = aom_nonzero(code)};
    vsnprintf(composed.message, sizeof composed.message, format, args);
    size_t used = strlen(composed.message);
    size_t room = sizeof composed.message - used;
    if (cause && room > 3)
        snprintf(composed.message + used, room, ": %.*s", (int)room - 3, cause);
    *error = composed;
}

int aom_error_set(aom_error *error, int code, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    if (error)
        compose(error, code, NULL, format, args);
    va_end(args);
    return code;
}

int aom_error_set_system(aom_error *error, int code, const char *format, ...)
{
    char words[128];
    va_list args;
    va_start(args, format);
    if (error)
        compose(error, code, strerror_r(code, words, sizeof words), format, args);
    va_end(args);
    return code;
}

int aom_error_prepend(aom_error *error, int code, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    if (error)
        compose(error, code, error->message, format, args);
    va_end(args);
    return code;
}
