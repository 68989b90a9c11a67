/* Filling in an aom_error. */
#ifndef AOM_BASE_ERROR_H
#define AOM_BASE_ERROR_H

#include <errno.h>

#include <aomatmul/error.h>

#define AOM_PRINTF(string, first) __attribute__((format(printf, string, first)))

/* Use the macros below. Each of these returns the code. */
int aom_error_set(aom_error *error, int code, const char *format, ...) AOM_PRINTF(3, 4);
int aom_error_set_system(aom_error *error, int code, const char *format, ...) AOM_PRINTF(3, 4);
int aom_error_prepend(aom_error *error, int code, const char *format, ...) AOM_PRINTF(3, 4);

/* A failure never reads as success, and static analysis can see that. */
static inline int aom_nonzero(int code)
{
    return code != 0 ? code : EIO;
}

/* return aom_fail(error, EINVAL, "%s has no image", path); */
#define aom_fail(...) aom_nonzero(aom_error_set(__VA_ARGS__))
/* The same, followed by ": " and the system's words for the code. */
#define aom_fail_system(...) aom_nonzero(aom_error_set_system(__VA_ARGS__))
/* Puts context and ": " before the message that is already there. */
#define aom_fail_within(...) aom_nonzero(aom_error_prepend(__VA_ARGS__))
#define aom_fail_memory(error) aom_fail(error, ENOMEM, "out of memory")

#endif
