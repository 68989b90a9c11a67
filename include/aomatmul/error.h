/* How every libaomatmul call reports failure. */
#ifndef AOMATMUL_ERROR_H
#define AOMATMUL_ERROR_H

#ifdef __cplusplus
#define AOM_API extern "C" __attribute__((visibility("default")))
#else
#define AOM_API __attribute__((visibility("default")))
#endif

/* A call that can fail returns 0 or a positive errno value. On failure it also fills in the
 * aom_error it was given, which may be NULL. The library never prints and never exits. */
typedef struct aom_error {
    int code;
    char message[1024]; /* names the file or stream, the cause and, if there is one, the remedy */
} aom_error;

#endif
