/* The client side of the daemon's control socket. docs/control.md describes the protocol. */
#ifndef AOMATMUL_CONTROL_H
#define AOMATMUL_CONTROL_H

#include "array.h"
#include "error.h"

#define AOM_DEFAULT_SOCKET "/run/aomatmul/control.sock"

/* One connection, for one thread at a time. */
typedef struct aom_control aom_control;

AOM_API int aom_control_connect(const char *socket_path, aom_control **control, aom_error *error);
/* Accepts NULL. */
AOM_API void aom_control_close(aom_control *control);

/* Each call below sets *reply, if that is wanted, to JSON text that the caller frees. */

/* The status of one loop, or of all for NULL. */
AOM_API int aom_control_status(aom_control *control, const char *loop, char **reply,
                               aom_error *error);
/* Replaces the loop's "matrix" or "reference", and returns once the change is in effect. The
 * array may have any real type. For a matrix, AOM_ORIENTATION_AUTO means the loop's setting. */
AOM_API int aom_control_load(aom_control *control, const char *loop, const char *key,
                             const aom_array *array, aom_orientation orientation, char **reply,
                             aom_error *error);

#endif
